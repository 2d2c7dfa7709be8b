/* Parses a whole signature, and checks that some shapes can meet it. */
#include "oracle/signature/binding.h"
#include "oracle/signature/parser.h"

#include <string.h>

static symbol_set range_symbols(const signature *sig, range r) {
  return (r.low == NONE ? 0 : sig->exprs[r.low].symbols) |
         (r.high == NONE ? 0 : sig->exprs[r.high].symbols);
}

static symbol_set depends_on(const signature *sig, const symbol *s) {
  return range_symbols(sig, s->values) | range_symbols(sig, s->count);
}

/* Notes how each symbol is used, and rejects the uses that mean nothing. */
static bool check_symbols(parser *p) {
  signature *sig = p->sig;
  symbol_set sizing = 0, constrained = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    const operand *o = &sig->operands[i];
    constrained |= range_symbols(sig, o->values);
    for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
      if (t->expr == NONE) continue;
      sizing |= sig->exprs[t->expr].symbols;
      if (bare_symbol(sig, t) == NONE) constrained |= sig->exprs[t->expr].symbols;
    }
  }
  for (int i = 0; i < sig->symbol_count; i++) constrained |= depends_on(sig, &sig->symbols[i]);

  for (int i = 0; i < sig->symbol_count; i++) {
    symbol *s = &sig->symbols[i];
    const bool in_shape = sizing >> i & 1;
    s->sizes |= in_shape;
    s->constrained = constrained >> i & 1;
    if (s->kind == SYMBOL_GROUP && (in_shape || s->constrained))
      return PARSE_FAIL(p, s->column, "'%s' is used both with and without '*'", s->name);
    if (s->kind == SYMBOL_REAL && in_shape)
      return PARSE_FAIL(p, s->column, "'%s' is a real scalar, so it cannot be a dim", s->name);
    if (s->kind == SYMBOL_DIM && !in_shape)
      return PARSE_FAIL(p, s->column, "'%s' is neither a scalar nor a dim of any tensor", s->name);
    for (int e = 0; e < sig->expr_count; e++)
      if (s->kind == SYMBOL_REAL && sig->exprs[e].symbols >> i & 1 && !sig->exprs[e].is_real)
        return PARSE_FAIL(p, s->column, "declare the real scalar '%s' before its use", s->name);
  }
  return true;
}

static bool order_symbols(parser *p) {
  signature *sig = p->sig;
  symbol_set placed = 0;
  for (int n = 0; n < sig->symbol_count; n++) {
    int ready = NONE, waiting = 0;
    for (int i = sig->symbol_count - 1; i >= 0; i--) {
      if (placed >> i & 1) continue;
      waiting = i;
      if (!(depends_on(sig, &sig->symbols[i]) & ~placed)) ready = i;
    }
    if (ready == NONE)
      return PARSE_FAIL(p, sig->symbols[waiting].column,
                        "the range of '%s' rests on ranges that go in a circle",
                        sig->symbols[waiting].name);
    sig->order[n] = ready;
    placed |= 1U << ready;
  }
  return true;
}

static bool parse_all(parser *p) {
  parser_skip_space(p);
  if (!parser_sees(p, "->") && !parse_declarations(p, ROLE_INPUT)) return false;
  const bool has_outputs = parser_accept(p, "->");
  if (has_outputs && !parse_declarations(p, ROLE_OUTPUT)) return false;
  const int end_of_operands = p->at;
  const bool has_clauses = parser_accept(p, "where");
  for (bool more = has_clauses; more; more = parser_accept(p, ","))
    if (!parse_where_clause(p)) return false;
  if (p->sig->text[p->at])
    return parser_expected(p, has_clauses   ? "',' or the end"
                              : has_outputs ? "',', 'where' or the end"
                                            : "',', '->' or 'where'");
  if (p->sig->outputs || p->sig->rules.may_write_nothing) return true;
  return PARSE_FAIL(p, end_of_operands, "nothing is written: add '-> OUTPUT' or an 'inout' tensor");
}

/* Takes away the traits that a clause allows but the target's source cannot express. */
static void keep_to_expressible(signature *sig) {
  for (int i = 0; i < sig->operand_count; i++) {
    operand *o = &sig->operands[i];
    const traits expressible = sig->rules.expressible[i];
    o->allowed &= expressible;
    o->never_negative |= !(expressible & TRAIT_REVERSED);
    if (!(expressible & TRAIT_ALIASED)) o->may_alias = 0;
    if (is_returned(sig, i))
      o->inner_contiguous = false;
    else
      sig->varied[sig->varied_count++] = i;
  }
}

bool signature_parse(signature *sig, const char *text, error *err) {
  return signature_parse_under(sig, text, c_conventions(), err);
}

bool signature_parse_under(signature *sig, const char *text, const conventions *rules, error *err) {
  memset(sig, 0, sizeof *sig);
  sig->rules = *rules;
  if (strlen(text) >= MAX_SIGNATURE)
    return FAIL(err, "a signature has at most %d characters", MAX_SIGNATURE - 1);
  PRINT_TO(sig->text, "%s", text);
  parser p = {.sig = sig, .err = err};
  if (!parse_all(&p) || !check_symbols(&p) || !order_symbols(&p)) return false;
  keep_to_expressible(sig);
  if (sig->varied_count == 0)
    return FAIL(err, "no tensor is passed in, so there is no layout to try");

  binding_goal goal = {.avoid_empty = true};
  if (binding_complete(sig, &goal, &sig->simplest, err)) return true;
  goal.avoid_empty = false;
  return binding_complete(sig, &goal, &sig->simplest, err) ||
         FAIL_AT(err, "the signature cannot be met");
}
