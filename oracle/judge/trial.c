#include "oracle/judge/trial.h"

#include "oracle/memory/storage.h"

#include <inttypes.h>
#include <string.h>

enum { NEAR_BYTES = 1024 };

conditions conditions_for(int pass) {
  conditions under = {.outputs = pass, .at_end = pass % 2, .own_fills = UINT32_MAX};
  for (int i = 0; i < MAX_TENSORS; i++) under.gaps[i] = pass;
  return under;
}

/* Turns values into what a lazy tensor's storage holds for them, or back. */
static void apply_lazy_bits(const case_tensor *t, void *values) {
  const int64_t size = t->layout.item / DTYPES[t->type].parts;
  unsigned char *last_byte = (unsigned char *)values + size - 1;
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
    if (t->neg != (t->conj && i % 2))
      last_byte[i * size] ^= 0x80; /* so that NaNs keep their bits */
}

static void put_values(const test_case *c, int index, const void *values) {
  const case_tensor *t = &c->tensors[index];
  if (t->traits & TRAIT_LAZY) {
    static value_set stored;
    void *room = value_set_reserve(&stored, 0, tensor_bytes(t));
    values = memcpy(room, values, (size_t)tensor_bytes(t));
    apply_lazy_bits(t, room);
  }
  scatter(&t->layout, storage_base(c, index), values);
}

static void take_values(const test_case *c, int index, void *values) {
  const case_tensor *t = &c->tensors[index];
  gather(&t->layout, storage_base(c, index), values);
  if (t->traits & TRAIT_LAZY) apply_lazy_bits(t, values);
}

static bool lay_out(const signature *sig, const test_case *c, const conditions *under,
                    const value_set *inputs) {
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    if (t->alias != NONE) continue;
    const pattern gaps = t->has_fill && under->own_fills >> i & 1
                             ? pattern_of(t->fill, t->layout.item)
                             : *gap_filler(t->type, under->gaps[i], i);
    if (!storage_open(sig, c, i, &gaps, under->at_end)) return false;
  }
  /* Outputs first: where one aliases an input, the input's values must stand. */
  for (int i = 0; i < sig->operand_count; i++) {
    if (is_read(&sig->operands[i])) continue;
    const case_tensor *t = &c->tensors[i];
    fill_elements(&t->layout, storage_base(c, i), output_filler(t->type, under->outputs));
  }
  for (int i = 0; i < sig->operand_count; i++)
    if (is_read(&sig->operands[i])) put_values(c, i, inputs->of[i]);
  return true;
}

/* Compares an input, as the kernel left it, with what it should now hold. */
static void check_input(trial_bench *bench, const test_case *c, int index, const void *original,
                        value_set *results, outcome *out) {
  const signature *sig = bench->sig;
  const case_tensor *t = &c->tensors[index];
  const char *should = original, *now = results->of[index];
  for (int i = 0; i < sig->operand_count; i++) {
    if (c->tensors[i].alias != index) continue;
    /* Elements that are also an output's may change: replay that output over the original. */
    char *overwritten = value_set_reserve(&bench->spare, index, tensor_bytes(t));
    scatter(&t->layout, storage_base(c, index), should);
    scatter(&c->tensors[i].layout, storage_base(c, i), results->of[i]);
    gather(&t->layout, storage_base(c, index), overwritten);
    should = overwritten;
  }
  if (memcmp(should, now, (size_t)tensor_bytes(t)) == 0) return;
  int64_t at = 0;
  while (should[at] == now[at]) at++;
  at /= t->layout.item;
  outcome_raise(out, VERDICT_INPUT_MODIFIED, index, at, "%s%s changed from %s to %s",
                sig->operands[index].name, index_text(&t->layout, at).text,
                element_text(t->type, should, at).text, element_text(t->type, now, at).text);
}

phrase stray_place(const signature *sig, const test_case *c, int index, int64_t position) {
  const layout *l = &c->tensors[index].layout;
  const int64_t element = position / l->item - (position % l->item < 0);
  const char *where = layout_count(l) == 0         ? "the storage of the empty"
                      : position < layout_start(l) ? "memory before"
                      : position >= layout_end(l)  ? "memory after"
                                                   : "a gap of";
  phrase out;
  PRINT_TO(out.text, "%s %s (storage element %" PRId64 ")", where, sig->operands[index].name,
           element);
  return out;
}

static void note_status(const lf_call *call, lf_status status, outcome *out) {
  if (call->misused) {
    outcome_clear(out);
    out->target_bug = outcome_raise(out, VERDICT_CRASH, NONE, 0, "%s", call->message);
  } else if (status == LF_SKIP) {
    outcome_raise(out, VERDICT_SKIPPED, NONE, 0, "%s",
                  call->message[0] ? call->message : "the kernel returned LF_SKIP");
  } else if (call->unstable) {
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "%s", call->message);
  } else if (call->other_form && out->verdict == VERDICT_OK) {
    out->other_form = call->other_form;
    PRINT_TO(out->detail, "%s", call->message);
  } else if (status != LF_OK && call->message[0]) {
    outcome_raise(out, VERDICT_REFUSED, NONE, 0, "%s", call->message);
  } else if (status != LF_OK) {
    outcome_raise(out, VERDICT_REFUSED, NONE, 0, "the kernel returned status %d", (int)status);
  }
}

void trial_run(trial_bench *bench, lf_kernel kernel, const test_case *c, const conditions *under,
               const value_set *inputs, value_set *results, outcome *out) {
  const signature *sig = bench->sig;
  lf_call *call = &bench->call;
  outcome_clear(out);
  value_set_fit(results, sig, c);
  if (!lay_out(sig, c, under, inputs)) {
    outcome_raise(out, VERDICT_SKIPPED, NONE, 0, "the elements are too scattered to be mapped");
    return;
  }
  call->sig = sig;
  call->bound = &c->bound;
  call->message[0] = '\0';
  call->c = c;
  call->misused = call->unstable = false;
  call->other_form = 0;
  call->excused = under->excused;
  call->on_plain_layouts = under->on_plain_layouts;
  for (int i = 0; i < sig->operand_count; i++)
    call_bind(call, i, c->tensors[i].type, &c->tensors[i].layout, storage_base(c, i));

  storage_guard(sig, c);
  const lf_status status = bench->invoke(kernel, call, out);
  storage_unguard(sig, c);
  note_status(call, status, out);
  out->completed = status == LF_OK && !out->cut_short && !call->misused && !call->unstable;

  for (int i = 0; i < sig->operand_count; i++) take_values(c, i, results->of[i]);
  for (int i = 0; i < sig->operand_count && !under->may_modify; i++)
    if (!is_written(&sig->operands[i])) check_input(bench, c, i, inputs->of[i], results, out);
  for (uint32_t left = sig->rules.scratch; left; left &= left - 1)
    memset(results->of[__builtin_ctz(left)], 0,
           (size_t)tensor_bytes(&c->tensors[__builtin_ctz(left)]));
  if (storage_find_change(sig, c, &out->strays))
    outcome_raise(out, VERDICT_STRAY_WRITE, out->strays.operand, out->strays.first, "%s", "");
  /* Who caught a stray access knew no more than its address. */
  const bool wrote = out->verdict == VERDICT_STRAY_WRITE;
  if (wrote || out->verdict == VERDICT_STRAY_READ) {
    if (out->operand >= sig->operand_count) out->operand = 0;
    PRINT_TO(out->detail, "%s %s", wrote ? "wrote to" : "read",
             stray_place(sig, c, out->operand, out->position).text);
    /* A read just past the elements meets a guard page only in some passes. One far off always
     * does, so that call never has a right result. */
    const layout *l = &c->tensors[out->operand].layout;
    if (out->cut_short && (wrote || out->position < layout_start(l) - NEAR_BYTES ||
                           out->position >= layout_end(l) + NEAR_BYTES))
      out->values = VALUES_WRONG;
  }
}

bool trial_merge_shared(trial_bench *bench, const test_case *c, value_set *inputs) {
  const signature *sig = bench->sig;
  traits present = 0;
  for (int i = 0; i < sig->operand_count; i++) present |= c->tensors[i].traits;
  if (!(present & (TRAITS_SHARING | TRAIT_ALIASED))) return false;
  const conditions under = conditions_for(0);
  if (!lay_out(sig, c, &under, inputs)) return false;
  bool changed = false;
  for (int i = 0; i < sig->operand_count; i++) {
    if (!is_read(&sig->operands[i])) continue;
    const int64_t bytes = tensor_bytes(&c->tensors[i]);
    void *merged = value_set_reserve(&bench->spare, i, bytes);
    take_values(c, i, merged);
    changed |= memcmp(merged, inputs->of[i], (size_t)bytes) != 0;
    memcpy(inputs->of[i], merged, (size_t)bytes);
  }
  return changed;
}
