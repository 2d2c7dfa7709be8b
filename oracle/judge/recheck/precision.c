/* A kernel may work in f32 behind an f64 interface, or in 16 bits behind f32. As the inputs grow,
 * its results then climb in steps, where those of a finer kernel climb smoothly. A smooth climb
 * stays on the parabola through the three results before, and the steps do not.
 *
 * If both paths have steps, the output is held to the precision that they show. If one path alone
 * has them, that is the fault. */
#include "oracle/judge/recheck/experiments.h"

#include <math.h>

enum { POINTS = 8, MOST_PLACES = 32, ATTEMPTS = 3 };

/* How far each point moves the inputs, in steps. They are uneven, or a result that gains one
 * rounding in each would look smooth. */
static const double DISTANCES[POINTS] = {0.3, 1.37, 2.11, 3.41, 4.19, 5.57, 6.23, 7.3};

/* Scales all inputs by one factor. That keeps their order, so a max or a sort stays smooth. */
static const value_set *scale_inputs(const recheck *check, const value_set *from, double step,
                                     int point) {
  value_set *scaled = copy_values(check->laid_out, check->sig->inputs, &check->judge->nudged, from);
  for (int index = 0; next_operand(check->quantities, &index); index++) {
    const case_tensor *t = &check->tensors[index];
    if (nudge_unit(t->type) > step / 256) continue;
    const real_range limits = limits_for(check, index);
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      const double value = load_real(t->type, from->of[index], i);
      const double last = value * (1 - POINTS * step);
      const double direction = last < limits.low || last > limits.high ? 1 : -1;
      store_real(t->type, scaled->of[index], i, value * (1 + direction * DISTANCES[point] * step));
    }
  }
  return scaled;
}

typedef enum { CLIMB_UNSEEN, CLIMB_SMOOTH, CLIMB_IN_STEPS } climb;

/* How far the fourth point is from the parabola through the first three. */
static double off_parabola(const double x[4], const double y[4]) {
  const double slope = (y[1] - y[0]) / (x[1] - x[0]), next_slope = (y[2] - y[1]) / (x[2] - x[1]);
  const double bend = (next_slope - slope) / (x[2] - x[0]);
  return y[3] - y[0] - (x[3] - x[0]) * (slope + bend * (x[3] - x[1]));
}

static climb climb_of(const double results[POINTS], double step, double least_height) {
  const double rise = fabs(results[POINTS - 1] - results[0]);
  double height = 0;
  for (int i = 0; i + 3 < POINTS; i++)
    height = fmax(height, fabs(off_parabola(DISTANCES + i, results + i)));
  if (!isfinite(rise) || rise + height == 0) return CLIMB_UNSEEN;
  const double scale = fabs(results[0]) + rise / ((POINTS - 1) * step);
  return height > least_height * scale ? CLIMB_IN_STEPS : CLIMB_SMOOTH;
}

/* How most of one path's results climb. */
static climb path_climb(const recheck *check, bool laid_out, const value_set *inputs, double step,
                        double least_height) {
  const int64_t places = min64(check->count, MOST_PLACES);
  double results[MOST_PLACES][POINTS];
  for (int point = 0; point < POINTS; point++) {
    const value_set *scaled = scale_inputs(check, inputs, step, point);
    if (!(laid_out ? run_laid_out(check, scaled) : run_variant_plain(check, scaled)))
      return CLIMB_UNSEEN;
    for (int64_t n = 0; n < places; n++) {
      /* At the places that differ, since others may be computed in another way. */
      const int64_t at = sample(check, n, places)->at;
      results[n][point] = laid_out ? laid_out_number(check, at) : plain_number(check, at);
    }
  }
  int votes[CLIMB_IN_STEPS + 1] = {0};
  for (int64_t n = 0; n < places; n++) votes[climb_of(results[n], step, least_height)]++;
  if (!votes[CLIMB_SMOOTH] && !votes[CLIMB_IN_STEPS]) return CLIMB_UNSEEN;
  return votes[CLIMB_IN_STEPS] >= votes[CLIMB_SMOOTH] ? CLIMB_IN_STEPS : CLIMB_SMOOTH;
}

static bool works_in(const recheck *check, bool laid_out, dtype type) {
  /* About half a unit in the last place, and more where the results stay as they are. */
  double step = 0.6 * DTYPES[type].roundoff;
  /* The test for bf16 stands for all 16-bit types, so it must see f16's lower steps too. */
  const double least_height = DTYPES[type == DTYPE_BF16 ? DTYPE_F16 : type].roundoff / 32;
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    const climb seen =
        path_climb(check, laid_out, typical_inputs(check, (uint64_t)attempt), step, least_height);
    if (seen != CLIMB_UNSEEN) return seen == CLIMB_IN_STEPS;
    step *= type == DTYPE_BF16 ? 1.7 : 7.3;
  }
  return false;
}

/* Whether an exact or an f64 computation would hardly give this number if it fits in f32. */
static bool fills_f32(double number) {
  enum { FEW_BITS = 16 };
  int exponent;
  const double scaled = ldexp(frexp(number, &exponent), FEW_BITS);
  return scaled != round(scaled) && (number != round(number) || fabs(number) > 0x1p24);
}

/* Integers cannot be scaled by so little, so there the results' own bits must tell. On other
 * integers too, all of them fit in f32, and some have been rounded to fit. */
static bool gives_f32(const recheck *check, bool laid_out) {
  enum { ROUNDS = 16 };
  const int64_t places = min64(check->count, MOST_PLACES);
  bool was_rounded = false;
  for (uint64_t round = 0; round < ROUNDS; round++) {
    value_set *inputs = nudge_inputs(check, (nudge){.size = 0.25, .key = round});
    trial_merge_shared(&check->judge->trials, check->laid_out, inputs);
    if (!(laid_out ? run_laid_out(check, inputs) : run_variant_plain(check, inputs))) continue;
    for (int64_t n = 0; n < places; n++) {
      const int64_t at = sample(check, n, places)->at;
      const double number = laid_out ? laid_out_number(check, at) : plain_number(check, at);
      if (isfinite(number) && round_to(DTYPE_F32, number) != number) return false;
      was_rounded |= isfinite(number) && fills_f32(number);
    }
  }
  return was_rounded;
}

static bool both_work_in(const recheck *check, dtype type) {
  if (check->has_floating_input) return works_in(check, false, type) && works_in(check, true, type);
  return type == DTYPE_F32 && gives_f32(check, false) && gives_f32(check, true);
}

bool drop_by_shown_precision(recheck *check) {
  static const dtype narrower[] = {DTYPE_F32, DTYPE_BF16};
  if (dtype_is_exact(check->type)) return true;
  for (int i = 0; i < COUNT_OF(narrower); i++) {
    const double roundoff = DTYPES[narrower[i]].roundoff;
    if (roundoff < 256 * check->roundoff) continue;
    if (!both_work_in(check, narrower[i])) break;
    check->excusable *= sqrt(roundoff / check->roundoff);
    check->roundoff = roundoff;
  }
  EACH_DIFFERENCE(diff, check) diff->dropped = diff->apart <= allowed_for(check, diff);
  return differences_remain(check);
}
