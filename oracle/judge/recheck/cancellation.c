/* Two formulas for one result may lose very different numbers of digits: a variance in one pass or
 * in two, exp(x) - 1 or expm1(x). Nudging the plain path does not show what the other one loses.
 *
 * What rounding does is noise: under nudges the difference between the paths jumps about, while
 * that of a fault stays or goes away. Where all digits cancel nothing jumps, but the difference is
 * then no more than a rounding of the inputs or of 1. Either sign also fits some faults, such as a
 * narrowed type, so ordinary values have the last word. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/judge/recheck/nudge.h"

#include <math.h>

enum { RUNGS = 8 };

#define WIDEST_NUDGE 0x1p-6

static bool is_noise(const suspect *s) { return s->apart <= NOISE_MARGIN * s->measure; }

double noise_shown(const inquiry *q, const suspect *s) {
  const double now = paths_apart(q, s->at);
  /* A NaN, as from the root of a variance just below 0, gives way to a slight difference. */
  if (isinf(s->apart)) return isfinite(now) && now > 0 ? (double)INFINITY : 0;
  if (isinf(now)) return 0;
  return fmin(now, fabs(change_in_difference(q, s)));
}

/* The steps in which a noisy path moves are of unknown size, so nudges go from least to widest. */
static void measure_noise(inquiry *q) {
  const double least = fmin(2 * q->roundoff, WIDEST_NUDGE);
  EACH_SUSPECT(s, q) s->measure = 0;
  for (int round = 0; round < 3 * q->rounds; round++) {
    const double rung = (double)(round * 3 % RUNGS) / (RUNGS - 1);
    const nudge how = {least * pow(WIDEST_NUDGE / least, rung), (uint64_t)round,
                       .alike = round / RUNGS % 2 == 0, .within_spread = true};
    if (!run_both(q, nudge_inputs(q, how))) continue;
    bool all_noise = true;
    EACH_SUSPECT(s, q) {
      s->measure = fmax(s->measure, noise_shown(q, s));
      all_noise &= is_noise(s);
    }
    if (all_noise) return;
  }
}

bool keep_steady(inquiry *q) {
  enum { ROUNDS = 6 };
  for (uint64_t round = 0; round < ROUNDS && q->count; round++) {
    const nudge how = {WIDEST_NUDGE, ~round, .alike = true, .within_spread = true};
    const bool ran = run_both(q, nudge_inputs(q, how));
    EACH_SUSPECT(s, q)
    s->cleared =
        !ran || !(fabs(change_in_difference(q, s)) <= s->apart / 8 + 3 * q->roundoff * s->size);
    suspects_remain(q);
  }
  return q->count > 0;
}

/* The size of what may have cancelled. Constants of about 1 are everywhere, but a kernel whose
 * inputs are all meant to be tiny has no use for them. */
static double cancelled_size(const inquiry *q) {
  const signature *sig = signature_in(q);
  double size = largest_input(q), meant = q->judge->target->by_example ? size : 0;
  for (int i = 0; i < sig->operand_count && !q->judge->target->by_example; i++)
    if (is_quantity(q, i))
      meant = fmax(meant, fmax(fabs(limits_for(q, i).low), fabs(limits_for(q, i).high)));
  return meant < 0x1p-10 ? size : fmax(size, 1);
}

bool clear_slight_cancellation(inquiry *q) {
  /* In 16 bits a rounding of 1 is more than a dropped term of a mean. */
  if (dtype_is_exact(q->type) || q->roundoff > DTYPES[DTYPE_F32].roundoff) return true;
  const double floor = FEW_ROUNDINGS * q->roundoff * cancelled_size(q);
  EACH_SUSPECT(s, q) {
    if (s->apart > floor) return true;
  }
  if (compare_on_ordinary_values(q) != PATHS_CLOSE) return true;
  EACH_SUSPECT(s, q) clear_suspect(q, s);
  return suspects_remain(q);
}

bool clear_cancellation(inquiry *q) {
  static const char reason[] = "the paths round alike on ordinary values, but not on these";
  if (dtype_is_exact(q->type)) return true;
  measure_noise(q);
  const double size = cancelled_size(q);
  const double floor = FEW_ROUNDINGS * size * fmin(sqrt(most_terms(q)), 8);
  const double coarsest = coarsest_roundoff(q);
  /* Large inputs may cancel as products too. */
  const bool is_large = q->judge->is_bold && q->judge->laid_out.style == STYLE_LARGE;
  const double squared = is_large ? floor * size : floor;
  EACH_SUSPECT(s, q) {
    if (!is_noise(s) && (s->apart > squared * coarsest || isinf(s->apart))) return true;
  }
  const path_likeness paths = compare_on_ordinary_values(q);
  if (paths == PATHS_APART) return true;
  /* Rounding to 16 bits hides that two formulas differ in f32. */
  const double hidden = q->roundoff > DTYPES[DTYPE_F32].roundoff ? DTYPES[DTYPE_F32].roundoff : 0;
  EACH_SUSPECT(s, q) {
    if (paths == PATHS_CLOSE || s->apart <= floor * hidden)
      clear_suspect(q, s);
    else if (paths == PATHS_UNKNOWN)
      give_up_on(q, s, "digits may cancel, and the kernel takes no values on which they would not");
    else if (is_noise(s) || (is_large && s->apart <= floor * coarsest))
      give_up_on(q, s, reason);
  }
  return suspects_remain(q);
}
