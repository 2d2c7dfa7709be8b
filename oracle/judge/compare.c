/* Numbers are compared one by one, each against its own expected value. It passes if it is within
 * the target's tolerance or, without one, within FEW_ROUNDINGS roundings of that value. Integers
 * must be equal. The test is strict on purpose: what fails it is not yet wrong, but goes on to
 * recheck/. The rough test also allows a few roundings of the tensor's largest element. */
#include "oracle/judge/compare.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The rough test ignores elements above this size, such as a mask's -1e9. */
#define ORDINARY 64.0

double case_roundoff(const signature *sig, const test_case *c) {
  double roundoff = 0;
  for (int i = 0; i < sig->operand_count; i++)
    roundoff = fmax(roundoff, DTYPES[c->tensors[i].type].roundoff);
  return roundoff;
}

double real_distance(double a, double b) {
  if (a == b || (isnan(a) && isnan(b))) return 0;
  return isnan(a) || isnan(b) ? (double)INFINITY : fabs(a - b);
}

double number_distance(dtype type, const void *a, const void *b, int64_t i) {
  if (!dtype_is_exact(type)) return real_distance(load_real(type, a, i), load_real(type, b, i));
  return fabs((double)(load_exact(type, a, i) - load_exact(type, b, i)));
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
  return largest_size_up_to(t, values, DBL_MAX);
}

bool has_own_tolerance(const target *t) { return t->rtol > 0 || t->atol > 0; }

double usual_tolerance(const target *t, const test_case *c) {
  return fmax(t->rtol + t->atol, fmin(256 * case_roundoff(&t->sig, c), 1.0 / 16));
}

double element_size(dtype type, const void *values, int64_t i) {
  double size = fabs(load_real(type, values, i));
  if (!isfinite(size)) return 0;
  const double other = dtype_is_complex(type) ? fabs(load_real(type, values, i ^ 1)) : 0;
  return isfinite(other) && other > size ? other : size;
}

double allowed_distance(const target *t, dtype type, double roundoff, double size) {
  if (dtype_is_bool(type) || dtype_is_opaque(type)) return 0;
  if (has_own_tolerance(t)) return t->atol + t->rtol * size;
  if (dtype_is_exact(type)) return 0;
  /* An 8-bit float is computed in a finer type, but may still be stored as either neighbour. */
  const double relative = fmax(FEW_ROUNDINGS * roundoff, DTYPES[type].spacing);
  /* Below the normal numbers a rounding no longer shrinks with the number. */
  return fmax(relative * size, (size < 1e-4 ? 4 : 1) * DTYPES[type].smallest);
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
  for (int index = 0; next_operand(t->sig.outputs, &index); index++) {
    const case_tensor *tensor = &c->tensors[index];
    const void *want = expected->of[index], *got = actual->of[index];
    if (!memcmp(want, got, (size_t)tensor_bytes(tensor))) continue;
    const double slack = roughly ? rough_slack(t, tensor, want) : 0;
    for (int64_t i = 0, numbers = tensor_numbers(tensor); i < numbers; i++) {
      if (number_agrees(t, tensor->type, want, got, i, slack)) continue;
      if (first) *first = (mismatch){index, i / DTYPES[tensor->type].parts};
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
  for (int index = 0; next_operand(sig->outputs & ~sig->rules.scratch, &index); index++) {
    const case_tensor *t = &c->tensors[index];
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      if (!isnan(load_real(t->type, results->of[index], i))) return false;
      any = true;
    }
  }
  return any;
}
