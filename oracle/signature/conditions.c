/* Finding a value treats all other numbers as known. A condition that is linear in the unknown one
 * gives a bound by algebra. A set gives its members, and a remainder gives a period. Any other
 * condition is tried on one value after another. */
#include "oracle/signature/conditions.h"

#include <math.h>

enum { MOST_STEPS = 4096, LONGEST_PERIOD = 1 << 16 };

static bool compare_holds(const signature *sig, comparator relation, int left, int right,
                          const scope *s) {
  const expr *e = &sig->exprs[right];
  if (e->op == EXPR_EITHER)
    return compare_holds(sig, relation, left, e->left, s) ||
           compare_holds(sig, relation, left, e->right, s);
  int order;
  if (sig->exprs[left].is_real || e->is_real) {
    const double a = expr_real_in(sig, left, s), b = expr_real_in(sig, right, s);
    if (isnan(a) || isnan(b)) return false;
    order = (a > b) - (a < b);
  } else {
    int64_t a, b;
    if (!expr_integer_in(sig, left, s, &a) || !expr_integer_in(sig, right, s, &b)) return false;
    order = (a > b) - (a < b);
  }
  switch (relation) {
  case IS_EQUAL: return order == 0;
  case IS_UNEQUAL: return order != 0;
  case IS_LESS: return order < 0;
  default: return order <= 0;
  }
}

const condition *broken_condition(const signature *sig, condition_set which, const scope *s) {
  EACH_CONDITION(c, sig, which) {
    bool holds = false;
    for (const expr_comparison *one = c->any; one < c->any + c->count && !holds; one++)
      holds = compare_holds(sig, one->relation, one->left, one->right, s);
    if (!holds) return c;
  }
  return NULL;
}

static bool is_linear(const signature *sig, int node, const scope *s) {
  const expr *e = &sig->exprs[node];
  if (e->is_real || e->op == EXPR_EITHER) return false;
  if (is_leaf(e) || !reads_tried(e, s)) return true;
  const bool scales = e->op == EXPR_MUL && !(reads_tried(&sig->exprs[e->left], s) &&
                                             reads_tried(&sig->exprs[e->right], s));
  return (scales || e->op == EXPR_ADD || e->op == EXPR_SUB) && is_linear(sig, e->left, s) &&
         is_linear(sig, e->right, s);
}

/* slope * tried + constant */
typedef struct {
  wide_int slope, constant;
} line;

static bool line_of(const signature *sig, int node, scope s, line *out) {
  int64_t at[2];
  if (!is_linear(sig, node, &s)) return false;
  for (s.tried = 0; s.tried < 2; s.tried++)
    if (!expr_integer_in(sig, node, &s, &at[s.tried])) return false;
  *out = (line){(wide_int)at[1] - at[0], at[0]};
  return true;
}

static bool line_of_difference(const signature *sig, int left, int right, scope s, line *out) {
  line a, b;
  if (!line_of(sig, left, s, &a) || !line_of(sig, right, s, &b)) return false;
  *out = (line){a.slope - b.slope, a.constant - b.constant};
  return true;
}

static wide_int floored(wide_int a, wide_int positive) { return a / positive - (a % positive < 0); }

/* The part of `r` on which the line is at most 0. */
static int_range where_at_most_zero(line l, int_range r) {
  wide_int low = r.low, high = r.high;
  if (l.slope > 0 && floored(-l.constant, l.slope) < high) high = floored(-l.constant, l.slope);
  if (l.slope < 0 && -floored(-l.constant, -l.slope) > low) low = -floored(-l.constant, -l.slope);
  const bool is_empty = low > high || (l.slope == 0 && l.constant > 0);
  return is_empty ? (int_range){1, 0} : (int_range){(int64_t)low, (int64_t)high};
}

static int_range where_zero(line l, int_range r) {
  return where_at_most_zero((line){-l.slope, -l.constant}, where_at_most_zero(l, r));
}

/* `A % B == 0` leaves B no greater than A. */
static int_range narrow_divisor(const signature *sig, const expr_comparison *c, scope s,
                                int_range r) {
  const expr *e = &sig->exprs[c->left];
  line dividend, divisor, remainder;
  if (e->op != EXPR_MOD || !line_of(sig, e->left, s, &dividend) || dividend.slope ||
      dividend.constant <= 0 || !line_of(sig, e->right, s, &divisor) ||
      !line_of(sig, c->right, s, &remainder) || remainder.slope || remainder.constant)
    return r;
  return where_at_most_zero((line){divisor.slope, divisor.constant - dividend.constant}, r);
}

static int_range narrow(const signature *sig, const expr_comparison *c, scope s, int_range r) {
  line l;
  const bool linear = line_of_difference(sig, c->left, c->right, s, &l);
  if (c->relation == IS_EQUAL) return linear ? where_zero(l, r) : narrow_divisor(sig, c, s, r);
  if (!linear || c->relation == IS_UNEQUAL) return r;
  return where_at_most_zero((line){l.slope, l.constant + (c->relation == IS_LESS)}, r);
}

int_range conditions_narrow(const signature *sig, condition_set which, scope s, int_range limits) {
  EACH_CONDITION(c, sig, which) {
    int_range all = {1, 0};
    for (const expr_comparison *one = c->any; one < c->any + c->count; one++) {
      const int_range r = narrow(sig, one, s, limits);
      if (r.low > r.high) continue;
      all = all.low > all.high ? r : (int_range){min64(all.low, r.low), max64(all.high, r.high)};
    }
    limits = all;
  }
  return limits;
}

#define NEVER ((wide_int)1 << 100)

/* For `dividend % divisor == remainder`, with the tried number in the dividend alone. */
static wide_int steps_to_remainder(line dividend, wide_int divisor, wide_int remainder,
                                   const scope *s, int direction) {
  if (remainder < 0 || remainder >= divisor) return NEVER;
  const wide_int slope = dividend.slope * direction % divisor;
  wide_int apart = (dividend.slope % divisor * s->tried + dividend.constant - remainder) % divisor;
  if (slope == 1 || slope == -1) return ((-apart * slope - 1) % divisor + divisor) % divisor + 1;
  for (wide_int steps = 1; steps <= divisor && steps <= LONGEST_PERIOD; steps++) {
    apart = (apart + slope) % divisor;
    if (apart == 0) return steps;
  }
  return NEVER;
}

/* How far the tried number must move, at least, for `left` to equal `right`. */
static wide_int steps_to_equal(const signature *sig, int left, int right, const scope *s,
                               int direction) {
  const expr *a = &sig->exprs[left], *b = &sig->exprs[right];
  if (b->op == EXPR_EITHER) {
    const wide_int one = steps_to_equal(sig, left, b->left, s, direction);
    const wide_int other = steps_to_equal(sig, left, b->right, s, direction);
    return one < other ? one : other;
  }
  line l, divisor, remainder;
  if (line_of_difference(sig, left, right, *s, &l)) {
    if (l.slope == 0 || l.constant % l.slope) return NEVER;
    const wide_int steps = (-l.constant / l.slope - s->tried) * direction;
    return steps > 0 ? steps : NEVER;
  }
  if (a->op == EXPR_MOD && line_of(sig, a->left, *s, &l) && line_of(sig, a->right, *s, &divisor) &&
      line_of(sig, right, *s, &remainder) && !divisor.slope && !remainder.slope &&
      divisor.constant > 0)
    return steps_to_remainder(l, divisor.constant, remainder.constant, s, direction);
  return reads_tried(a, s) || reads_tried(b, s) ? 1 : NEVER;
}

/* How far the tried number must move, at least, for a comparison that fails to hold. */
static wide_int steps_to_hold(const signature *sig, const expr_comparison *c, const scope *s,
                              int direction) {
  if (c->relation == IS_EQUAL) return steps_to_equal(sig, c->left, c->right, s, direction);
  if (!reads_tried(&sig->exprs[c->left], s) && !reads_tried(&sig->exprs[c->right], s)) return NEVER;
  const int_range ahead =
      direction > 0 ? (int_range){s->tried, INT64_MAX} : (int_range){INT64_MIN, s->tried};
  const int_range r = narrow(sig, c, *s, ahead);
  const wide_int steps = direction > 0 ? (wide_int)r.low - s->tried : (wide_int)s->tried - r.high;
  return r.low > r.high ? NEVER : steps + (steps == 0);
}

bool conditions_seek(const signature *sig, condition_set which, scope *s, int direction,
                     int_range limits) {
  limits = conditions_narrow(sig, which, *s, limits);
  wide_int next = direction > 0 ? max64(s->tried, limits.low) : min64(s->tried, limits.high);
  for (int step = 0; step < MOST_STEPS && next >= limits.low && next <= limits.high; step++) {
    s->tried = (int64_t)next;
    const condition *c = broken_condition(sig, which, s);
    if (!c) return true;
    wide_int fewest = NEVER;
    for (const expr_comparison *one = c->any; one < c->any + c->count; one++) {
      const wide_int steps = steps_to_hold(sig, one, s, direction);
      if (steps < fewest) fewest = steps;
    }
    next += direction * fewest;
  }
  return false;
}
