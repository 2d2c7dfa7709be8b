/* Works out what follows from all of a signature's clauses together: which layouts are tied, which
 * symbols a search must vary, and the order in which symbols are bound. */
#include "oracle/signature/layout_clauses.h"
#include "oracle/signature/parser.h"

static symbol_set range_symbols(const signature *sig, range r) {
  return (r.low == NONE ? 0 : sig->exprs[r.low].symbols) |
         (r.high == NONE ? 0 : sig->exprs[r.high].symbols);
}

static symbol_set depends_on(const signature *sig, const symbol *s) {
  return range_symbols(sig, s->values) | range_symbols(sig, s->count);
}

static symbol_set term_symbols(const signature *sig, const term *t) {
  return t->group == NONE ? sig->exprs[t->expr].symbols : 1U << t->group;
}

static bool has_value_clauses(const operand *o) {
  return o->values.low != NONE || o->sorted || o->distinct || o->nonfinite;
}

/* Inputs in one storage take each other's values, so those must be alike. */
static bool can_trade_values(const signature *sig, const operand *a, const operand *b) {
  return !has_value_clauses(a) && !has_value_clauses(b) && may_share_a_dtype(sig, a, b);
}

/* Adds the aliases that the source has by default, for tensors of which no clause says more. */
static void allow_usual_aliases(const parser *p) {
  signature *sig = p->sig;
  for (int i = 0; i < sig->operand_count; i++) {
    operand *o = &sig->operands[i];
    if (o->may_alias || p->not_aliased >> i & 1) continue;
    const operand_set inputs =
        sig->rules.may_alias[i] & sig->inputs & ~sig->outputs & ~p->not_aliased;
    for (int k = 0; next_operand(inputs, &k); k++)
      if (!is_read(o) || can_trade_values(sig, o, &sig->operands[k]))
        o->may_alias |= operand_bit(k);
    o->in_place = o->may_alias & sig->rules.in_place[i];
    if (o->may_alias) o->allowed |= TRAIT_ALIASED;
  }
}

/* Takes away the traits that a clause allows but the target's source cannot express. A tensor that
 * is returned gets its layout from the function, so clauses on that do not apply. */
static bool keep_to_expressible(parser *p) {
  signature *sig = p->sig;
  operand_set returned = 0;
  allow_usual_aliases(p);
  for (int i = 0; i < sig->operand_count; i++) {
    operand *o = &sig->operands[i];
    const traits expressible = sig->rules.expressible[i];
    o->allowed &= expressible & ~(traits)(is_written(o) ? TRAIT_READONLY : 0);
    o->never_negative |= !(expressible & TRAIT_REVERSED);
    if (!(expressible & TRAIT_ALIASED)) o->may_alias = o->in_place = 0;
    if (!is_returned(sig, i)) {
      sig->varied[sig->varied_count++] = i;
      continue;
    }
    if (o->optional)
      return PARSE_FAIL(p, o->column, "'%s' is returned, so it cannot be optional", o->name);
    returned |= operand_bit(i);
    o->inner_contiguous = o->blas = false;
    o->orders = 0;
    o->alignment = 0;
  }
  for (int i = 0; i < sig->operand_count; i++)
    sig->operands[i].alike =
        operand_bit(i) | (returned >> i & 1 ? 0 : sig->operands[i].alike & ~returned);
  for (int k = 0; k < sig->stride_count; k++) {
    const operand *o = &sig->operands[sig->strides[k].operand];
    if (is_returned(sig, sig->strides[k].operand))
      return PARSE_FAIL(p, o->column, "'%s' is returned, so the function chooses its strides",
                        o->name);
  }
  return sig->varied_count > 0 ||
         FAIL(p->err, "no tensor is passed in, so there is no layout to try");
}

/* Makes each set hold every set that it meets. */
static void join_sets(operand_set *sets, int count) {
  for (int i = 0; i < count; i++) {
    operand_set joined = 0;
    for (int k = 0; k < count; k++) joined |= sets[k] >> i & 1 ? sets[k] : 0;
    for (int k = 0; k < count; k++) sets[k] |= joined >> k & 1 ? joined : 0;
  }
}

static void tie_layouts(signature *sig) {
  operand_set alike[MAX_TENSORS] = {0}, tied[MAX_TENSORS] = {0};
  for (int i = 0; i < sig->operand_count; i++) alike[i] = tied[i] = sig->operands[i].alike;
  EACH_CONDITION(c, sig, ~(condition_set)0) {
    operand_set read = 0;
    for (int k = 0; k < sig->stride_count; k++)
      if (condition_strides(sig, c) >> k & 1) read |= operand_bit(sig->strides[k].operand);
    for (int i = 0; next_operand(read, &i); i++) {
      sig->operands[i].conditions |= condition_bit(sig, c);
      tied[i] |= read;
    }
  }
  join_sets(alike, sig->operand_count);
  join_sets(tied, sig->operand_count);
  for (int i = 0; i < sig->operand_count; i++) {
    operand *o = &sig->operands[i];
    o->alike = alike[i];
    o->tied = tied[i];
    /* These clauses speak of whole elements, unless another says otherwise. */
    if ((o->blas || o->conditions) && !o->asks_field) o->allowed &= ~(traits)TRAIT_FIELD;
    /* Only the traits that all of them may have are worth drawing. Gaps may also come from a
     * difference in shape. */
    for (int k = 0; next_operand(o->alike, &k); k++)
      if (!sig->operands[k].optional)
        o->allowed &= sig->operands[k].allowed | ~(traits)(TRAITS_OF_STRIDES & ~TRAIT_GAPPED);
    if (o->sorted || o->distinct) sig->ordered |= operand_bit(i);
    if (has_stride_clauses(o) || o->alignment || o->in_place || o->distinct)
      sig->constrained |= operand_bit(i) | o->in_place;
  }
}

/* A row of distinct integers is no longer than its range. As a condition, that is met directly. */
static bool limit_distinct_row(parser *p, const operand *o) {
  const signature *sig = p->sig;
  const int last = o->term_count ? o->terms[o->term_count - 1].expr : NONE;
  if (!o->distinct || last == NONE || o->values.low == NONE || may_be_of_kind(sig, o, KIND_FLOAT) ||
      sig->exprs[o->values.low].is_real || sig->exprs[o->values.high].is_real ||
      !range_symbols(sig, o->values))
    return true;
  int width = NONE, one = NONE;
  if (!add_operator(p, EXPR_SUB, o->values.high, o->values.low, &width) ||
      !add_number(p, 1, &one) || !add_operator(p, EXPR_ADD, width, one, &width) ||
      !add_condition(p, IS_AT_MOST, last, width))
    return false;
  p->sig->conditions[sig->condition_count - 1].length = 0;
  return true;
}

/* The symbols that a search must vary, as something may rule out their first values. */
static symbol_set find_constrained(signature *sig) {
  symbol_set found = 0;
  for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++) {
    const bool limits_shape = has_stride_clauses(o) || o->distinct;
    found |= range_symbols(sig, o->values);
    sig->needs_repair |= limits_shape;
    for (const term *t = o->terms; t < o->terms + o->term_count; t++)
      if (limits_shape || bare_symbol(sig, t) == NONE) found |= term_symbols(sig, t);
  }
  for (int i = 0; i < sig->symbol_count; i++) found |= depends_on(sig, &sig->symbols[i]);
  EACH_CONDITION(c, sig, ~(condition_set)0) found |= condition_symbols(sig, c);
  sig->needs_repair |= sig->condition_count > 0;
  for (int e = 0; e < sig->expr_count; e++) sig->needs_repair |= sig->exprs[e].op == EXPR_RANK;
  return found;
}

/* Notes how each symbol is used, and rejects the uses that mean nothing. */
static bool check_symbols(parser *p) {
  signature *sig = p->sig;
  const symbol_set constrained = find_constrained(sig);
  symbol_set sizing = 0;
  for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++)
    for (const term *t = o->terms; t < o->terms + o->term_count; t++)
      sizing |= term_symbols(sig, t);
  for (int i = 0; i < sig->symbol_count; i++) {
    symbol *s = &sig->symbols[i];
    s->sizes = sizing >> i & 1;
    s->constrained = constrained >> i & 1;
    if (s->kind == SYMBOL_REAL && s->sizes)
      return PARSE_FAIL(p, s->column, "'%s' is a real scalar, so it cannot be a dim", s->name);
    if (s->kind == SYMBOL_DIM && !s->sizes)
      return PARSE_FAIL(p, s->column, "'%s' is neither a scalar nor a dim of any tensor", s->name);
    for (const expr *e = sig->exprs; e < sig->exprs + sig->expr_count; e++) {
      if (e->op != EXPR_SYMBOL || e->left != i) continue;
      if (s->kind == SYMBOL_GROUP)
        return PARSE_FAIL(p, s->column, "'%s' is used both with and without '*'", s->name);
      if (s->kind == SYMBOL_REAL && !e->is_real)
        return PARSE_FAIL(p, s->column, "declare the real scalar '%s' before its use", s->name);
    }
  }
  return true;
}

/* The symbols from which a condition makes this one's value: the other side of `N == H * D`, or the
 * divisor of `N % G == 0`. Binding those first leaves it a value more often. */
static symbol_set better_after(const signature *sig, int index) {
  symbol_set found = 0;
  EACH_CONDITION(c, sig, ~(condition_set)0) {
    const expr *left = &sig->exprs[c->any->left],
               *made = left->op == EXPR_MOD ? &sig->exprs[left->left] : left;
    if (is_equation(c) && !condition_strides(sig, c) && made->op == EXPR_SYMBOL &&
        made->left == index)
      found |= condition_symbols(sig, c);
  }
  return found & ~(1U << index);
}

static bool order_symbols(parser *p) {
  signature *sig = p->sig;
  symbol_set placed = 0;
  for (int n = 0; n < sig->symbol_count; n++) {
    int ready = NONE, best = NONE, waiting = 0;
    for (int i = sig->symbol_count - 1; i >= 0; i--) {
      if (placed >> i & 1) continue;
      waiting = i;
      if (depends_on(sig, &sig->symbols[i]) & ~placed) continue;
      ready = i;
      if (!(better_after(sig, i) & ~placed)) best = i;
    }
    if (ready == NONE)
      return PARSE_FAIL(p, sig->symbols[waiting].column,
                        "the range of '%s' rests on ranges that go in a circle",
                        sig->symbols[waiting].name);
    const int next = sig->order[n] = best == NONE ? ready : best;
    placed |= 1U << next;
    EACH_CONDITION(c, sig, ~(condition_set)0) {
      const symbol_set reads = condition_symbols(sig, c);
      if (!condition_strides(sig, c) && reads >> next & 1 && !(reads & ~placed))
        sig->symbols[next].conditions |= condition_bit(sig, c);
    }
  }
  return true;
}

bool analyse_signature(parser *p) {
  for (int i = 0; i < p->sig->operand_count; i++)
    if (!limit_distinct_row(p, &p->sig->operands[i])) return false;
  if (!keep_to_expressible(p)) return false;
  tie_layouts(p->sig);
  return check_symbols(p) && order_symbols(p);
}
