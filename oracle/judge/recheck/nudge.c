#include "oracle/judge/recheck/nudge.h"

#include <math.h>
#include <string.h>

enum { MOVEMENT_MARGIN = 2 };

double nudge_unit(dtype type) { return dtype_is_exact(type) ? 0x1p-4 : DTYPES[type].spacing; }

typedef struct {
  double span;  /* from the lowest finite value to the highest */
  double least; /* the smallest size above 0 */
} value_spread;

static value_spread spread_of(const case_tensor *t, const void *values) {
  double low = INFINITY, high = -INFINITY, least = 1;
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    const double value = load_real(t->type, values, i);
    if (!isfinite(value)) continue;
    low = fmin(low, value);
    high = fmax(high, value);
    if (value != 0) least = fmin(least, fabs(value));
  }
  return (value_spread){high > low ? high - low : (double)INFINITY, least};
}

static void nudge_tensor(const recheck *check, int index, nudge how, void *values) {
  const case_tensor *t = &check->tensors[index];
  const bool exact = dtype_is_exact(t->type);
  const real_range limits = limits_for(check, index);
  const value_spread spread =
      how.zeros_too || how.within_spread ? spread_of(t, values) : (value_spread){INFINITY, 0};
  const double size = fabs(how.size), unit = nudge_unit(t->type);
  /* Alike across operands too, so that a - b stays 0. */
  const uint64_t key = how.alike ? how.key : hash_add(how.key, (uint64_t)index);
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    const double value = load_real(t->type, values, i) + 0.0; /* -0 becomes 0 */
    if (!isfinite(value) || (value == 0 && !how.zeros_too)) continue;
    uint64_t identity = (uint64_t)i;
    if (how.alike) memcpy(&identity, &value, sizeof identity);
    const uint64_t bits = hash_add(key, identity);
    /* Steps that all had one size would leave sums of grid values exact. */
    const double varied = size > 2 * unit ? size * (0.5 + (double)(bits >> 11) * 0x1p-54) : size;
    double step = varied * (how.within_spread ? fmin(fabs(value), spread.span) : fabs(value));
    step = exact ? fmax(round(step), 1) : fmax(step, unit * fabs(value));
    if (!exact && fabs(value) < 1e-4)
      step = fmax(value == 0 ? unit * spread.least : step, DTYPES[t->type].smallest);
    const double moved = value + ((bits & 1) == (how.size > 0) ? step : -step);
    const bool was_within = value >= limits.low && value <= limits.high;
    if ((was_within || exact) && (moved < limits.low || moved > limits.high)) continue;
    store_real(t->type, values, i, moved);
  }
}

value_set *nudge_inputs(const recheck *check, nudge how) {
  value_set *nudged = copy_inputs(check, &check->judge->nudged);
  how.key = hash_add(how.key, check->laid_out->seed);
  for (int i = 0; next_operand(check->quantities, &i); i++)
    if (how.only == 0 || how.only == nudge_unit(check->tensors[i].type))
      nudge_tensor(check, i, how, nudged->of[i]);
  return nudged;
}

static bool is_first_with_its_unit(const recheck *check, int index) {
  for (int i = 0; next_operand(check->quantities, &i) && i < index; i++)
    if (nudge_unit(check->tensors[i].type) == nudge_unit(check->tensors[index].type)) return false;
  return true;
}

void measure_movement(recheck *check, int round) {
  const int pair = round / 2;
  for (int i = 0; next_operand(check->quantities, &i); i++) {
    if (!is_first_with_its_unit(check, i)) continue;
    /* An input that is coarser than the output cannot take so small a step. It takes its least one
     * by itself, and what that does to the result is scaled down. */
    const double unit = nudge_unit(check->tensors[i].type), size = fmax(unit, 2 * check->roundoff);
    const double scale = dtype_is_exact(check->type) ? 1 : 2 * check->roundoff / size;
    const nudge how = {round % 2 ? -size : size, (uint64_t)pair, pair % 4 == 1, .only = unit};
    if (!run_plain(check, nudge_inputs(check, how))) continue;
    EACH_DIFFERENCE(diff, check)
      diff->moved = fmax(diff->moved, scale * plain_movement(check, diff));
  }
}

bool drop_by_nudges(recheck *check, int first_round, int end_round) {
  /* Integers in and out leave no room for rounding. */
  if (dtype_is_exact(check->type) && !check->has_floating_input) return check->count > 0;
  for (int round = first_round; round < end_round && check->count; round++) {
    measure_movement(check, round);
    EACH_DIFFERENCE(diff, check)
      if (diff->apart <= allowed_for(check, diff) + MOVEMENT_MARGIN * diff->moved)
        drop_as_rounding(check, diff);
    differences_remain(check);
  }
  return check->count > 0;
}
