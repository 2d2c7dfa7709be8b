#include "oracle/judge/sharing.h"

#include "oracle/judge/recheck/recheck.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int by_address(const void *a, const void *b) {
  const int64_t left = ((const placed *)a)->address, right = ((const placed *)b)->address;
  return (left > right) - (left < right);
}

placed *in_memory_order(const layout *l) {
  placed *list = must(calloc((size_t)layout_count(l) + 1, sizeof *list));
  int64_t count = 0;
  for (row_walk row = rows_of(l); row.length; row_next(&row))
    for (int64_t i = 0; i < row.length; i++, count++)
      list[count] = (placed){row.at + i * row.step, count};
  qsort(list, (size_t)count, sizeof *list, by_address);
  return list;
}

static bool sums_agree(const layout *shared, dtype type, const void *expected, const void *actual) {
  const int64_t count = layout_count(shared), parts = DTYPES[type].parts;
  placed *list = in_memory_order(shared);
  bool agree = true;
  for (int64_t part = 0; part < parts; part++) {
    double apart = 0, size = 0;
    for (int64_t i = 0; i < count && agree; i++) {
      const double want = load_real(type, expected, list[i].index * parts + part);
      apart += load_real(type, actual, list[i].index * parts + part) - want;
      size += fabs(want);
      if (i + 1 < count && list[i + 1].address == list[i].address) continue;
      agree = fabs(apart) <= 16 * DTYPES[type].roundoff * size;
      apart = size = 0;
    }
  }
  free(list);
  return agree;
}

bool accept_shared_gradients(judge *j) {
  bool any = false;
  for (int i = 0; i < j->target->sig.operand_count; i++) {
    const case_tensor *leaf = &j->laid_out.tensors[i];
    if (!j->target->gradients[i] || !(leaf->traits & TRAITS_SHARING)) continue;
    const int g = __builtin_ctz(j->target->gradients[i]);
    const case_tensor *gradient = &j->laid_out.tensors[g];
    if (layout_count(&gradient->layout) != layout_count(&leaf->layout) ||
        !sums_agree(&leaf->layout, gradient->type, j->expected.of[g], j->actual.of[g]))
      continue;
    memcpy(j->actual.of[g], j->expected.of[g], (size_t)tensor_bytes(gradient));
    any = true;
  }
  return any;
}

typedef enum { ROW_MAJOR, COLUMN_MAJOR, STEPPED, REVERSED, FORM_COUNT } control_form;

/* Gives the form to the operands that share or, with `all`, to every one that may have it. False if
 * one still shares, or none did. */
static bool unshare(const signature *sig, test_case *c, control_form form, bool all) {
  static const int64_t factors[FORM_COUNT] = {1, 1, 2, -1};
  bool any = false;
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor old = c->tensors[i];
    layout *l = &c->tensors[i].layout;
    if (!(old.traits & TRAITS_SHARING) && !all) continue;
    layout_make_plain(l);
    for (int64_t d = 0, stride = l->item; d < l->rank; stride *= l->shape[d++])
      l->strides[d] = form == COLUMN_MAJOR ? stride : l->strides[d] * factors[form];
    layout_move_to(l, 0);
    c->tensors[i].alias = NONE;
    any |= (old.traits & TRAITS_SHARING) != 0;
    if (case_finish(sig, c, i, NULL)) continue;
    if (old.traits & TRAITS_SHARING) return false;
    c->tensors[i] = old;
  }
  return any;
}

/* Whether these inputs fail in the manner of `shared` when they are laid out as `c`. */
static bool fails_alike(judge *j, int variant, const test_case *c, const value_set *inputs,
                        const outcome *shared) {
  const lf_kernel kernel = j->target->variants[variant].kernel;
  const conditions under = conditions_for(0);
  outcome plain, out;
  trial_run(&j->bench, kernel, &j->copy, &under, inputs, &j->again, &plain);
  trial_run(&j->bench, kernel, c, &under, inputs, &j->again_laid_out, &out);
  if (shared->verdict == VERDICT_REFUSED) return out.verdict == VERDICT_REFUSED;
  if (out.verdict != VERDICT_OK || plain.verdict != VERDICT_OK) return false;
  if (shared->operand == NONE) return out.other_form != plain.other_form;
  return differs_beyond_nudges(j, variant, inputs, &j->again, &j->again_laid_out);
}

void blame_changed_values(judge *j, int variant, outcome *out) {
  if (out->verdict != VERDICT_REFUSED && out->verdict != VERDICT_WRONG_VALUE) return;
  value_set own = {0};
  memcpy(own.of, j->target->example, sizeof own.of);
  for (int control = 0; control < 2 * FORM_COUNT; control++) {
    test_case c = j->laid_out;
    if (!unshare(&j->target->sig, &c, (control_form)(control / 2), control % 2) ||
        !fails_alike(j, variant, &c, &j->inputs, out) || fails_alike(j, variant, &c, &own, out))
      continue;
    outcome_clear(out);
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0,
                  "sharing repeats the example's values, and those fail without it too");
    return;
  }
}
