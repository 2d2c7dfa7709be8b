#include "oracle/signature/binding.h"

#include "oracle/signature/plainest.h"

#include <inttypes.h>
#include <math.h>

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

bool symbol_seek(const signature *sig, int index, const binding *b, int direction, int64_t *value) {
  const symbol *s = &sig->symbols[index];
  scope trying = {b, .tried_symbol = 1U << index, .tried = *value};
  const int_range r = (s->kind == SYMBOL_GROUP ? group_count_range : symbol_range)(sig, s, b);
  if (!conditions_seek(sig, s->conditions, &trying, direction, r)) return false;
  *value = trying.tried;
  return true;
}

int_range allowed_range(const signature *sig, int index, const binding *b) {
  const symbol *s = &sig->symbols[index];
  int_range r = symbol_range(sig, s, b);
  if (!s->conditions || s->kind == SYMBOL_GROUP) return r;
  r = conditions_narrow(sig, s->conditions, (scope){b, .tried_symbol = 1U << index}, r);
  if (r.low > r.high || !symbol_seek(sig, index, b, 1, &r.low)) return (int_range){1, 0};
  if (r.high != MAX_ELEMENTS) symbol_seek(sig, index, b, -1, &r.high);
  return r;
}

static int list_members(const signature *sig, int node, const binding *b, double *out, int count) {
  const expr *e = &sig->exprs[node];
  if (e->op == EXPR_EITHER)
    return list_members(sig, e->right, b, out, list_members(sig, e->left, b, out, count));
  if (count < MOST_REAL_CHOICES) out[count++] = expr_real(sig, node, b);
  return count;
}

int real_choices(const signature *sig, int index, const binding *b, double out[MOST_REAL_CHOICES]) {
  const symbol *s = &sig->symbols[index];
  const real_range r = real_range_of(sig, s->values, b);
  int count = 0, kept = 0;
  EACH_CONDITION(c, sig, s->conditions) {
    const expr *left = &sig->exprs[c->any->left];
    if (is_equation(c) && left->op == EXPR_SYMBOL && left->left == index && !count)
      count = list_members(sig, c->any->right, b, out, 0);
  }
  for (const bool is_listed = count > 0; !is_listed && count <= 16; count++)
    out[count] = count == 16 ? r.high : r.low + (r.high - r.low) / 16 * count;
  binding tried = *b;
  for (int n = 0; n < count; n++) {
    tried.values[index].real = out[n];
    if (out[n] >= r.low && out[n] <= r.high &&
        !broken_condition(sig, s->conditions, &(scope){.bound = &tried}))
      out[kept++] = out[n];
  }
  return kept;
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

wide_range value_places(const signature *sig, const operand *o, dtype type, const binding *b) {
  if (dtype_is_exact(type)) return integer_values(sig, o, type, b);
  const real_range r = real_values(sig, o, type, b);
  return (wide_range){real_place(type, r.low), real_place(type, r.high)};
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
  if (t->expr == NONE || is_leaf(&sig->exprs[t->expr])) return false;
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

static bool check_distinct(const signature *sig, const operand *o, const binding *b, int64_t count,
                           error *err) {
  const dtype_choice *choice = &sig->choices[o->choice];
  for (const dtype *type = choice->options; type < choice->options + choice->count; type++) {
    const wide_range places = value_places(sig, o, *type, b);
    if (places.high - places.low + 1 < count)
      return REJECT(err, "'%s' cannot have %" PRId64 " distinct %s values", o->name, count,
                    DTYPES[*type].name);
  }
  return true;
}

/* Leaves the shape and the largest item in `l`. */
static bool check_operand(const signature *sig, const operand *o, const binding *b, bool drawn,
                          layout *l, error *err) {
  l->item = largest_item(sig, o);
  if (!operand_shape(sig, o, b, l))
    return REJECT(err, "'%s' would have more than %d dims, or one that overflows or divides by 0",
                  o->name, MAX_RANK);
  if (is_absent(b, (int)(o - sig->operands)))
    return o->optional || REJECT(err, "'%s' is not optional", o->name);
  bool empty = false, impossible = false;
  for (int d = 0; d < l->rank; d++) {
    impossible |= l->shape[d] < 0;
    empty |= l->shape[d] == 0;
  }
  for (int t = 0; empty && drawn && t < o->term_count; t++)
    impossible |= is_zero_by_accident(sig, &o->terms[t], b);
  if (impossible || (empty && !(o->allowed & TRAIT_EMPTY)))
    return REJECT(err, "'%s' would have the shape %s", o->name,
                  tuple_text(l->shape, l->rank, 1).text);
  if (layout_volume(l) > MAX_ELEMENTS * MAX_ITEM_BYTES / max64(l->item, MAX_ITEM_BYTES))
    return REJECT(err, "'%s', of shape %s, is over the limit of %s", o->name,
                  tuple_text(l->shape, l->rank, 1).text,
                  l->item > MAX_ITEM_BYTES ? "2^28 bytes" : "2^24 elements");
  if (empty || !is_read(o)) return true;
  return (o->values.low == NONE || check_values(sig, o, b, err)) &&
         (!o->distinct || !l->rank || check_distinct(sig, o, b, l->shape[l->rank - 1], err));
}

static bool check_conditions(const signature *sig, const binding *b, error *err) {
  EACH_CONDITION(c, sig, ~(condition_set)0) {
    if (condition_strides(sig, c) || !c->length ||
        !broken_condition(sig, condition_bit(sig, c), &(scope){.bound = b}))
      continue;
    if (!err) return false;
    error_set(err, "'%.*s' does not hold", c->length, sig->text + c->column);
    const char *joint = " for ";
    for (symbol_set left = condition_symbols(sig, c); left; left &= left - 1, joint = ", ") {
      const int index = __builtin_ctz(left);
      const symbol *s = &sig->symbols[index];
      if (s->kind == SYMBOL_GROUP)
        APPEND(err->text, "%srank(%s) = %d", joint, s->name, b->groups[s->group].count);
      else if (s->kind == SYMBOL_REAL)
        APPEND(err->text, "%s%s = %g", joint, s->name, b->values[index].real);
      else
        APPEND(err->text, "%s%s = %" PRId64, joint, s->name, b->values[index].integer);
    }
    return false;
  }
  return true;
}

bool binding_check(const signature *sig, const binding *b, bool drawn, error *err) {
  for (int n = 0; n < sig->symbol_count; n++)
    if (!check_symbol(sig, sig->order[n], b, err)) return false;
  if (!check_conditions(sig, b, err)) return false;
  layout layouts[MAX_TENSORS];
  layout_set all = {.sig = sig, .bound = b};
  for (int i = 0; i < sig->operand_count; i++) {
    all.of[i] = &layouts[i];
    if (!check_operand(sig, &sig->operands[i], b, drawn, &layouts[i], err)) return false;
  }
  const int unseen = unseen_dim(sig, b, NULL, 0);
  if (unseen != NONE)
    return REJECT(err, "the inputs do not broadcast to the whole of '%s'",
                  sig->symbols[unseen].name);
  return find_plainest_layouts(&all, err);
}
