#include "oracle/judge/recheck/nudge.h"

#include <math.h>
#include <string.h>

enum { MOVEMENT_MARGIN = 2 };

double nudge_unit(dtype type) { return dtype_is_exact(type) ? 0x1p-4 : 2 * DTYPES[type].roundoff; }

real_range limits_for(const inquiry *q, int index) {
  const signature *sig = signature_in(q);
  const dtype type = tensor_in(q, index)->type;
  const binding *bound = &q->judge->laid_out.bound;
  if (!dtype_is_exact(type)) return real_values(sig, &sig->operands[index], type, bound);
  const int_range r = integer_values(sig, &sig->operands[index], type, bound);
  /* The largest i64 rounds up to a double that does not convert back. */
  return (real_range){(double)r.low, fmin((double)r.high, 0x1.fffffffffffffp62)};
}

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

static void nudge_tensor(const inquiry *q, int index, nudge how, void *values) {
  const case_tensor *t = tensor_in(q, index);
  const bool exact = dtype_is_exact(t->type);
  const real_range limits = limits_for(q, index);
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
      step = fmax(value == 0 ? unit * spread.least : step, smallest_number(t->type));
    const double moved = value + ((bits & 1) == (how.size > 0) ? step : -step);
    const bool was_within = value >= limits.low && value <= limits.high;
    if ((was_within || exact) && (moved < limits.low || moved > limits.high)) continue;
    if (exact)
      store_integer(t->type, values, i, (int64_t)moved);
    else
      store_real(t->type, values, i, moved);
  }
}

value_set *nudge_inputs(const inquiry *q, nudge how) {
  value_set *nudged = &q->judge->nudged;
  copy_inputs(q, q->inputs, nudged);
  how.key = hash_add(how.key, q->judge->laid_out.seed);
  for (int i = 0; i < signature_in(q)->operand_count; i++)
    if (is_quantity(q, i) && (how.only == 0 || how.only == nudge_unit(tensor_in(q, i)->type)))
      nudge_tensor(q, i, how, nudged->of[i]);
  return nudged;
}

/* Whether this is the first quantity that has its unit. */
static bool leads_its_kind(const inquiry *q, int index) {
  for (int i = 0; i < index; i++)
    if (is_quantity(q, i) &&
        nudge_unit(tensor_in(q, i)->type) == nudge_unit(tensor_in(q, index)->type))
      return false;
  return is_quantity(q, index);
}

void measure_movement(inquiry *q, int round) {
  const int pair = round / 2;
  for (int i = 0; i < signature_in(q)->operand_count; i++) {
    if (!leads_its_kind(q, i)) continue;
    /* An input that is coarser than the output cannot take so small a step. It takes its least one
     * by itself, and what that does to the result is scaled down. */
    const double unit = nudge_unit(tensor_in(q, i)->type), size = fmax(unit, 2 * q->roundoff);
    const double scale = dtype_is_exact(q->type) ? 1 : 2 * q->roundoff / size;
    const nudge how = {round % 2 ? -size : size, (uint64_t)pair, pair % 4 == 1, .only = unit};
    if (!run_plain(q, nudge_inputs(q, how))) continue;
    EACH_SUSPECT(s, q) s->moved = fmax(s->moved, scale * plain_movement(q, s));
  }
}

bool clear_by_nudges(inquiry *q, int first_round, int end_round) {
  /* Integers in and out leave no room for rounding. */
  if (dtype_is_exact(q->type) && !has_floating_input(q)) return q->count > 0;
  for (int round = first_round; round < end_round && q->count; round++) {
    measure_movement(q, round);
    EACH_SUSPECT(s, q) {
      if (s->apart <= allowed_for(q, s) + MOVEMENT_MARGIN * s->moved) clear_suspect(q, s);
    }
    suspects_remain(q);
  }
  return q->count > 0;
}
