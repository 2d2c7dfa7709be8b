/* Two formulas for one result may lose very different numbers of digits: a variance in one pass or
 * in two, exp(x) - 1 or expm1(x). Nudging the plain path does not show what the other one loses.
 *
 * What rounding does is noise: under nudges the difference between the paths jumps about, while
 * that of a fault stays or goes away. Where all digits cancel nothing jumps, but the difference is
 * then no more than a rounding of the inputs or of 1. Either sign also fits some faults, such as a
 * narrowed type, so a run on ordinary values decides. */
#include "oracle/judge/recheck/experiments.h"

#include <math.h>

enum { NUDGE_SIZES = 8 };

#define WIDEST_NUDGE 0x1p-6

static bool is_noise(const difference *diff) { return diff->apart <= NOISE_MARGIN * diff->noise; }

double noise_shown(const recheck *check, const difference *diff) {
  const double now = paths_apart(check, diff->at);
  /* A NaN, as from the root of a variance just below 0, gives way to a slight difference. */
  if (isinf(diff->apart)) return isfinite(now) && now > 0 ? (double)INFINITY : 0;
  if (isinf(now)) return 0;
  return fmin(now, fabs(change_in_difference(check, diff)));
}

/* The steps in which a noisy path moves are of unknown size, so nudges go from least to widest. */
static void measure_noise(recheck *check) {
  const double least = fmin(2 * check->roundoff, WIDEST_NUDGE);
  EACH_DIFFERENCE(diff, check) diff->noise = 0;
  for (int round = 0; round < 3 * check->rounds; round++) {
    const double level = (double)(round * 3 % NUDGE_SIZES) / (NUDGE_SIZES - 1);
    const nudge how = {least * pow(WIDEST_NUDGE / least, level), (uint64_t)round,
                       .alike = round / NUDGE_SIZES % 2 == 0, .within_spread = true};
    if (!run_both(check, nudge_inputs(check, how))) continue;
    bool all_noise = true;
    EACH_DIFFERENCE(diff, check) {
      diff->noise = fmax(diff->noise, noise_shown(check, diff));
      all_noise &= is_noise(diff);
    }
    if (all_noise) return;
  }
}

bool keep_steady(recheck *check) {
  const uint64_t rounds = check->judge->target->is_slow ? 3 : 6;
  for (uint64_t round = 0; round < rounds && check->count; round++) {
    const nudge how = {WIDEST_NUDGE, ~round, .alike = true, .within_spread = true};
    const bool ran = run_both(check, nudge_inputs(check, how));
    EACH_DIFFERENCE(diff, check) {
      const double steady = diff->apart / 8 + 3 * check->roundoff * diff->size;
      diff->dropped = !ran || !(fabs(change_in_difference(check, diff)) <= steady);
    }
    differences_remain(check);
  }
  return check->count > 0;
}

/* The size of what may have cancelled. Constants of about 1 are everywhere, but a kernel whose
 * inputs are all meant to be tiny has no use for them. */
static double cancelled_size(const recheck *check) {
  const bool by_example = check->judge->target->by_example;
  double size = largest_input(check), meant = by_example ? size : 0;
  for (int i = 0; !by_example && next_operand(check->quantities, &i); i++)
    meant = fmax(meant, fmax(fabs(limits_for(check, i).low), fabs(limits_for(check, i).high)));
  return meant < 0x1p-10 ? size : fmax(size, 1);
}

bool drop_slight_cancellation(recheck *check) {
  /* In 16 bits a rounding of 1 is more than a dropped term of a mean. */
  if (dtype_is_exact(check->type) || check->roundoff > DTYPES[DTYPE_F32].roundoff) return true;
  const double floor = FEW_ROUNDINGS * check->roundoff * cancelled_size(check);
  EACH_DIFFERENCE(diff, check)
    if (diff->apart > floor) return true;
  if (compare_on_ordinary_values(check) != PATHS_CLOSE) return true;
  EACH_DIFFERENCE(diff, check) drop_as_rounding(check, diff);
  return differences_remain(check);
}

bool drop_cancellation(recheck *check) {
  static const char reason[] = "the paths round alike on ordinary values, but not on these";
  if (dtype_is_exact(check->type)) return true;
  measure_noise(check);
  const double size = cancelled_size(check);
  const double floor = FEW_ROUNDINGS * size * fmin(sqrt(most_terms(check)), 8);
  const double coarsest = coarsest_roundoff(check);
  /* Large inputs may cancel as products too. */
  const bool is_large = check->judge->is_bold && check->laid_out->style == STYLE_LARGE;
  const double squared = is_large ? floor * size : floor;
  EACH_DIFFERENCE(diff, check)
    if (!is_noise(diff) && (diff->apart > squared * coarsest || isinf(diff->apart))) return true;
  const path_likeness paths = compare_on_ordinary_values(check);
  if (paths == PATHS_APART) return true;
  /* Rounding to 16 bits hides that two formulas differ in f32. */
  const double hidden =
      check->roundoff > DTYPES[DTYPE_F32].roundoff ? DTYPES[DTYPE_F32].roundoff : 0;
  EACH_DIFFERENCE(diff, check) {
    if (paths == PATHS_CLOSE || diff->apart <= floor * hidden)
      drop_as_rounding(check, diff);
    else if (paths == PATHS_UNKNOWN)
      give_up_on(check, diff,
                 "digits may cancel, and the kernel takes no values on which they would not");
    else if (is_noise(diff) || (is_large && diff->apart <= floor * coarsest))
      give_up_on(check, diff, reason);
  }
  return differences_remain(check);
}
