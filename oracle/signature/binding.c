#include "oracle/signature/binding.h"

#include <inttypes.h>
#include <math.h>

/* As FAIL, but `err` may be NULL: the generator asks often and wants no message. */
#define REJECT(err, ...) ((err) ? error_set(err, __VA_ARGS__) : (void)0, false)

bool expr_integer(const signature *sig, int node, const binding *b, int64_t *value) {
  const expr *e = &sig->exprs[node];
  if (e->op <= EXPR_SYMBOL) {
    *value = e->op == EXPR_NUMBER ? e->integer : b->values[e->left].integer;
    return true;
  }
  int64_t left, right;
  if (!expr_integer(sig, e->left, b, &left) || !expr_integer(sig, e->right, b, &right))
    return false;
  switch (e->op) {
  case EXPR_ADD: return !__builtin_add_overflow(left, right, value);
  case EXPR_SUB: return !__builtin_sub_overflow(left, right, value);
  case EXPR_MUL: return !__builtin_mul_overflow(left, right, value);
  case EXPR_MIN: *value = min64(left, right); return true;
  case EXPR_MAX: *value = max64(left, right); return true;
  default:
    if (right == 0 || (left == INT64_MIN && right == -1)) return false;
    *value = left / right - (left % right != 0 && (left < 0) != (right < 0));
    return true;
  }
}

/* NaN if it has no value. Integer parts stay integer, so 3/2 floors here too. */
static double expr_real(const signature *sig, int node, const binding *b) {
  const expr *e = &sig->exprs[node];
  int64_t integer;
  if (!e->is_real) return expr_integer(sig, node, b, &integer) ? (double)integer : (double)NAN;
  if (e->op <= EXPR_SYMBOL) return e->op == EXPR_NUMBER ? e->real : b->values[e->left].real;
  const double left = expr_real(sig, e->left, b), right = expr_real(sig, e->right, b);
  switch (e->op) {
  case EXPR_ADD: return left + right;
  case EXPR_SUB: return left - right;
  case EXPR_MUL: return left * right;
  case EXPR_MIN: return fmin(left, right);
  case EXPR_MAX: return fmax(left, right);
  default: return left / right;
  }
}

real_range real_range_of(const signature *sig, range r, const binding *b) {
  const real_range ends = {expr_real(sig, r.low, b), expr_real(sig, r.high, b)};
  return isfinite(ends.high - ends.low) ? ends : (real_range){1, 0};
}

static int_range evaluate(const signature *sig, range r, const binding *b, int_range ends) {
  const bool known = (r.low == NONE || expr_integer(sig, r.low, b, &ends.low)) &&
                     (r.high == NONE || expr_integer(sig, r.high, b, &ends.high));
  return known ? ends : (int_range){1, 0};
}

static int_range within(int_range r, int64_t low, int64_t high) {
  return (int_range){max64(r.low, low), min64(r.high, high)};
}

int_range symbol_range(const signature *sig, const symbol *s, const binding *b) {
  const int_range r = evaluate(sig, s->values, b, (int_range){!s->from_zero, INT64_MAX});
  return s->kind == SYMBOL_INT ? r : within(r, 0, MAX_ELEMENTS);
}

int_range group_count_range(const signature *sig, const symbol *s, const binding *b) {
  return within(evaluate(sig, s->count, b, (int_range){0, MAX_RANK}), 0, MAX_RANK);
}

/* Any value beyond the ends of all dtypes serves for one that is larger still. */
static wide_int saturated(double whole) { return (wide_int)fmax(-0x1p65, fmin(whole, 0x1p65)); }

wide_range integer_values(const signature *sig, const operand *o, dtype type, const binding *b) {
  const wide_int min = DTYPES[type].min, max = DTYPES[type].max;
  if (o->values.low == NONE) return (wide_range){min, max};
  wide_range r;
  if (sig->exprs[o->values.low].is_real || sig->exprs[o->values.high].is_real) {
    const real_range ends = real_range_of(sig, o->values, b);
    r = (wide_range){saturated(ceil(ends.low)), saturated(floor(ends.high))};
  } else {
    const int_range ends = evaluate(sig, o->values, b, (int_range){0});
    r = (wide_range){ends.low, ends.high};
  }
  return (wide_range){r.low > min ? r.low : min, r.high < max ? r.high : max};
}

/* The nearest number of the dtype that is no lower than `end` or, if `inward` is -1, no higher. */
static double round_inward(dtype type, double end, double inward) {
  const double rounded = round_to(type, end);
  if ((rounded - end) * inward >= 0) return rounded;
  double step = fmax(fabs(end) * DTYPES[type].roundoff / 2, DTYPES[type].smallest / 2);
  while (round_to(type, rounded + inward * step) == rounded) step *= 2;
  return round_to(type, rounded + inward * step);
}

real_range real_values(const signature *sig, const operand *o, dtype type, const binding *b) {
  const double largest = DTYPES[type].largest;
  if (o->values.low == NONE) return (real_range){-largest, largest};
  const real_range given = real_range_of(sig, o->values, b);
  const real_range cut = {fmin(fmax(given.low, -largest), largest),
                          fmax(fmin(given.high, largest), -largest)};
  const real_range inner = {round_inward(type, cut.low, 1), round_inward(type, cut.high, -1)};
  /* A range may lie between two neighbouring numbers, as 0.1..0.1 does. */
  return inner.low <= inner.high ? inner
                                 : (real_range){round_to(type, cut.low), round_to(type, cut.high)};
}

bool operand_shape(const signature *sig, const operand *o, const binding *b, layout *l) {
  l->rank = 0;
  for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
    if (t->group == NONE) {
      if (l->rank == MAX_RANK || !expr_integer(sig, t->expr, b, &l->shape[l->rank++])) return false;
      continue;
    }
    const int group = sig->symbols[t->group].group;
    if (l->rank + b->groups[group].count > MAX_RANK) return false;
    for (int i = 0; i < b->groups[group].count; i++)
      l->shape[l->rank++] = b->groups[group].extents[i];
  }
  return true;
}

static bool check_in(int64_t value, int_range r, const char *what, const char *name, error *err) {
  if (r.low > r.high)
    return REJECT(err, "%s%s has the empty range %" PRId64 "..%" PRId64, what, name, r.low, r.high);
  if (value >= r.low && value <= r.high) return true;
  return REJECT(err, "%s%s is %" PRId64 ", outside its range %" PRId64 "..%" PRId64, what, name,
                value, r.low, r.high);
}

static bool check_symbol(const signature *sig, int index, const binding *b, error *err) {
  const symbol *s = &sig->symbols[index];
  if (s->kind == SYMBOL_REAL) {
    const real_range r = real_range_of(sig, s->values, b);
    const double value = b->values[index].real;
    if (r.low > r.high) return REJECT(err, "%s has the empty range %g..%g", s->name, r.low, r.high);
    return (value >= r.low && value <= r.high) ||
           REJECT(err, "%s is %g, outside its range %g..%g", s->name, value, r.low, r.high);
  }
  const int_range r = symbol_range(sig, s, b);
  if (s->kind != SYMBOL_GROUP) return check_in(b->values[index].integer, r, "", s->name, err);
  const int count = b->groups[s->group].count;
  for (int i = 0; i < count; i++)
    if (!check_in(b->groups[s->group].extents[i], r, "an extent of *", s->name, err)) return false;
  return check_in(count, group_count_range(sig, s, b), "the number of dims in *", s->name, err);
}

/* Whether an expression such as N-1 is 0 although none of its dims is. */
static bool is_zero_by_accident(const signature *sig, const term *t, const binding *b) {
  int64_t value;
  if (t->expr == NONE || sig->exprs[t->expr].op <= EXPR_SYMBOL) return false;
  if (!expr_integer(sig, t->expr, b, &value) || value != 0) return false;
  for (symbol_set left = sig->exprs[t->expr].symbols; left; left &= left - 1)
    if (sig->symbols[__builtin_ctz(left)].kind == SYMBOL_DIM &&
        b->values[__builtin_ctz(left)].integer == 0)
      return false;
  return true;
}

static bool check_values(const signature *sig, const operand *o, const binding *b, error *err) {
  const dtype_choice *choice = &sig->choices[o->choice];
  const real_range real = real_range_of(sig, o->values, b);
  for (const dtype *type = choice->options; type < choice->options + choice->count; type++) {
    const wide_range whole = integer_values(sig, o, *type, b);
    const double largest = DTYPES[*type].largest;
    if (dtype_is_exact(*type) ? whole.low > whole.high
                              : fmax(real.low, -largest) > fmin(real.high, largest))
      return REJECT(err, "the range %g..%g of '%s' holds no %s value", real.low, real.high, o->name,
                    DTYPES[*type].name);
  }
  return true;
}

static bool check_operand(const signature *sig, const operand *o, const binding *b, bool drawn,
                          error *err) {
  layout l;
  if (!operand_shape(sig, o, b, &l))
    return REJECT(err, "'%s' would have more than %d dims, or one that overflows or divides by 0",
                  o->name, MAX_RANK);
  bool empty = false, impossible = false;
  for (int d = 0; d < l.rank; d++) {
    impossible |= l.shape[d] < 0;
    empty |= l.shape[d] == 0;
  }
  for (int t = 0; empty && drawn && t < o->term_count; t++)
    impossible |= is_zero_by_accident(sig, &o->terms[t], b);
  if (impossible || (empty && !(o->allowed & TRAIT_EMPTY)))
    return REJECT(err, "'%s' would have the shape %s", o->name,
                  tuple_text(l.shape, l.rank, 1).text);
  if (layout_volume(&l) > MAX_ELEMENTS)
    return REJECT(err, "'%s', of shape %s, is over the limit of 2^24 elements", o->name,
                  tuple_text(l.shape, l.rank, 1).text);
  return empty || o->values.low == NONE || !is_read(o) || check_values(sig, o, b, err);
}

bool binding_check(const signature *sig, const binding *b, bool drawn, error *err) {
  for (int n = 0; n < sig->symbol_count; n++)
    if (!check_symbol(sig, sig->order[n], b, err)) return false;
  for (int i = 0; i < sig->operand_count; i++)
    if (!check_operand(sig, &sig->operands[i], b, drawn, err)) return false;
  return true;
}
