/* The core as a library for ctypes, so that one build serves every Python. layoutfuzz/_core.py is
 * the other side, and mirrors these structs. */
#include "fuzz/engine/loop.h"
#include "fuzz/worker/server.h"
#include "oracle/memory/storage.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  int64_t storage, storage_bytes, dtype, conj, neg, offset, rank; /* all but `rank` in bytes */
  int64_t shape[MAX_RANK], strides[MAX_RANK];
} tensor_frame;

/* One call, as Python sees it. */
typedef struct {
  tensor_frame tensors[MAX_TENSORS];
  int64_t symbols[MAX_SYMBOLS]; /* or the bits of a double */
  uint64_t other_form;
  char message[MAX_DETAIL];
} frame;

typedef struct {
  int (*load)(const char *parts); /* one of LOAD_*, with a text set by lfpy_set_text() */
  int (*fork)(void);
  int (*call)(int function); /* one of CALL_* */
  void (*record_call)(int function, int is_plain_twin);
  void (*finish_script)(const char *shown, double rtol, double atol);
} callbacks;

enum { LOAD_DONE = 1, LOAD_FAILED, LOAD_LACKS_MODULE };

/* A callback that fails outright gives 0 or anything at all, which must not pass for a result. */
enum { CALL_OK = 101, CALL_SKIP, CALL_REFUSED, CALL_UNSTABLE, CALL_OTHER_FORM, CALL_BROKEN };

typedef struct {
  const char *name, *signature, *file, *framework, *warnings;
  int64_t line, function, by_example, scratch;
  double rtol, atol;
  int64_t usual[MAX_TENSORS], expressible[MAX_TENSORS], gradients[MAX_TENSORS];
  const void *example[MAX_TENSORS]; /* borrowed */
} declaration;

LF_API frame lfpy_frame;
LF_API void lfpy_set_text(const char *text);
LF_API const char *lfpy_describe(const char *text);
LF_API const char *lfpy_register(const declaration *d);
LF_API int lfpy_serve(int socket, const callbacks *python);

static callbacks interpreter;
static const char *last_text = "";

/* Python keeps it alive. */
void lfpy_set_text(const char *text) { last_text = text; }

static void fill_frame(const lf_call *call) {
  const test_case *c = call->c;
  for (int i = 0; i < call->sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    tensor_frame *f = &lfpy_frame.tensors[i];
    *f = (tensor_frame){(int64_t)(intptr_t)storage_base(c, i),
                        0,
                        t->type,
                        t->conj,
                        t->neg,
                        t->layout.offset,
                        t->layout.rank,
                        {0},
                        {0}};
    memcpy(f->shape, t->layout.shape, (size_t)t->layout.rank * sizeof *f->shape);
    memcpy(f->strides, t->layout.strides, (size_t)t->layout.rank * sizeof *f->strides);
    for (int other = 0; other < call->sig->operand_count; other++)
      if (storage_holder(c, other) == storage_holder(c, i))
        f->storage_bytes = max64(f->storage_bytes, layout_end(&c->tensors[other].layout));
  }
  memcpy(lfpy_frame.symbols, c->bound.values, (size_t)call->sig->symbol_count * sizeof(int64_t));
}

static lf_status call_python(lf_call *call) {
  fill_frame(call);
  const int result = interpreter.call(call->function);
  if (result == CALL_OK) return LF_OK;
  PRINT_TO(call->message, "%s", lfpy_frame.message);
  call->unstable = result == CALL_UNSTABLE;
  call->other_form = result == CALL_OTHER_FORM ? lfpy_frame.other_form : 0;
  call->misused = result < CALL_OK || result >= CALL_BROKEN;
  return result == CALL_SKIP ? LF_SKIP : result == CALL_REFUSED ? LF_REFUSED : LF_OK;
}

static lf_status record_call(lf_call *call) {
  fill_frame(call);
  interpreter.record_call(call->function, false);
  return LF_OK;
}

static lf_status record_plain(lf_call *call) {
  fill_frame(call);
  interpreter.record_call(call->function, true);
  return LF_OK;
}

static const char *finish_script(const script_order *order) {
  last_text = "";
  interpreter.finish_script(VERDICT_NAMES[order->shown], order->rtol, order->atol);
  return last_text;
}

static const char *load(const char *parts, greeting *hello) {
  const int result = interpreter.load(parts);
  if (result == LOAD_DONE) return last_text;
  hello->lacks_module = result == LOAD_LACKS_MODULE;
  error_set(&hello->failure, "%s", last_text);
  return NULL;
}

static pid_t fork_python(void) { return interpreter.fork(); }

static void run_quiet_worker(int run_fd, int slot_index) {
  const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nothing, STDOUT_FILENO);
  dup2(nothing, STDERR_FILENO);
  run_worker(run_fd, slot_index);
}

int lfpy_serve(int socket, const callbacks *python) {
  interpreter = *python;
  return serve(socket, &(host){load, fork_python, run_quiet_worker, record_call, record_plain,
                               finish_script});
}

/* A line for each tensor and scalar: its kind, its index, its column and its name. Or "!" and what
 * is wrong with the signature. */
const char *lfpy_describe(const char *text) {
  static const char *const roles[] = {"input", "inout", "output"};
  static signature sig;
  static char lines[2 * sizeof(error)];
  error err;
  lines[0] = '\0';
  if (!signature_parse(&sig, text, &err)) {
    PRINT_TO(lines, "!%s", err.text);
    return lines;
  }
  for (int i = 0; i < sig.operand_count; i++) {
    const operand *o = &sig.operands[i];
    APPEND(lines, "%s %d %d %s\n", roles[o->role], i, o->column, o->name);
  }
  for (int i = 0; i < sig.symbol_count; i++) {
    const symbol *s = &sig.symbols[i];
    if (is_scalar(s))
      APPEND(lines, "%s %d %d %s\n", s->kind == SYMBOL_REAL ? "real" : "integer", i, s->column,
             s->name);
  }
  return lines;
}

/* NULL, or what is wrong. */
const char *lfpy_register(const declaration *d) {
  conventions rules = {.may_write_nothing = true,
                       .may_copy_storage = true,
                       .crash_ends_process = true,
                       .scratch = (uint32_t)d->scratch};
  for (int i = 0; i < MAX_TENSORS; i++) {
    rules.usual[i] = (traits)d->usual[i];
    rules.expressible[i] = (traits)d->expressible[i];
  }
  target *t = register_under(&(lf_target){.size = sizeof(lf_target),
                                          .name = d->name,
                                          .signature = d->signature,
                                          .variants = &(lf_variant){"kernel", call_python},
                                          .variant_count = 1,
                                          .rtol = d->rtol,
                                          .atol = d->atol,
                                          .file = d->file,
                                          .line = (int)d->line},
                             &rules);
  if (!t) return registration_error();
  PRINT_TO(t->framework, "%s", d->framework);
  PRINT_TO(t->warnings, "%s", d->warnings);
  t->function = (int)d->function;
  t->by_example = d->by_example;
  for (int i = 0; i < MAX_TENSORS; i++) {
    t->example[i] = d->example[i];
    t->gradients[i] = (uint32_t)d->gradients[i];
  }
  return NULL;
}
