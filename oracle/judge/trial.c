#include "oracle/judge/trial.h"

#include <inttypes.h>
#include <string.h>

enum { NEAR_BYTES = 1024 };

conditions conditions_for(int pass) {
  conditions under = {.outputs = pass, .at_end = pass % 2, .own_fills = ALL_OPERANDS};
  for (int i = 0; i < MAX_TENSORS; i++) under.gaps[i] = pass;
  return under;
}

static void apply_lazy_bits(const case_tensor *t, void *values) {
  const int64_t size = number_bytes(t->type);
  unsigned char *last_byte = (unsigned char *)values + size - 1;
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
    if (t->neg != (t->conj && i % 2))
      last_byte[i * size] ^= 0x80; /* so that NaNs keep their bits */
}

static void swap_bytes(dtype type, void *values, int64_t numbers) {
  const int64_t size = number_bytes(type);
  for (unsigned char *number = values; numbers-- > 0; number += size)
    for (int64_t low = 0, high = size - 1; low < high; low++, high--) {
      const unsigned char byte = number[low];
      number[low] = number[high];
      number[high] = byte;
    }
}

/* Turns values into what the tensor's storage holds for them, or back. */
static void apply_flags(const case_tensor *t, void *values) {
  if (t->traits & TRAIT_LAZY) apply_lazy_bits(t, values);
  if (t->swapped) swap_bytes(t->type, values, tensor_numbers(t));
}

static pattern as_stored(const case_tensor *t, pattern filler) {
  if (t->swapped)
    swap_bytes(t->type, filler.bytes, (int64_t)sizeof filler.bytes / number_bytes(t->type));
  return filler;
}

static void put_values(trial_state *trials, const test_case *c, int index,
                       const value_set *inputs) {
  const case_tensor *t = &c->tensors[index];
  if (t->traits & (TRAIT_LAZY | TRAIT_SWAPPED)) {
    inputs = copy_values(c, operand_bit(index), &trials->spare, inputs);
    apply_flags(t, inputs->of[index]);
  }
  scatter(&t->layout, trials->bases[index], inputs->of[index]);
}

static void take_values(const trial_state *trials, const test_case *c, int index, void *values) {
  const case_tensor *t = &c->tensors[index];
  gather(&t->layout, trials->bases[index], values);
  apply_flags(t, values);
}

static bool lay_out(trial_state *trials, const test_case *c, const conditions *under,
                    const value_set *inputs) {
  const signature *sig = trials->sig;
  if (!trials->storage) trials->storage = shared_storage();
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    if (t->alias != NONE) continue;
    const pattern gaps = as_stored(t, t->has_fill && under->own_fills >> i & 1
                                          ? pattern_of(t->fill, DTYPES[fill_dtype(t->type)].bytes)
                                          : *gap_filler(t->type, under->gaps[i], i));
    trials->bases[i] = trials->storage->open(trials->storage, sig, c, i, &gaps, under->at_end);
    if (!trials->bases[i]) return false;
  }
  /* Outputs first: where one aliases an input, the input's values must remain. */
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    trials->bases[i] = trials->bases[storage_holder(c, i)];
    if (is_read(&sig->operands[i])) continue;
    const pattern filler = as_stored(t, *output_filler(t->type, under->outputs));
    fill_elements(&t->layout, trials->bases[i], &filler);
  }
  for (int i = 0; next_operand(sig->inputs, &i); i++) put_values(trials, c, i, inputs);
  return true;
}

/* Compares an input, as the kernel left it, with what it should now hold. */
static void check_input(trial_state *trials, const test_case *c, int index, const void *original,
                        value_set *results, outcome *out) {
  const signature *sig = trials->sig;
  const case_tensor *t = &c->tensors[index];
  const char *should = original, *now = results->of[index];
  for (int i = 0; next_operand(sig->outputs, &i); i++) {
    if (c->tensors[i].alias != index) continue;
    /* Elements that are also an output's may change: replay that output over the original. */
    char *overwritten = value_set_reserve(&trials->spare, index, tensor_bytes(t));
    scatter(&t->layout, trials->bases[index], should);
    scatter(&c->tensors[i].layout, trials->bases[i], results->of[i]);
    gather(&t->layout, trials->bases[index], overwritten);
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

/* Whoever caught a stray access knew only its address. This says where that is in the case. */
static void describe_stray_access(const signature *sig, const test_case *c, outcome *out) {
  if (out->operand >= sig->operand_count) out->operand = 0;
  const layout *l = &c->tensors[out->operand].layout;
  const int64_t at = out->position, start = layout_start(l), end = layout_end(l);
  const bool wrote = out->verdict == VERDICT_STRAY_WRITE;
  const char *where = layout_count(l) == 0 ? "the storage of the empty"
                      : at < start         ? "memory before"
                      : at >= end          ? "memory after"
                                           : "a gap of";
  PRINT_TO(out->detail, "%s %s %s (storage element %" PRId64 ")", wrote ? "wrote to" : "read",
           where, sig->operands[out->operand].name, at / l->item - (at % l->item < 0));
  /* A read just past the elements meets a guard page only in some passes. One far off always
   * does, so that call never has a right result. */
  if (out->cut_short && (wrote || at < start - NEAR_BYTES || at >= end + NEAR_BYTES))
    out->values = VALUES_WRONG;
}

/* The tensor need not be an operand: the kernel's wrapper may have allocated it. */
static void raise_reported(const lf_call *call, outcome *out) {
  const reported_stray *stray = &call->reported;
  int index;
  int64_t first;
  const bool is_operand =
      storage_locate(stray->tensor, &index, &first) && index < call->sig->operand_count;
  out->reported = outcome_raise(
      out, stray->is_write ? VERDICT_STRAY_WRITE : VERDICT_STRAY_READ, is_operand ? index : NONE,
      is_operand ? first + (int64_t)(stray->address - stray->tensor) : UNKNOWN_POSITION, "%s",
      stray->text);
}

/* Of a widely spread tensor, only the pages around its elements are mapped. A kernel that asked for
 * its span is not to blame for touching the others. */
static bool met_unmapped_span(const lf_call *call, const outcome *out) {
  if (!is_stray(out->verdict) || !out->cut_short || out->operand == NONE ||
      !(call->spanned >> out->operand & 1))
    return false;
  const layout *l = &call->c->tensors[out->operand].layout;
  return out->position >= layout_start(l) && out->position < layout_end(l);
}

static void note_status(const lf_call *call, lf_status status, outcome *out) {
  if (call->misused) {
    outcome_clear(out);
    out->target_bug = outcome_raise(out, VERDICT_CRASH, NONE, 0, "%s", call->message);
  } else if (call->span_too_wide || met_unmapped_span(call, out)) {
    out->verdict = VERDICT_OK;
    outcome_raise(
        out, VERDICT_SKIPPED, NONE, 0,
        "the span of a tensor is too wide to be copied; 'all is not huge' makes that rare");
  } else if (status == LF_SKIP) {
    outcome_raise(out, VERDICT_SKIPPED, NONE, 0, "%s",
                  call->message[0] ? call->message : "the kernel returned LF_SKIP");
  } else if (call->unstable) {
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "%s", call->message);
  } else if (call->other_form && out->verdict == VERDICT_OK) {
    out->other_form = call->other_form;
    PRINT_TO(out->detail, "%s", call->message);
  } else if (call->fake_strides && out->verdict == VERDICT_OK) {
    out->fake_strides = true;
    PRINT_TO(out->detail, "%s", call->message);
  } else if (status != LF_OK && call->message[0]) {
    outcome_raise(out, VERDICT_REFUSED, NONE, 0, "%s", call->message);
  } else if (status != LF_OK) {
    outcome_raise(out, VERDICT_REFUSED, NONE, 0, "the kernel returned status %d", (int)status);
  }
}

void trial_run(trial_state *trials, lf_kernel kernel, const test_case *c, const conditions *under,
               const value_set *inputs, value_set *results, outcome *out) {
  const signature *sig = trials->sig;
  lf_call *call = &trials->call;
  outcome_clear(out);
  value_set_fit(results, sig, c);
  if (!lay_out(trials, c, under, inputs)) {
    out->unmapped = outcome_raise(out, VERDICT_SKIPPED, NONE, 0, "%s", trials->storage->why_not);
    return;
  }
  call->sig = sig;
  call->bound = &c->bound;
  call->message[0] = '\0';
  call->c = c;
  call->misused = call->unstable = call->span_too_wide = call->fake_strides = false;
  call->other_form = call->spanned = 0;
  call->reported.seen = false;
  call->excused = under->excused;
  call->may_be_host_code = kernel == trials->reference || kernel == trials->shape_inputs;
  call->filler = under->gaps[0];
  call->on_plain_layouts = under->on_plain_layouts;
  for (int i = 0; i < sig->operand_count; i++)
    call_bind(call, i, c->tensors[i].type, &c->tensors[i].layout, trials->bases[i]);

  guarded_storage *memory = trials->storage;
  storage_enter(memory, call);
  memory->guard(memory, call);
  const lf_status status = call->misused ? LF_REFUSED : trials->invoke(kernel, call, out);
  memory->unguard(memory, call);
  note_status(call, status, out);
  out->completed = status == LF_OK && !out->cut_short && !call->misused && !call->unstable;

  for (int i = 0; i < sig->operand_count; i++) take_values(trials, c, i, results->of[i]);
  const operand_set only_read = sig->inputs & ~sig->outputs & ~sig->rules.backward;
  for (int i = 0; !under->may_modify && next_operand(only_read, &i); i++)
    check_input(trials, c, i, inputs->of[i], results, out);
  for (int i = 0; next_operand(sig->rules.scratch, &i); i++)
    memset(results->of[i], 0, (size_t)tensor_bytes(&c->tensors[i]));
  if (call->reported.seen && !call->misused) raise_reported(call, out);
  if (memory->find_change(memory, call, &out->strays) &&
      outcome_raise(out, VERDICT_STRAY_WRITE, out->strays.operand, out->strays.first, "%s", ""))
    out->reported = false;
  if (is_stray(out->verdict) && !out->reported) describe_stray_access(sig, c, out);
}

/* A tensor that shares addresses only with itself needs no guarded storage, if it is near. */
static bool merge_alone(trial_state *trials, const case_tensor *t, int index, void *values) {
  enum { MOST_SPAN = 1 << 16 };
  layout near = t->layout;
  layout_move_to(&near, 0);
  if (t->traits & (TRAIT_LAZY | TRAIT_SWAPPED | TRAIT_FIELD) || layout_end(&near) > MOST_SPAN)
    return false;
  char *room = value_set_reserve(&trials->merged, index, layout_end(&near));
  scatter(&near, room, values);
  gather(&near, room, values);
  return true;
}

bool trial_merge_shared(trial_state *trials, const test_case *c, value_set *inputs) {
  const signature *sig = trials->sig;
  operand_set sharing = 0;
  bool any_alias = false;
  for (int i = 0; i < sig->operand_count; i++) {
    if (shares_addresses(&c->tensors[i])) sharing |= operand_bit(i);
    any_alias |= c->tensors[i].alias != NONE;
  }
  const operand_set may_change = any_alias ? sig->inputs : sharing & sig->inputs;
  if (!may_change) return false;
  copy_values(c, may_change, &trials->unmerged, inputs);
  bool is_done = !any_alias;
  for (int i = 0; is_done && next_operand(may_change, &i); i++)
    is_done = merge_alone(trials, &c->tensors[i], i, inputs->of[i]);
  const conditions under = conditions_for(0);
  if (!is_done && lay_out(trials, c, &under, inputs))
    for (int i = 0; next_operand(may_change, &i); i++) take_values(trials, c, i, inputs->of[i]);
  return differing_values(c, may_change, &trials->unmerged, inputs) != 0;
}
