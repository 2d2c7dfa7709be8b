#include "oracle/sharing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int64_t address, index;
} placed;

static int by_address(const void *a, const void *b) {
  const int64_t left = ((const placed *)a)->address, right = ((const placed *)b)->address;
  return (left > right) - (left < right);
}

static placed *in_memory_order(const layout *l) {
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

typedef enum { ROW_MAJOR, COLUMN_MAJOR, STEPPED, CONTROL_COUNT } control;

/* False if the signature rules that layout out, or no operand shares. */
static bool unshare(const signature *sig, test_case *c, control form) {
  bool any = false;
  for (int i = 0; i < sig->operand_count; i++) {
    layout *l = &c->tensors[i].layout;
    if (!(c->tensors[i].traits & TRAITS_SHARING)) continue;
    layout_make_plain(l);
    for (int64_t d = 0, stride = l->item; d < l->rank; stride *= l->shape[d++])
      l->strides[d] = form == COLUMN_MAJOR ? stride : l->strides[d] * (form == STEPPED ? 2 : 1);
    if (!case_finish(sig, c, i, NULL)) return false;
    any = true;
  }
  return any;
}

static bool fails_alike(judge *j, lf_kernel kernel, const test_case *c, int pass,
                        const outcome *shared) {
  const conditions under = conditions_for(pass);
  outcome out;
  mismatch where;
  trial_run(&j->bench, kernel, c, &under, &j->inputs, &j->again, &out);
  if (shared->verdict == VERDICT_REFUSED) return out.verdict == VERDICT_REFUSED;
  if (out.verdict != VERDICT_OK) return false;
  if (shared->operand == NONE) return out.other_form != j->oracle_outcome.other_form;
  return weigh_difference(j->target, &j->copy, &j->inputs, &j->expected, &j->again, &j->moved,
                          &where) == DIFFERENCE_UNEXPLAINED;
}

void blame_changed_values(judge *j, int variant, int pass, outcome *out) {
  if (out->verdict != VERDICT_REFUSED && out->verdict != VERDICT_WRONG_VALUE) return;
  for (control form = 0; form < CONTROL_COUNT; form++) {
    test_case c = j->laid_out;
    if (!unshare(&j->target->sig, &c, form) ||
        !fails_alike(j, j->target->variants[variant].kernel, &c, pass, out))
      continue;
    outcome_clear(out);
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0,
                  "sharing repeats the example's values, and those fail without it too");
    return;
  }
}
