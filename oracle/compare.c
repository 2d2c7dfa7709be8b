#include "oracle/compare.h"

#include <math.h>
#include <string.h>

enum { ROUNDINGS = 8, MOVEMENT_MARGIN = 8 };

double case_roundoff(const signature *sig, const test_case *c) {
  double roundoff = 0;
  for (int i = 0; i < sig->operand_count; i++)
    roundoff = fmax(roundoff, DTYPES[c->tensors[i].type].roundoff);
  return roundoff;
}

/* NaN equals NaN, and is infinitely far from all else. */
static double distance(dtype type, const void *a, const void *b, int64_t i) {
  if (dtype_is_exact(type)) {
    const int64_t x = load_integer(type, a, i), y = load_integer(type, b, i);
    return (double)((uint64_t)max64(x, y) - (uint64_t)min64(x, y));
  }
  const double x = load_real(type, a, i), y = load_real(type, b, i);
  if (x == y || (isnan(x) && isnan(y))) return 0;
  return isnan(x) || isnan(y) ? (double)INFINITY : fabs(x - y);
}

static double finite_size(dtype type, const void *values, int64_t i) {
  const double size = fabs(load_real(type, values, i));
  return isfinite(size) ? size : 0;
}

static double magnitude(const case_tensor *t, const void *values) {
  double largest = 0;
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    const double size = finite_size(t->type, values, i);
    if (size > largest) largest = size;
  }
  return largest;
}

static bool has_own_tolerance(const target *t) { return t->rtol > 0 || t->atol > 0; }

typedef struct {
  double absolute, relative;
} tolerance;

static tolerance tolerance_for(const target *t, const test_case *c, int index,
                               const void *expected) {
  const case_tensor *tensor = &c->tensors[index];
  if (dtype_is_exact(tensor->type)) return (tolerance){0, 0};
  if (has_own_tolerance(t)) return (tolerance){t->atol, t->rtol};
  const double relative = ROUNDINGS * case_roundoff(&t->sig, c);
  return (tolerance){relative * magnitude(tensor, expected), relative};
}

static double allowed(tolerance tol, dtype type, const void *expected, int64_t i) {
  return tol.absolute + tol.relative * finite_size(type, expected, i);
}

bool element_agrees(const target *t, const test_case *c, int index, const void *expected,
                    const void *actual, int64_t element) {
  const dtype type = c->tensors[index].type;
  const int64_t item = DTYPES[type].bytes, at = element * item;
  if (!memcmp((const char *)expected + at, (const char *)actual + at, (size_t)item)) return true;
  const tolerance tol = tolerance_for(t, c, index, expected);
  for (int64_t i = element * DTYPES[type].parts; i < (element + 1) * DTYPES[type].parts; i++)
    if (distance(type, expected, actual, i) > allowed(tol, type, expected, i)) return false;
  return true;
}

bool outputs_agree(const target *t, const test_case *c, const value_set *expected,
                   const value_set *actual, mismatch *first) {
  for (int index = 0; index < t->sig.operand_count; index++) {
    const case_tensor *tensor = &c->tensors[index];
    const void *want = expected->of[index], *got = actual->of[index];
    if (!is_written(&t->sig.operands[index]) || !memcmp(want, got, (size_t)tensor_bytes(tensor)))
      continue;
    const tolerance tol = tolerance_for(t, c, index, want);
    for (int64_t i = 0, numbers = tensor_numbers(tensor); i < numbers; i++) {
      if (distance(tensor->type, want, got, i) <= allowed(tol, tensor->type, want, i)) continue;
      *first = (mismatch){index, i / DTYPES[tensor->type].parts};
      return false;
    }
  }
  return true;
}

/* What the inputs tell of the intermediate results, which may dwarf an output. */
typedef struct {
  double magnitude, elements, extent;
} input_sizes;

static input_sizes measure_inputs(const signature *sig, const test_case *c,
                                  const value_set *inputs) {
  input_sizes sizes = {0, 1, 1};
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    if (!is_read(&sig->operands[i])) continue;
    if (!dtype_is_exact(t->type))
      sizes.magnitude = fmax(sizes.magnitude, magnitude(t, inputs->of[i]));
    sizes.elements = fmax(sizes.elements, (double)layout_count(&t->layout));
    for (int d = 0; d < t->layout.rank; d++)
      sizes.extent = fmax(sizes.extent, (double)t->layout.shape[d]);
  }
  return sizes;
}

bool nudge_inputs(const signature *sig, const test_case *c, const value_set *inputs, int round,
                  value_set *nudged) {
  static const double steps[] = {-4, -2, 2, 4};
  const double roundoff = case_roundoff(sig, c);
  /* A sum of n terms is the exact sum of terms that are each off by up to n roundings. */
  const double longest_sum = fmin(roundoff * measure_inputs(sig, c, inputs).elements / 4, 0x1p-11);
  const double unit = (round < 2 ? roundoff : fmax(roundoff, longest_sum)) * (round % 2 ? -1 : 1);
  rng r = {hash_add(c->seed, (uint64_t)(round / 2))};
  bool any = false;
  value_set_fit(nudged, sig, c);
  for (int index = 0; index < sig->operand_count; index++) {
    const operand *o = &sig->operands[index];
    const case_tensor *t = &c->tensors[index];
    if (!is_read(o)) continue;
    memcpy(nudged->of[index], inputs->of[index], (size_t)tensor_bytes(t));
    if (dtype_is_exact(t->type)) continue;
    any = true;
    const double largest = DTYPES[t->type].largest;
    const real_range limits = o->values.low == NONE ? (real_range){-largest, largest}
                                                    : real_range_of(sig, o->values, &c->bound);
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      const double moved =
          load_real(t->type, inputs->of[index], i) * (1 + unit * RNG_PICK(&r, steps));
      if (moved >= limits.low && moved <= limits.high)
        store_real(t->type, nudged->of[index], i, moved);
    }
  }
  return any;
}

void movement_clear(movement *m, const signature *sig, const test_case *c) {
  for (int index = 0; index < sig->operand_count; index++) {
    if (!is_written(&sig->operands[index])) continue;
    const int64_t bytes = tensor_numbers(&c->tensors[index]) * (int64_t)sizeof(double);
    memset(value_set_reserve(m, index, bytes), 0, (size_t)bytes);
  }
}

void movement_add(movement *m, const signature *sig, const test_case *c, const value_set *from,
                  const value_set *to) {
  for (int index = 0; index < sig->operand_count; index++) {
    if (!is_written(&sig->operands[index])) continue;
    const case_tensor *t = &c->tensors[index];
    double *moved = m->of[index];
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
      moved[i] = fmax(moved[i], distance(t->type, from->of[index], to->of[index], i));
  }
}

/* The relative error that a long sum can pile up in one direction, which nudges do not show. A long
 * dim only may be summed over, so it counts for less than many inputs to an output do. */
static double drift(input_sizes in, int64_t outputs, double roundoff) {
  return fmax(fmin(roundoff * in.elements / (double)max64(outputs, 1), 1),
              fmin(roundoff * in.extent, 0.25));
}

difference weigh_difference(const target *t, const test_case *c, const value_set *inputs,
                            const value_set *expected, const value_set *actual, const movement *m,
                            mismatch *first) {
  const double roundoff = case_roundoff(&t->sig, c);
  const input_sizes in = measure_inputs(&t->sig, c, inputs);
  difference worst = DIFFERENCE_ROUNDING;
  for (int index = 0; index < t->sig.operand_count; index++) {
    if (!is_written(&t->sig.operands[index])) continue;
    const case_tensor *tensor = &c->tensors[index];
    const void *want = expected->of[index], *got = actual->of[index];
    const double *moved = m->of[index];
    const int64_t numbers = tensor_numbers(tensor);
    const bool exact = dtype_is_exact(tensor->type);
    const tolerance tol = tolerance_for(t, c, index, want);

    /* Integers move by ties, each on its own; reals share their noise across the tensor. */
    double noise = 0, small = 0;
    if (!exact) {
      for (int64_t i = 0; i < numbers; i++) noise = fmax(noise, MOVEMENT_MARGIN * moved[i]);
      const double size = magnitude(tensor, want);
      const double piled_up = drift(in, layout_count(&tensor->layout), roundoff);
      /* An output that cancels to nothing keeps the error of the sums and squares behind it. */
      const double cancelled = fmin(4 * piled_up * fmax(in.magnitude, 1), 0x1p-5) * in.magnitude;
      if (!has_own_tolerance(t)) noise += cancelled + piled_up * fmax(size, magnitude(tensor, got));
      small = 4 * sqrt(roundoff) * fmax(size, in.magnitude);
    }
    for (int64_t i = 0; i < numbers; i++) {
      const double excess =
          distance(tensor->type, want, got, i) - allowed(tol, tensor->type, want, i);
      if (excess > (exact ? MOVEMENT_MARGIN * moved[i] : noise)) {
        *first = (mismatch){index, i / DTYPES[tensor->type].parts};
        return DIFFERENCE_UNEXPLAINED;
      }
      if (excess > small) worst = DIFFERENCE_ILL_CONDITIONED;
    }
  }
  return worst;
}
