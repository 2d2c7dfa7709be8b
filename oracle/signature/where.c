/* Parses one `where` clause. */
#include "oracle/signature/parser.h"

#include <string.h>

#define NOT_DENSE (TRAIT_GAPPED | TRAIT_REVERSED | TRAITS_SHARING | TRAIT_FIELD)

/* The tensors that a clause is about. */
typedef struct {
  name_token name;
  operand_set tensors;
  bool all;
} subject;

static bool unknown_name(parser *p, const name_token *name, bool symbols_too) {
  name_hint hint = {.typed = name->text};
  for (int i = 0; i < p->sig->operand_count; i++) hint_consider(&hint, p->sig->operands[i].name);
  for (int i = 0; symbols_too && i < p->sig->symbol_count; i++)
    hint_consider(&hint, p->sig->symbols[i].name);
  return PARSE_FAIL(p, name->column, "unknown %s '%s'; %s", symbols_too ? "name" : "tensor",
                    name->text, hint_text(&hint).text);
}

static bool find_subject(parser *p, subject *s, bool symbols_too) {
  const int index = signature_operand(p->sig, s->name.text);
  s->all = strcmp(s->name.text, "all") == 0;
  if (!s->all && index == NONE) return unknown_name(p, &s->name, symbols_too);
  s->tensors = s->all ? p->sig->inputs | p->sig->outputs : operand_bit(index);
  return true;
}

static bool parse_traits(parser *p, traits *set) {
  *set = 0;
  do {
    name_token name;
    if (!parse_name(p, &name, "a trait")) return false;
    name_hint hint = {.typed = name.text};
    int bit = 0;
    for (; bit < TRAIT_COUNT && strcmp(name.text, TRAIT_NAMES[bit]) != 0; bit++)
      hint_consider(&hint, TRAIT_NAMES[bit]);
    if (bit == TRAIT_COUNT)
      return PARSE_FAIL(p, name.column, "unknown trait '%s'; %s", name.text, hint_text(&hint).text);
    *set |= 1U << bit;
  } while (parser_accept(p, "|"));
  return true;
}

static bool parse_is(parser *p, const subject *s) {
  traits forbidden = 0;
  bool inner = false, never_negative = false;
  if (parser_accept(p, "not")) {
    if (!parse_traits(p, &forbidden)) return false;
    never_negative = forbidden & TRAIT_REVERSED;
  } else if (parser_accept(p, "contiguous")) {
    forbidden = NOT_DENSE | TRAIT_PERMUTED;
  } else if (parser_accept(p, "dense")) {
    forbidden = NOT_DENSE;
  } else if (!(inner = parser_accept(p, "inner_contiguous"))) {
    return parser_expected(p, "'contiguous', 'dense', 'inner_contiguous' or 'not TRAIT'");
  }
  for (int i = 0; next_operand(s->tensors, &i); i++) {
    p->sig->operands[i].allowed &= ~forbidden;
    p->sig->operands[i].inner_contiguous |= inner;
    p->sig->operands[i].never_negative |= never_negative;
  }
  return true;
}

static void allow_alias(signature *sig, operand_set outputs, operand_set inputs) {
  inputs &= sig->inputs & ~sig->outputs;
  for (int i = 0; inputs && next_operand(outputs & sig->outputs, &i); i++) {
    sig->operands[i].may_alias |= inputs;
    sig->operands[i].allowed |= TRAIT_ALIASED;
  }
}

/* The tensor that is named, unless the subject is `all`. */
static const operand *named_tensor(const parser *p, const subject *s) {
  return &p->sig->operands[__builtin_ctz(s->tensors)];
}

static bool parse_may_alias(parser *p, const subject *output) {
  const operand *written = named_tensor(p, output);
  if (!output->all && !is_written(written))
    return PARSE_FAIL(p, output->name.column, "'%s' is an input; write OUTPUT may alias INPUT",
                      written->name);
  do {
    subject input;
    if (!parse_name(p, &input.name, "an input's name") || !find_subject(p, &input, false))
      return false;
    const operand *read = named_tensor(p, &input);
    if (!input.all && is_written(read))
      return PARSE_FAIL(p, input.name.column, "'%s' is written; only an input can be aliased",
                        read->name);
    allow_alias(p->sig, output->tensors, input.tensors);
  } while (parser_accept(p, "|"));
  return true;
}

static bool parse_may_be(parser *p, const subject *s) {
  signature *sig = p->sig;
  const int column = p->at;
  traits set;
  if (!parse_traits(p, &set)) return false;
  const operand *only = named_tensor(p, s);
  if (!s->all && is_written(only) && set & TRAITS_SHARING)
    return PARSE_FAIL(p, column, "'%s' is written, so its elements cannot share memory",
                      only->name);
  if (set & TRAIT_ALIASED) {
    allow_alias(sig, s->tensors, ALL_OPERANDS);
    allow_alias(sig, ALL_OPERANDS, s->tensors);
  }
  for (int i = 0; next_operand(s->tensors, &i); i++) {
    operand *o = &sig->operands[i];
    o->allowed |= set & ~(traits)(TRAIT_ALIASED | (is_written(o) ? TRAITS_SHARING : 0));
    for (int t = 0; t < o->term_count && set & TRAIT_EMPTY; t++) {
      const int dim = bare_symbol(sig, &o->terms[t]);
      if (dim != NONE) sig->symbols[dim].from_zero = true;
    }
  }
  return true;
}

static bool parse_integer_range(parser *p, range *limits, const char *name) {
  const int column = p->at;
  if (!parse_range(p, limits, true)) return false;
  const expr *exprs = p->sig->exprs;
  if (exprs[limits->low].is_real || (limits->high != NONE && exprs[limits->high].is_real))
    return PARSE_FAIL(p, column, "the range of '%s' must have integer ends", name);
  return true;
}

static bool parse_in(parser *p, subject *s) {
  const int index = signature_symbol(p->sig, s->name.text);
  if (index != NONE) {
    symbol *ranged = &p->sig->symbols[index];
    return ranged->kind == SYMBOL_REAL ? parse_range(p, &ranged->values, true)
                                       : parse_integer_range(p, &ranged->values, ranged->name);
  }
  if (!find_subject(p, s, true)) return false;
  const int start = p->at;
  const operand *only = named_tensor(p, s);
  if (!s->all && !is_read(only))
    return PARSE_FAIL(p, s->name.column, "'%s' is an output, so it has no values to draw",
                      only->name);
  for (int i = 0; next_operand(s->tensors, &i); i++) {
    p->at = start; /* each tensor narrows its own range */
    if (!parse_range(p, &p->sig->operands[i].values, false)) return false;
  }
  return true;
}

static bool parse_group_count(parser *p) {
  name_token name;
  if (!parse_name(p, &name, "a name after '*'")) return false;
  const int index = signature_symbol(p->sig, name.text);
  if (index == NONE || p->sig->symbols[index].kind != SYMBOL_GROUP)
    return PARSE_FAIL(p, name.column, "no tensor has the dims '*%s'", name.text);
  return parser_require(p, "in") &&
         parse_integer_range(p, &p->sig->symbols[index].count, name.text);
}

bool parse_where_clause(parser *p) {
  if (parser_accept(p, "*")) return parse_group_count(p);
  subject s;
  if (!parse_name(p, &s.name, "a dim's or a tensor's name")) return false;
  if (parser_accept(p, "in")) return parse_in(p, &s);
  if (parser_accept(p, "is")) return find_subject(p, &s, false) && parse_is(p, &s);
  if (!parser_accept(p, "may")) return parser_expected(p, "'in', 'is', 'may be' or 'may alias'");
  if (!find_subject(p, &s, false)) return false;
  if (parser_accept(p, "alias")) return parse_may_alias(p, &s);
  return parser_accept(p, "be") ? parse_may_be(p, &s) : parser_expected(p, "'be' or 'alias'");
}
