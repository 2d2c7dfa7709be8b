/* Lets Python code see the calls of any callable, compiled or not, while it stays the same object.
 *
 * A wrapper would change what a test suite does: it has another identity and type, and adds a frame
 * that moves warnings. So this replaces the C function through which CPython calls the object. That
 * is the object's own vectorcall pointer if it has one, and else its type's tp_call.
 *
 * One build serves every CPython from 3.9 on, so the few parts of Python.h that it needs are
 * declared here. layoutfuzz/_harvest/hooks.py is the other side. The caller holds the GIL. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))
#define WEAK __attribute__((weak))

typedef struct py_type py_type;
typedef struct {
  intptr_t references;
  py_type *type;
} py_object;

typedef py_object *vector_call(py_object *callable, py_object *const *arguments, size_t count,
                               py_object *keywords);
typedef py_object *tuple_call(py_object *callable, py_object *arguments, py_object *keywords);
typedef py_object *frame_evaluator(void *thread, void *frame, int throws);

/* The start of PyTypeObject. */
struct py_type {
  py_object head;
  void *before_offset[5]; /* ob_size to tp_dealloc */
  intptr_t vectorcall_offset;
  void *before_call[8]; /* tp_getattr to tp_hash */
  tuple_call *call;
  void *before_flags[4]; /* tp_str to tp_as_buffer */
  unsigned long flags;
};

enum { HAS_VECTORCALL = 1 << 11 };

extern py_object _Py_NoneStruct, *PyExc_Exception;
extern py_type PyFunction_Type;
tuple_call PyObject_Call;
py_object *PyObject_CallNoArgs(py_object *callable);
void Py_IncRef(py_object *object);
void Py_DecRef(py_object *object);
int PyErr_ExceptionMatches(py_object *kind);
void PyErr_Clear(void);
void *PyInterpreterState_Get(void);
frame_evaluator _PyEval_EvalFrameDefault;
frame_evaluator *_PyInterpreterState_GetEvalFrameFunc(void *interpreter);
void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, frame_evaluator *evaluator);
WEAK void PyFunction_SetVectorcall(py_object *function, vector_call *call); /* from 3.12 on */

typedef struct hook {
  py_object *callable;
  /* Gets the arguments first. It returns None, or something to call if the call succeeds. */
  py_object *before;
  int64_t *unwatched;    /* how many of the next calls `before` does not get */
  vector_call *original; /* NULL if the call goes through the type */
  struct hook *next;
} hook;

enum { BUCKETS = 16381, MOST_TYPE_CALLS = 16 };

static hook *hooks[BUCKETS];
static tuple_call *original_type_calls[MOST_TYPE_CALLS];
static bool is_stopped;
static _Thread_local bool is_in_hook; /* the calls that a hook itself makes are not watched */

static hook **bucket_of(const py_object *callable) { return &hooks[(uintptr_t)callable % BUCKETS]; }

static hook *hook_of(const py_object *callable) {
  hook *found = *bucket_of(callable);
  while (found && found->callable != callable) found = found->next;
  return found;
}

/* NULL if its type gives it none. */
static vector_call **vectorcall_of(py_object *callable) {
  const py_type *type = callable->type;
  return type->flags & HAS_VECTORCALL ? (vector_call **)((char *)callable + type->vectorcall_offset)
                                      : NULL;
}

static py_object *evaluate_frame(void *thread, void *frame, int throws) {
  return _PyEval_EvalFrameDefault(thread, frame, throws);
}

static bool is_watched(const hook *h) {
  if (!h || is_stopped || is_in_hook) return false;
  if (*h->unwatched > 0) {
    --*h->unwatched;
    return false;
  }
  /* Another evaluator is a compiler's, such as torch.compile's, and it would compile the hook. */
  frame_evaluator *evaluator = _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get());
  return evaluator == _PyEval_EvalFrameDefault || evaluator == evaluate_frame;
}

/* Takes what a hook returned. An error of its own becomes None, but one such as KeyboardInterrupt
 * is meant for the program, and stays NULL. */
static py_object *leave_hook(py_object *returned) {
  is_in_hook = false;
  if (returned || !PyErr_ExceptionMatches(PyExc_Exception)) return returned;
  PyErr_Clear();
  Py_IncRef(&_Py_NoneStruct);
  return &_Py_NoneStruct;
}

/* Releases `after`, and gives the result. */
static py_object *finish_call(py_object *after, py_object *result) {
  if (result && after != &_Py_NoneStruct) {
    is_in_hook = true;
    py_object *returned = leave_hook(PyObject_CallNoArgs(after));
    Py_DecRef(returned ? returned : result);
    if (!returned) result = NULL;
  }
  Py_DecRef(after);
  return result;
}

static py_object *on_vector_call(py_object *callable, py_object *const *arguments, size_t count,
                                 py_object *keywords) {
  const hook *h = hook_of(callable);
  if (!is_watched(h)) return h->original(callable, arguments, count, keywords);
  is_in_hook = true;
  py_object *after = leave_hook((*vectorcall_of(h->before))(h->before, arguments, count, keywords));
  return after ? finish_call(after, h->original(callable, arguments, count, keywords)) : NULL;
}

static py_object *on_type_call(tuple_call *original, py_object *callable, py_object *arguments,
                               py_object *keywords) {
  const hook *h = hook_of(callable);
  if (!h || h->original || !is_watched(h)) return original(callable, arguments, keywords);
  is_in_hook = true;
  py_object *after = leave_hook(PyObject_Call(h->before, arguments, keywords));
  return after ? finish_call(after, original(callable, arguments, keywords)) : NULL;
}

/* Each tp_call gets a stand-in of its own, since a subtype inherits only the pointer. */
#define EACH_STAND_IN(X)                                                                           \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_STAND_IN(n)                                                                         \
  static py_object *stand_in_##n(py_object *callable, py_object *arguments, py_object *names) {    \
    return on_type_call(original_type_calls[n], callable, arguments, names);                       \
  }
#define NAME_STAND_IN(n) stand_in_##n,
EACH_STAND_IN(DEFINE_STAND_IN)
static tuple_call *const STAND_INS[MOST_TYPE_CALLS] = {EACH_STAND_IN(NAME_STAND_IN)};

static bool hook_type(py_type *type) {
  for (int i = 0; type->call && i < MOST_TYPE_CALLS; i++) {
    if (!original_type_calls[i]) original_type_calls[i] = type->call;
    if (original_type_calls[i] == type->call) type->call = STAND_INS[i];
    if (type->call == STAND_INS[i]) return true;
  }
  return false;
}

EXPORTED bool lf_hook(py_object *callable, py_object *before, int64_t *unwatched);
EXPORTED void lf_hook_inlined_calls(void);
EXPORTED void lf_stop_hooks(void);

/* `before` is a Python function or method. Both objects, and the counter, must live for ever. */
bool lf_hook(py_object *callable, py_object *before, int64_t *unwatched) {
  vector_call **own = vectorcall_of(callable), *original = own ? *own : NULL;
  if (hook_of(callable) || (!original && !hook_type(callable->type))) return false;
  hook *added = malloc(sizeof *added);
  if (!added) return false;
  *added = (hook){callable, before, NULL, original, *bucket_of(callable)};
  added->unwatched = unwatched;
  *bucket_of(callable) = added;
  if (callable->type == &PyFunction_Type && PyFunction_SetVectorcall)
    PyFunction_SetVectorcall(callable, on_vector_call);
  else if (original)
    *own = on_vector_call;
  return true;
}

/* Python 3.11 ignores a Python function's vectorcall pointer, unless an evaluator is set. */
void lf_hook_inlined_calls(void) {
  _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), evaluate_frame);
}

void lf_stop_hooks(void) { is_stopped = true; }
