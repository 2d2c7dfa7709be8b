/* A kernel may work in f32 behind an f64 interface, or in 16 bits behind f32. Its results then
 * climb in small steps as the inputs grow evenly, where those of a finer kernel climb smoothly. The
 * third difference of four evenly spaced results shows the steps: slope and curvature cancel in it.
 * If both paths have steps, the output is held to the precision that they show. If one path alone
 * has them, that is the fault. */
#include "oracle/recheck/experiments.h"

#include "oracle/recheck/nudge.h"

#include <math.h>
#include <string.h>

enum { POINTS = 4, MOST_SAMPLES = 32, LEAST_SAMPLES = 4 };

/* Moves each input that is fine enough `steps` even steps, equal numbers together. */
static const value_set *step_inputs(const inquiry *q, double step, int steps, uint64_t key) {
  value_set *moved = &q->judge->nudged;
  copy_inputs(q, q->inputs, moved);
  for (int index = 0; index < signature_in(q)->operand_count; index++) {
    const case_tensor *t = tensor_in(q, index);
    if (!is_quantity(q, index) || nudge_unit(t->type) > step / 256) continue;
    const real_range limits = limits_for(q, index);
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      const double value = load_real(t->type, moved->of[index], i);
      uint64_t bits;
      memcpy(&bits, &value, sizeof bits);
      bits = hash_add(key, bits);
      double one = value * step * (0.5 + ldexp((double)(bits >> 11), -54)) * (bits & 1 ? 1 : -1);
      if (value + POINTS * one < limits.low || value + POINTS * one > limits.high) one = -one;
      if (isfinite(value)) store_real(t->type, moved->of[index], i, value + steps * one);
    }
  }
  return moved;
}

static bool run_variant(const inquiry *q, bool laid_out, const value_set *inputs) {
  inquiry of_variant = *q;
  of_variant.oracle = q->variant; /* a reference's precision is not the kernel's */
  return laid_out ? run_laid_out(q, inputs) : run_plain(&of_variant, inputs);
}

/* The relative size of the steps that a quarter of the results have at least, or 0. */
static double step_height(const inquiry *q, bool laid_out, double step) {
  const int64_t numbers = tensor_numbers(tensor_in(q, q->operand));
  const int64_t places = min64(numbers, MOST_SAMPLES);
  double heights[MOST_SAMPLES + LEAST_SAMPLES];
  int count = 0;
  for (uint64_t key = 0; key < LEAST_SAMPLES && count < LEAST_SAMPLES; key++) {
    double results[MOST_SAMPLES][POINTS];
    for (int point = 0; point < POINTS; point++) {
      if (!run_variant(q, laid_out, step_inputs(q, step, point + 1, key))) return 0;
      for (int64_t n = 0; n < places; n++) {
        /* The suspects first: the other places may hold constants, such as a mask's. */
        const int64_t at = n < q->count ? q->suspects[n].at : n * numbers / places;
        results[n][point] = laid_out ? laid_out_number(q, at) : plain_number(q, at);
      }
    }
    for (int64_t n = 0; n < places; n++) {
      const double *f = results[n];
      const double scale = fabs(f[0]) + fabs(f[3] - f[0]) / (3 * step);
      const double height = fabs(f[3] - f[0] - 3 * (f[2] - f[1])) / scale;
      if (!isfinite(height)) continue;
      int place = count++;
      for (; place > 0 && heights[place - 1] < height; place--) heights[place] = heights[place - 1];
      heights[place] = height;
    }
  }
  return count ? heights[(count - 1) / 4] : 0;
}

bool clear_by_shown_precision(inquiry *q) {
  static const dtype narrower[] = {DTYPE_F16, DTYPE_F32};
  if (dtype_is_exact(q->type) || !has_floating_input(q)) return true;
  for (int i = 0; i < COUNT_OF(narrower); i++) {
    const double roundoff = DTYPES[narrower[i]].roundoff, least = roundoff / 16;
    if (roundoff <= q->roundoff) continue;
    double height = step_height(q, false, 2 * roundoff);
    if (height > least) height = fmin(height, step_height(q, true, 2 * roundoff));
    if (height <= least) continue;
    /* In bf16 a step of this size is an eighth of a rounding, and a whole one is seen at once. */
    const bool is_bf16 = narrower[i] == DTYPE_F16 && height > 1.5 * roundoff;
    q->roundoff = is_bf16 ? DTYPES[DTYPE_BF16].roundoff : roundoff;
    q->harmless *= sqrt(q->roundoff / DTYPES[q->type].roundoff);
    EACH_SUSPECT(s, q) s->cleared = s->apart <= allowed_for(q, s->expected);
    break;
  }
  return suspects_remain(q);
}
