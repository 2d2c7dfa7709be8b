#include "oracle/judge/compare.h"

#include <math.h>
#include <string.h>

/* In a rough comparison, elements above this size, such as a mask's -1e9, lend no slack. */
#define ORDINARY 64.0

double case_roundoff(const signature *sig, const test_case *c) {
  double roundoff = 0;
  for (int i = 0; i < sig->operand_count; i++)
    roundoff = fmax(roundoff, DTYPES[c->tensors[i].type].roundoff);
  return roundoff;
}

double number_distance(dtype type, const void *a, const void *b, int64_t i) {
  if (dtype_is_exact(type)) {
    const int64_t x = load_integer(type, a, i), y = load_integer(type, b, i);
    return (double)((uint64_t)max64(x, y) - (uint64_t)min64(x, y));
  }
  const double x = load_real(type, a, i), y = load_real(type, b, i);
  if (x == y || (isnan(x) && isnan(y))) return 0;
  return isnan(x) || isnan(y) ? (double)INFINITY : fabs(x - y);
}

static double largest_size_up_to(const case_tensor *t, const void *values, double at_most) {
  double largest = 0;
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    const double size = fabs(load_real(t->type, values, i));
    if (size > largest && size <= at_most) largest = size;
  }
  return largest;
}

double largest_size(const case_tensor *t, const void *values) {
  return largest_size_up_to(t, values, DTYPES[DTYPE_F64].largest);
}

bool has_own_tolerance(const target *t) { return t->rtol > 0 || t->atol > 0; }

double usual_tolerance(const target *t, const test_case *c) {
  return fmax(t->rtol + t->atol, fmin(256 * case_roundoff(&t->sig, c), 1.0 / 16));
}

double element_size(dtype type, const void *values, int64_t i) {
  double size = fabs(load_real(type, values, i));
  if (!isfinite(size)) return 0;
  const double other = DTYPES[type].parts == 2 ? fabs(load_real(type, values, i ^ 1)) : 0;
  return isfinite(other) && other > size ? other : size;
}

double allowed_distance(const target *t, dtype type, double roundoff, double size) {
  if (has_own_tolerance(t) && type != DTYPE_BOOL) return t->atol + t->rtol * size;
  if (dtype_is_exact(type)) return 0;
  /* Below the normal numbers a rounding no longer shrinks with the number. */
  return fmax(FEW_ROUNDINGS * roundoff * size, size < 1e-4 ? 4 * smallest_number(type) : 0);
}

static bool number_agrees(const target *t, dtype type, const void *expected, const void *actual,
                          int64_t i, double slack) {
  const double apart = number_distance(type, expected, actual, i);
  return apart <= slack || apart <= slack + allowed_distance(t, type, DTYPES[type].roundoff,
                                                             element_size(type, expected, i));
}

static double rough_slack(const target *t, const case_tensor *tensor, const void *expected) {
  if (has_own_tolerance(t) || dtype_is_exact(tensor->type)) return 0;
  return FEW_ROUNDINGS * DTYPES[tensor->type].roundoff *
         largest_size_up_to(tensor, expected, ORDINARY);
}

static bool all_agree(const target *t, const test_case *c, const value_set *expected,
                      const value_set *actual, bool roughly, mismatch *first) {
  for (int index = 0; index < t->sig.operand_count; index++) {
    const case_tensor *tensor = &c->tensors[index];
    const void *want = expected->of[index], *got = actual->of[index];
    if (!is_written(&t->sig.operands[index]) || !memcmp(want, got, (size_t)tensor_bytes(tensor)))
      continue;
    const double slack = roughly ? rough_slack(t, tensor, want) : 0;
    for (int64_t i = 0, numbers = tensor_numbers(tensor); i < numbers; i++) {
      if (number_agrees(t, tensor->type, want, got, i, slack)) continue;
      *first = (mismatch){index, i / DTYPES[tensor->type].parts};
      return false;
    }
  }
  return true;
}

bool outputs_agree(const target *t, const test_case *c, const value_set *expected,
                   const value_set *actual, mismatch *first) {
  return all_agree(t, c, expected, actual, false, first);
}

bool outputs_roughly_agree(const target *t, const test_case *c, const value_set *expected,
                           const value_set *actual, mismatch *first) {
  return all_agree(t, c, expected, actual, true, first);
}

bool element_roughly_agrees(const target *t, const test_case *c, int index, const void *expected,
                            const void *actual, int64_t element) {
  const dtype type = c->tensors[index].type;
  const int64_t item = DTYPES[type].bytes, at = element * item;
  if (!memcmp((const char *)expected + at, (const char *)actual + at, (size_t)item)) return true;
  const double slack = rough_slack(t, &c->tensors[index], expected);
  for (int64_t i = element * DTYPES[type].parts; i < (element + 1) * DTYPES[type].parts; i++)
    if (!number_agrees(t, type, expected, actual, i, slack)) return false;
  return true;
}

bool outputs_are_all_nan(const signature *sig, const test_case *c, const value_set *results) {
  bool any = false;
  for (int index = 0; index < sig->operand_count; index++) {
    const case_tensor *t = &c->tensors[index];
    if (!is_written(&sig->operands[index]) || sig->rules.scratch >> index & 1) continue;
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      if (!isnan(load_real(t->type, results->of[index], i))) return false;
      any = true;
    }
  }
  return any;
}
