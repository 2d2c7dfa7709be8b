/* Parses the clauses that compare expressions, and sets of values. */
#include "oracle/signature/parser.h"

#include <string.h>

static bool add_alternatives(parser *p, condition made) {
  signature *sig = p->sig;
  if (sig->condition_count == MAX_CONDITIONS)
    return PARSE_FAIL(p, p->part, "more than %d comparisons and sets", MAX_CONDITIONS);
  for (expr_comparison *c = made.any; c < made.any + made.count; c++) {
    /* The search for values looks for a remainder, or a name alone, on the left. */
    const expr_op right = sig->exprs[c->right].op, left = sig->exprs[c->left].op;
    if (c->relation == IS_EQUAL && left != EXPR_MOD &&
        (right == EXPR_MOD || (right == EXPR_SYMBOL && left != EXPR_SYMBOL)))
      *c = (expr_comparison){IS_EQUAL, c->right, c->left};
  }
  made.column = parser_part(p).column;
  made.length = parser_part(p).length;
  sig->conditions[sig->condition_count++] = made;
  return true;
}

bool add_condition(parser *p, comparator relation, int left, int right) {
  return add_alternatives(p, (condition){.count = 1, .any = {{relation, left, right}}});
}

/* Also gives the least and the greatest member, unless `ends` is NULL. */
static bool parse_set(parser *p, int *node, range *ends) {
  if (!parser_require(p, "{") || !parse_expr(p, node)) return false;
  if (ends) *ends = (range){*node, *node};
  for (int member = NONE; parser_accept(p, ",") && !parser_sees(p, "}");) {
    if (!parse_expr(p, &member) || !add_operator(p, EXPR_EITHER, *node, member, node)) return false;
    if (ends && !(add_operator(p, EXPR_MIN, ends->low, member, &ends->low) &&
                  add_operator(p, EXPR_MAX, ends->high, member, &ends->high)))
      return false;
  }
  return parser_accept(p, "}") || parser_expected(p, "',' or '}'");
}

bool parse_listed_values(parser *p, int symbol_index) {
  symbol *s = &p->sig->symbols[symbol_index];
  const int column = p->at;
  int members = NONE, use = NONE;
  range ends;
  if (s->kind == SYMBOL_GROUP)
    return PARSE_FAIL(p, column, "the extents of a group take a range, and no set");
  if (!parse_set(p, &members, &ends)) return false;
  /* A scalar's declaration has no range before it, and settles its kind. */
  const bool is_real = p->sig->exprs[members].is_real;
  if (!p->end_of_operands) s->kind = is_real ? SYMBOL_REAL : SYMBOL_INT;
  if (is_real && s->kind != SYMBOL_REAL)
    return PARSE_FAIL(p, column, "the values of '%s' must be integers", s->name);
  s->is_listed = true;
  return narrow_range(p, &s->values, ends.low, true) &&
         narrow_range(p, &s->values, ends.high, false) && add_symbol(p, symbol_index, &use) &&
         add_condition(p, IS_EQUAL, use, members);
}

/* The integer symbol that a node is, if the other is a plain number; else NULL. */
static symbol *symbol_against_number(const parser *p, int node, int other) {
  const expr *e = &p->sig->exprs[node], *number = &p->sig->exprs[other];
  if (e->op != EXPR_SYMBOL || e->is_real || number->symbols || number->strides || number->is_real)
    return NULL;
  return &p->sig->symbols[e->left];
}

/* A symbol that is compared with a number gets that as an end of its range, which a run then tries.
 */
static bool add_comparison(parser *p, comparator relation, int left, int right) {
  symbol *lesser = symbol_against_number(p, left, right);
  symbol *greater = symbol_against_number(p, right, left), *s = lesser ? lesser : greater;
  if (!s || relation == IS_UNEQUAL) return add_condition(p, relation, left, right);
  int end = lesser ? right : left, one = NONE;
  if (relation == IS_LESS &&
      !(add_number(p, 1, &one) && add_operator(p, lesser ? EXPR_SUB : EXPR_ADD, end, one, &end)))
    return false;
  return narrow_range(p, &s->values, end, !lesser) &&
         (relation != IS_EQUAL || narrow_range(p, &s->values, end, lesser != NULL));
}

static bool parse_membership(parser *p, int left) {
  range ends = {NONE, NONE};
  int members = NONE;
  if (parser_sees(p, "{"))
    return parse_set(p, &members, NULL) && add_condition(p, IS_EQUAL, left, members);
  return parse_range(p, &ends, true) && add_comparison(p, IS_AT_MOST, ends.low, left) &&
         (ends.high == NONE || add_comparison(p, IS_AT_MOST, left, ends.high));
}

static bool sees_sign(const parser *p) {
  return p->sig->text[p->at] && strchr("=!<>", p->sig->text[p->at]);
}

/* Reads a sign and the expression after it, which `*last` then is. */
static bool parse_other_side(parser *p, int *last, expr_comparison *c) {
  static const struct {
    const char *token;
    comparator relation;
    bool is_swapped;
  } signs[] = {{"==", IS_EQUAL, false},  {"!=", IS_UNEQUAL, false}, {"<=", IS_AT_MOST, false},
               {">=", IS_AT_MOST, true}, {"<", IS_LESS, false},     {">", IS_LESS, true}};
  const int first = *last;
  int n = 0;
  while (n < COUNT_OF(signs) && !parser_accept(p, signs[n].token)) n++;
  if (n == COUNT_OF(signs)) return parser_expected(p, "'==', '!=', '<', '<=', '>' or '>='");
  if (!parse_expr(p, last)) return false;
  const bool swapped = signs[n].is_swapped;
  *c = (expr_comparison){signs[n].relation, swapped ? *last : first, swapped ? first : *last};
  return true;
}

/* Reads the rest of `a < b`, of a chain such as `1 <= K < N`, or of `a < b or c == d`. */
static bool parse_chain(parser *p, int last) {
  condition made = {.count = 1};
  if (!parse_other_side(p, &last, made.any)) return false;
  while (parser_accept(p, "or")) {
    if (made.count == MAX_ALTERNATIVES)
      return PARSE_FAIL(p, p->at, "'or' joins at most %d comparisons", MAX_ALTERNATIVES);
    if (!parse_expr(p, &last) || !parse_other_side(p, &last, &made.any[made.count++])) return false;
  }
  if (made.count > 1) return add_alternatives(p, made);
  while (add_comparison(p, made.any->relation, made.any->left, made.any->right)) {
    if (!sees_sign(p)) return true;
    if (!parse_other_side(p, &last, made.any)) break;
  }
  return false;
}

bool parse_comparison(parser *p) {
  int left = NONE;
  p->in_comparison = true;
  const bool parsed = parse_expr(p, &left) &&
                      (parser_accept(p, "in") ? parse_membership(p, left) : parse_chain(p, left));
  p->in_comparison = false;
  return parsed;
}
