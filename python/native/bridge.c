/* The core as a library for ctypes, so that one build serves every Python. layoutfuzz/_core.py is
 * the other side.
 *
 * Python copies no struct and no constant from C: it reads what it needs from lfpy_constants(), and
 * declares targets by plain calls. The tensors and scalars of the current call lie in two arrays of
 * 64-bit numbers, which Python reads in place. The constants give their addresses and their form.
 */
#include "fuzz/engine/loop.h"
#include "fuzz/worker/server.h"
#include "oracle/memory/storage.h"
#include "support/json.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* only ctypes calls the LF_API functions */

typedef int load_callback(const char *parts); /* gives a status */
typedef int call_callback(int function);      /* gives a status */

/* The statuses. They start at 101 because a callback that fails outright gives 0 or any number at
 * all, which must not pass for a status. */
enum { OK = 101, SKIP, REFUSED, UNSTABLE, OTHER_FORM, BROKEN, LACKS_MODULE, NEEDS_NEW_PROCESS };

/* One tensor of a call. `storage` is an address; its size, the offset and the strides count bytes.
 * Python reads the struct as an array, so every member must be an int64_t. */
typedef struct {
  int64_t absent, storage, storage_bytes, dtype, conj, neg, offset, rank;
  int64_t shape[MAX_RANK], strides[MAX_RANK];
} tensor_record;

static tensor_record call_tensors[MAX_TENSORS];
static int64_t call_symbols[MAX_SYMBOLS]; /* a real scalar is the bits of a double */

static struct {
  load_callback *load;
  call_callback *call, *describe;
  text_buffer answer;
  uint32_t other_form;
} python;

/* Serving. */

/* A callback calls this to give a text back, or a hash for lf_call.other_form. */
LF_API void lfpy_answer(const char *text, uint32_t other_form) {
  text_free(&python.answer);
  text_add(&python.answer, "%s", text);
  python.other_form = other_form;
}

static void publish_call(const lf_call *call) {
  const test_case *c = call->c;
  for (int i = 0; i < call->sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    tensor_record *record = &call_tensors[i];
    *record = (tensor_record){.storage = (intptr_t)storage_base(c, i), .dtype = t->type};
    record->absent = is_absent(&c->bound, i);
    record->conj = t->conj;
    record->neg = t->neg;
    record->offset = t->layout.offset;
    record->rank = t->layout.rank;
    memcpy(record->shape, t->layout.shape, (size_t)t->layout.rank * sizeof(int64_t));
    memcpy(record->strides, t->layout.strides, (size_t)t->layout.rank * sizeof(int64_t));
    for (int other = 0; other < call->sig->operand_count; other++)
      if (storage_holder(c, other) == storage_holder(c, i))
        record->storage_bytes =
            max64(record->storage_bytes,
                  readable_end(&call->sig->operands[other], &c->tensors[other].layout));
  }
  memcpy(call_symbols, c->bound.values, (size_t)call->sig->symbol_count * sizeof(int64_t));
}

static lf_status call_python(lf_call *call) {
  publish_call(call);
  const int status = python.call(call->function);
  if (status == OK) return LF_OK;
  PRINT_TO(call->message, "%s", text_of(&python.answer));
  call->unstable = status == UNSTABLE;
  call->other_form = status == OTHER_FORM ? UINT64_C(1) + python.other_form : 0;
  call->misused = status < OK || status >= BROKEN;
  return status == SKIP ? LF_SKIP : status == REFUSED ? LF_REFUSED : LF_OK;
}

static lf_status describe_call(lf_call *call) {
  publish_call(call);
  /* This stands if the callback is cut short. */
  lfpy_answer("{\"failure\": \"it took too long\"}", 0);
  python.describe(call->function);
  return LF_OK;
}

static const char *last_plan(void) { return text_of(&python.answer); }

static const char *load_targets(const char *parts, greeting *hello) {
  const int status = python.load(parts);
  if (status == OK) return text_of(&python.answer);
  hello->lacks_module = status == LACKS_MODULE;
  hello->needs_new_process = status == NEEDS_NEW_PROCESS;
  error_set(&hello->failure, "%s", text_of(&python.answer));
  return NULL;
}

static void run_quiet_worker(int run_fd, int slot_index) {
  const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nothing, STDOUT_FILENO);
  dup2(nothing, STDERR_FILENO);
  run_worker(run_fd, slot_index);
}

/* `describe` answers with the plan of a reproducer, and gives a status. */
LF_API int lfpy_serve(int socket, load_callback *load, pid_t (*fork)(void), call_callback *call,
                      call_callback *describe) {
  python.load = load;
  python.call = call;
  python.describe = describe;
  return serve(socket, &(host){load_targets, fork, run_quiet_worker, describe_call, last_plan});
}

/* Replies in JSON. Each is valid until the next. */

static const char *reply_with(json_t *json) {
  static char *text;
  free(text);
  text = must(json_dumps(json, 0));
  json_decref(json);
  return text;
}

static const char *reply_with_error(const char *message) {
  return reply_with(json_pack("{so}", "error", text_to_json(message)));
}

/* A key and a value for json_pack(): a constant, or the index of a member in a tensor_record. */
#define NAMED(constant) #constant, (int)(constant)
#define INDEX_OF(member) #member, (int)(offsetof(tensor_record, member) / sizeof(int64_t))

LF_API const char *lfpy_constants(void) {
  json_t *dtypes = json_array(), *trait_bits = json_object();
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    json_object_set_new(trait_bits, TRAIT_NAMES[bit], json_integer(1 << bit));
  for (const dtype_info *row = DTYPES; row < DTYPES + DTYPE_COUNT; row++)
    json_array_append_new(dtypes,
                          json_pack("{ss ss? ss? ss si si sf}", "name", row->name, "numpy_name",
                                    row->numpy_name, "torch_name", row->torch_name, "struct_format",
                                    (char[]){row->struct_format, 0}, "bytes", (int)row->bytes,
                                    "parts", row->parts, "roundoff", row->roundoff));
  json_t *limits = json_pack("{si si si si si si}", NAMED(MAX_OPAQUE_BYTES), NAMED(MAX_RANK),
                             NAMED(MAX_TENSORS), NAMED(MAX_NAME), NAMED(MAX_DETAIL), "MAX_WARNINGS",
                             (int)sizeof((target *)NULL)->warnings);
  json_t *statuses = json_pack("{si si si si si si si si}", NAMED(OK), NAMED(SKIP), NAMED(REFUSED),
                               NAMED(UNSTABLE), NAMED(OTHER_FORM), NAMED(BROKEN),
                               NAMED(LACKS_MODULE), NAMED(NEEDS_NEW_PROCESS));
  json_t *record =
      json_pack("{si si si si si si si si si si si}", INDEX_OF(absent), INDEX_OF(storage),
                INDEX_OF(storage_bytes), INDEX_OF(dtype), INDEX_OF(conj), INDEX_OF(neg),
                INDEX_OF(offset), INDEX_OF(rank), INDEX_OF(shape), INDEX_OF(strides), "length",
                (int)(sizeof(tensor_record) / sizeof(int64_t)));
  return reply_with(json_pack("{so so so so so s[Ii] s[Ii]}", "dtypes", dtypes, "traits",
                              trait_bits, "limits", limits, "statuses", statuses, "record", record,
                              "tensors", (json_int_t)(intptr_t)call_tensors,
                              (int)sizeof call_tensors, "symbols",
                              (json_int_t)(intptr_t)call_symbols, (int)sizeof call_symbols));
}

static void add_entry(json_t *entries, const char *kind, int number, int column, const char *name,
                      bool is_floating, bool is_bool, bool is_optional) {
  json_array_append_new(entries,
                        json_pack("{ss si si ss sb sb sb}", "kind", kind, "number", number,
                                  "column", column, "name", name, "is_floating", is_floating,
                                  "is_bool", is_bool, "is_optional", is_optional));
}

/* Lists a signature's tensors and scalars, or gives {"error": TEXT}. */
LF_API const char *lfpy_describe(const char *signature_text) {
  static const char *const roles[] = {"input", "inout", "output"};
  static signature sig;
  error err;
  if (!signature_parse(&sig, signature_text, &err)) return reply_with_error(err.text);
  json_t *entries = json_array();
  for (int i = 0; i < sig.operand_count; i++) {
    const operand *o = &sig.operands[i];
    bool is_floating = false;
    for (int k = 0; k < sig.choices[o->choice].count; k++)
      is_floating |= !dtype_is_exact(sig.choices[o->choice].options[k]);
    add_entry(entries, roles[o->role], i, o->column, o->name, is_floating, false, o->optional);
  }
  for (int i = 0; i < sig.symbol_count; i++) {
    const symbol *s = &sig.symbols[i];
    if (is_scalar(s))
      add_entry(entries, "scalar", i, s->column, s->name, s->kind == SYMBOL_REAL, s->is_bool,
                false);
  }
  return reply_with(entries);
}

/* For a signature with fixed shapes, which need not write anything. Lists each tensor's plainest
 * "strides" and "offset", in bytes, and the "bytes" that its storage needs. */
LF_API const char *lfpy_plainest(const char *signature_text) {
  static signature sig;
  static test_case c;
  conventions rules = *c_conventions();
  rules.may_write_nothing = true;
  error err;
  if (!signature_parse_under(&sig, signature_text, &rules, &err)) return reply_with_error(err.text);
  c.bound = sig.simplest;
  for (int i = 0; i < sig.operand_count; i++)
    c.tensors[i].type = sig.choices[sig.operands[i].choice].options[0];
  case_make_plain(&sig, &c);
  json_t *layouts = json_array();
  for (int i = 0; i < sig.operand_count; i++) {
    const layout *l = &c.tensors[i].layout;
    json_t *strides = json_array();
    for (int d = 0; d < l->rank; d++) json_array_append_new(strides, json_integer(l->strides[d]));
    json_array_append_new(layouts, json_pack("{so sI sI}", "strides", strides, "offset",
                                             (json_int_t)l->offset, "bytes",
                                             (json_int_t)readable_end(&sig.operands[i], l)));
  }
  return reply_with(layouts);
}

/* Values. */

/* Copies row-major values to their places in a storage. The strides and the offset count bytes. */
LF_API void lfpy_scatter(char *storage, const void *values, int item, int rank,
                         const int64_t *shape, const int64_t *strides, int64_t offset) {
  layout l = {.rank = rank, .item = item, .offset = offset};
  memcpy(l.shape, shape, (size_t)rank * sizeof *shape);
  memcpy(l.strides, strides, (size_t)rank * sizeof *strides);
  scatter(&l, storage, values);
}

/* The nearest number of an 8-bit float, as its bits. */
LF_API int lfpy_eight_bits(int type, double value) {
  unsigned char bits[8];
  store_real((dtype)type, bits, 0, value);
  return bits[0];
}

/* Declaring targets. */

static struct {
  int count;
  conventions rules;
  uint32_t gradients[MAX_TENSORS];
  const void *example[MAX_TENSORS];
} added;

/* Call it for each of a target's tensors in order, and then lfpy_register(). `gradient` is the
 * index of the tensor's gradient, or -1. `example` is its values or NULL; the caller keeps those
 * alive. */
LF_API void lfpy_add_tensor(traits usual, traits opt_in, int is_scratch, int is_cotangent,
                            int gradient, const void *example) {
  if (added.count == MAX_TENSORS) return; /* the signature's parser reports that */
  const int i = added.count++;
  added.rules.usual[i] = usual;
  added.rules.expressible[i] = usual | opt_in;
  added.rules.scratch |= is_scratch ? 1U << i : 0;
  added.rules.backward |= is_cotangent ? 1U << i : 0;
  added.gradients[i] = gradient >= 0 && gradient < MAX_TENSORS ? 1U << gradient : 0;
  added.example[i] = example;
}

/* Gives {} or {"error": TEXT}. */
LF_API const char *lfpy_register(const char *name, const char *signature_text, const char *file,
                                 int line, const char *framework, const char *warnings,
                                 int function, int by_example, double rtol, double atol) {
  conventions *rules = &added.rules;
  rules->may_write_nothing = rules->may_copy_storage = rules->crash_ends_process = true;
  target *t = register_under(&(lf_target){.size = sizeof(lf_target),
                                          .name = name,
                                          .signature = signature_text,
                                          .variants = &(lf_variant){"kernel", call_python},
                                          .variant_count = 1,
                                          .rtol = rtol,
                                          .atol = atol,
                                          .file = file,
                                          .line = line},
                             rules);
  if (t) {
    PRINT_TO(t->framework, "%s", framework);
    PRINT_TO(t->warnings, "%s", warnings);
    t->function = function;
    t->by_example = by_example;
    memcpy(t->gradients, added.gradients, sizeof t->gradients);
    memcpy((void *)t->example, (const void *)added.example, sizeof t->example);
  }
  memset(&added, 0, sizeof added);
  return t ? "{}" : reply_with_error(registration_error());
}
