#include "oracle/compare.h"

#include <math.h>
#include <string.h>

enum { ROUNDINGS = 8, MOVEMENT_MARGIN = 8, GROSS_ELEMENTS = 3 };

/* Elements above this size, such as a mask's -1e9, lend no slack to the others. */
#define ORDINARY 64.0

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

static double magnitude(const case_tensor *t, const void *values, double at_most) {
  double largest = 0;
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    const double size = finite_size(t->type, values, i);
    if (size > largest && size <= at_most) largest = size;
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
  if (has_own_tolerance(t) && tensor->type != DTYPE_BOOL) return (tolerance){t->atol, t->rtol};
  if (dtype_is_exact(tensor->type)) return (tolerance){0, 0};
  const double relative = ROUNDINGS * DTYPES[tensor->type].roundoff;
  return (tolerance){relative * magnitude(tensor, expected, ORDINARY), relative};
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
  double reals, integers; /* the largest of each */
  double elements, extent;
  bool repeats; /* some elements share memory, and so their value */
} input_sizes;

static input_sizes measure_inputs(const signature *sig, const test_case *c,
                                  const value_set *inputs) {
  input_sizes sizes = {0, 0, 1, 1, false};
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    if (!is_read(&sig->operands[i])) continue;
    double *largest = dtype_is_exact(t->type) ? &sizes.integers : &sizes.reals;
    /* One small value from the default range still meets constants of that range: 1 - cos(x). */
    const double least = sig->operands[i].values.low == NONE;
    *largest = fmax(fmax(*largest, least), magnitude(t, inputs->of[i], (double)INFINITY));
    sizes.repeats |= (t->traits & TRAITS_SHARING) != 0;
    sizes.elements = fmax(sizes.elements, (double)layout_count(&t->layout));
    for (int d = 0; d < t->layout.rank; d++)
      sizes.extent = fmax(sizes.extent, (double)t->layout.shape[d]);
  }
  return sizes;
}

/* With `alike`, equal values move together, as their rounding errors do in a sum. */
static void nudge_tensor(const case_tensor *t, real_range limits, double unit, uint64_t key,
                         bool alike, void *values) {
  static const double steps[] = {-4, -2, 2, 4};
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    const double value = load_real(t->type, values, i);
    uint64_t identity = (uint64_t)i;
    if (alike) memcpy(&identity, &value, sizeof identity);
    const double moved = value * (1 + unit * steps[hash_add(key, identity) % COUNT_OF(steps)]);
    if (moved >= limits.low && moved <= limits.high) store_real(t->type, values, i, moved);
  }
}

bool nudge_inputs(const signature *sig, const test_case *c, const value_set *inputs, int round,
                  value_set *nudged) {
  const int pair = round / 2;
  const double terms = pair ? measure_inputs(sig, c, inputs).elements : 0;
  double of_outputs = 0;
  for (int i = 0; i < sig->operand_count; i++)
    if (is_written(&sig->operands[i]))
      of_outputs = fmax(of_outputs, DTYPES[c->tensors[i].type].roundoff);
  bool any = false;
  value_set_fit(nudged, sig, c);
  for (int index = 0; index < sig->operand_count; index++) {
    const operand *o = &sig->operands[index];
    const case_tensor *t = &c->tensors[index];
    if (!is_read(o)) continue;
    memcpy(nudged->of[index], inputs->of[index], (size_t)tensor_bytes(t));
    if (dtype_is_exact(t->type)) continue;
    any = true;
    const double largest = DTYPES[t->type].largest,
                 roundoff = fmax(DTYPES[t->type].roundoff, of_outputs);
    const real_range limits = o->values.low == NONE ? (real_range){-largest, largest}
                                                    : real_range_of(sig, o->values, &c->bound);
    /* A sum of n terms is the exact sum of terms that are each off by up to n roundings. */
    const double unit = fmax(roundoff, fmin(roundoff * terms / 4, 0x1p-11));
    nudge_tensor(t, limits, round % 2 ? -unit : unit,
                 hash_add(o->name_hash + c->seed, (uint64_t)pair), pair % 4 == 1,
                 nudged->of[index]);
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

/* Whether several different elements are off by a good part of the largest. One or two may be the
 * last bits of a cancellation, and so may any near the underflow. */
static bool differs_grossly(const case_tensor *tensor, const void *want, const void *got,
                            double size) {
  if (size * DTYPES[tensor->type].largest < 256) return false;
  int count = 0;
  double seen[GROSS_ELEMENTS];
  for (int64_t i = 0, numbers = tensor_numbers(tensor); i < numbers && count < GROSS_ELEMENTS;
       i++) {
    bool is_new = distance(tensor->type, want, got, i) > size / 4;
    seen[count] = load_real(tensor->type, want, i);
    for (int k = 0; k < count; k++) is_new &= seen[k] != seen[count];
    count += is_new;
  }
  return count == GROSS_ELEMENTS;
}

/* The error that rounding explains in a floating output's elements of at most some size. They share
 * their noise, since a nudge may miss in one element what it shows in the next. */
static double noise_in(const target *t, const case_tensor *tensor, input_sizes in, const void *want,
                       const void *got, const double *moved, double at_most, bool wary) {
  double noise = 0, size = 0;
  for (int64_t i = 0, numbers = tensor_numbers(tensor); i < numbers; i++) {
    if (!(fabs(load_real(tensor->type, want, i)) <= at_most) && at_most < (double)INFINITY)
      continue;
    noise = fmax(noise, MOVEMENT_MARGIN * moved[i]);
    size = fmax(size, fmax(finite_size(tensor->type, want, i),
                           fmin(finite_size(tensor->type, got, i), at_most)));
  }
  if (has_own_tolerance(t)) return noise;
  const double piled_up = drift(in, layout_count(&tensor->layout), DTYPES[tensor->type].roundoff);
  /* A sum this long in so few bits stalls wherever its order takes it. */
  if (piled_up >= 0.5) return (double)INFINITY;
  /* An output that cancels to nothing keeps the error of the sums and squares behind it. */
  if (wary && differs_grossly(tensor, want, got, size)) return noise + piled_up * size;
  const double squared = fmax(wary ? fmin(in.reals, 2) : in.reals, 1);
  const double cancelled = fmin(4 * piled_up * squared, 0x1p-5) * fmax(in.reals, in.integers);
  /* Equal terms make partial sums as large as they can be, before others take that back. */
  const double terms = in.elements / (double)max64(layout_count(&tensor->layout), 1);
  return noise + cancelled + piled_up * (size + in.repeats * terms * in.reals / 8);
}

difference weigh_difference(const target *t, const test_case *c, const value_set *inputs,
                            const value_set *expected, const value_set *actual, const movement *m,
                            bool wary, mismatch *first) {
  const input_sizes in = measure_inputs(&t->sig, c, inputs);
  difference worst = DIFFERENCE_ROUNDING;
  for (int index = 0; index < t->sig.operand_count; index++) {
    if (!is_written(&t->sig.operands[index])) continue;
    const case_tensor *tensor = &c->tensors[index];
    const void *want = expected->of[index], *got = actual->of[index];
    const double *moved = m->of[index];
    const bool exact = dtype_is_exact(tensor->type);
    const tolerance tol = tolerance_for(t, c, index, want);
    const double ordinary_noise =
        exact ? 0 : noise_in(t, tensor, in, want, got, moved, ORDINARY, wary);
    const double all_noise =
        exact ? 0 : noise_in(t, tensor, in, want, got, moved, (double)INFINITY, wary);
    const double small =
        exact ? 0
              : 4 * sqrt(case_roundoff(&t->sig, c)) *
                    fmax(magnitude(tensor, want, (double)INFINITY), fmax(in.reals, in.integers));
    for (int64_t i = 0, numbers = tensor_numbers(tensor); i < numbers; i++) {
      const double excess =
          distance(tensor->type, want, got, i) - allowed(tol, tensor->type, want, i);
      /* Integers move by ties, each on its own. */
      const double noise = exact ? MOVEMENT_MARGIN * moved[i]
                           : fabs(load_real(tensor->type, want, i)) <= ORDINARY ? ordinary_noise
                                                                                : all_noise;
      if (excess > noise) {
        *first = (mismatch){index, i / DTYPES[tensor->type].parts};
        return DIFFERENCE_UNEXPLAINED;
      }
      if (excess > small) worst = DIFFERENCE_ILL_CONDITIONED;
    }
  }
  return worst;
}
