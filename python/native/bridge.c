/* Serves the core from Python: publishes each call's tensors, and calls back. The tensors and
 * scalars of the current call lie in two arrays of 64-bit numbers, which Python reads in place. The
 * constants give their addresses and their form. */
#include "python/native/bridge.h"

#include "fuzz/engine/loop.h"
#include "fuzz/worker/server.h"
#include "oracle/memory/storage.h"
#include "support/json.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int load_callback(const char *parts); /* gives a status */
typedef int call_callback(int function);      /* gives a status */
typedef int vary_callback(const char *asked); /* answers with the reply of variations.h */

/* The statuses. They start at 101 because a callback that fails outright gives 0 or any number at
 * all, which must not pass for a status. */
enum {
  OK = 101,
  SKIP,
  REFUSED,
  UNSTABLE,
  OTHER_FORM,
  FAKE_STRIDES,
  BROKEN,
  LACKS_MODULE,
  NEEDS_NEW_PROCESS
};

static tensor_record call_tensors[MAX_TENSORS];
static int64_t call_symbols[MAX_SYMBOLS]; /* a real scalar is the bits of a double */

static struct {
  load_callback *load;
  call_callback *call, *call_reference, *describe, *locate;
  vary_callback *vary;
  text_buffer answer;
  uint32_t other_form;
  lf_call *in_progress; /* or NULL */
} python;

/* A callback calls this to give a text back, or a hash for lf_call.other_form. */
LF_API void lfpy_answer(const char *text, uint32_t other_form) {
  text_free(&python.answer);
  text_add(&python.answer, "%s", text);
  python.other_form = other_form;
}

/* Has no effect outside a call that the core makes. */
LF_API void lfpy_report_stray(int is_write, uintptr_t tensor, uintptr_t address, const char *text) {
  if (!python.in_progress) return;
  reported_stray *stray = &python.in_progress->reported;
  *stray = (reported_stray){true, is_write, tensor, address, ""};
  PRINT_TO(stray->text, "%s", text);
}

static int current_config, current_filler, is_oracles_call;

/* Of the call that was last published. */
LF_API int lfpy_config(void) { return current_config; }
LF_API int lfpy_is_oracles_call(void) { return is_oracles_call; }
LF_API int lfpy_filler(void) { return current_filler; }

static void publish_call(const lf_call *call) {
  current_config = (int)config_of(call->c);
  is_oracles_call = call->on_plain_layouts;
  current_filler = call->filler;
  const test_case *c = call->c;
  for (int i = 0; i < call->sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    tensor_record *record = &call_tensors[i];
    *record = (tensor_record){.storage = (intptr_t)storage_base(c, i), .dtype = t->type};
    record->absent = is_absent(&c->bound, i);
    record->conj = t->conj;
    record->neg = t->neg;
    record->readonly = t->readonly;
    record->swapped = t->swapped;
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

static lf_status call_back(call_callback *callback, lf_call *call) {
  publish_call(call);
  python.in_progress = call;
  const int status = callback(call->function);
  python.in_progress = NULL;
  if (status == OK) return LF_OK;
  PRINT_TO(call->message, "%s", text_of(&python.answer));
  call->unstable = status == UNSTABLE;
  call->fake_strides = status == FAKE_STRIDES;
  call->other_form = status == OTHER_FORM ? UINT64_C(1) + python.other_form : 0;
  call->misused = status < OK || status >= BROKEN;
  return status == SKIP ? LF_SKIP : status == REFUSED ? LF_REFUSED : LF_OK;
}

lf_status call_python(lf_call *call) { return call_back(python.call, call); }
lf_status call_reference(lf_call *call) { return call_back(python.call_reference, call); }

static lf_status locate_fault(lf_call *call) {
  publish_call(call);
  lfpy_answer("{}", 0);
  python.locate(call->function);
  return LF_OK;
}

static const char *vary(const char *asked) {
  lfpy_answer("{}", 0);
  python.vary(asked);
  return text_of(&python.answer);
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

/* `describe` answers with the plan of a reproducer, and `locate` with the operation at fault. */
LF_API int lfpy_serve(int socket, load_callback *load, pid_t (*fork)(void), call_callback *call,
                      call_callback *reference, call_callback *describe, call_callback *locate,
                      vary_callback *vary_example) {
  python.load = load;
  python.call = call;
  python.call_reference = reference;
  python.describe = describe;
  python.locate = locate;
  python.vary = vary_example;
  return serve(socket, &(host){load_targets, fork, run_workers, describe_call, locate_fault,
                               last_plan, vary});
}

LF_API void lfpy_pause_clock(int paused) { sandbox_pause_clock(paused); }

const char *reply_with(json_t *json) {
  static char *text;
  free(text);
  text = must(json_dumps(json, 0));
  json_decref(json);
  return text;
}

const char *reply_with_error(const char *message) {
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
    json_array_append_new(
        dtypes, json_pack("{ss ss? ss? ss si si sf sf}", "name", row->name, "numpy_name",
                          row->numpy_name, "torch_name", row->torch_name, "struct_format",
                          (char[]){row->struct_format, 0}, "bytes", (int)row->bytes, "parts",
                          row->parts, "roundoff", row->roundoff, "spacing", row->spacing));
  json_t *limits = json_pack("{si si si si si si}", NAMED(MAX_OPAQUE_BYTES), NAMED(MAX_RANK),
                             NAMED(MAX_TENSORS), NAMED(MAX_NAME), NAMED(MAX_DETAIL), "MAX_WARNINGS",
                             (int)sizeof((target *)NULL)->warnings);
  json_t *statuses =
      json_pack("{si si si si si si si si si}", NAMED(OK), NAMED(SKIP), NAMED(REFUSED),
                NAMED(UNSTABLE), NAMED(OTHER_FORM), NAMED(FAKE_STRIDES), NAMED(BROKEN),
                NAMED(LACKS_MODULE), NAMED(NEEDS_NEW_PROCESS));
  json_t *record = json_pack("{si si si si si si si si si si si si si}", INDEX_OF(absent),
                             INDEX_OF(storage), INDEX_OF(storage_bytes), INDEX_OF(dtype),
                             INDEX_OF(conj), INDEX_OF(neg), INDEX_OF(readonly), INDEX_OF(swapped),
                             INDEX_OF(offset), INDEX_OF(rank), INDEX_OF(shape), INDEX_OF(strides),
                             "length", (int)(sizeof(tensor_record) / sizeof(int64_t)));
  return reply_with(json_pack("{so so so so so s[Ii] s[Ii]}", "dtypes", dtypes, "traits",
                              trait_bits, "limits", limits, "statuses", statuses, "record", record,
                              "tensors", (json_int_t)(intptr_t)call_tensors,
                              (int)sizeof call_tensors, "symbols",
                              (json_int_t)(intptr_t)call_symbols, (int)sizeof call_symbols));
}
