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

static bool find_subject(parser *p, subject *s, bool symbols_too) {
  int index = NONE;
  s->all = strcmp(s->name.text, "all") == 0;
  if (!s->all && !parser_tensor(p, &s->name, symbols_too, &index)) return false;
  s->tensors = s->all ? p->sig->inputs | p->sig->outputs : operand_bit(index);
  return true;
}

#define EACH_TENSOR(o, p, s)                                                                       \
  for (operand * (o) = (p)->sig->operands; (o) < (p)->sig->operands + (p)->sig->operand_count;     \
       (o)++)                                                                                      \
    if ((s)->tensors >> ((o) - (p)->sig->operands) & 1)

/* For a clause that does not suit some tensor. With `all`, that tensor is passed over. */
static bool pass_over(parser *p, const subject *s, const operand *o, const char *reason) {
  return s->all || PARSE_FAIL(p, s->name.column, "'%s' %s", o->name, reason);
}

static traits trait_named(const char *name) {
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (strcmp(name, TRAIT_NAMES[bit]) == 0) return 1U << bit;
  return 0;
}

static bool unknown_trait(parser *p, const name_token *name, bool after_may_be) {
  name_hint hint = {.typed = name->text};
  for (int bit = 0; bit < TRAIT_COUNT; bit++) hint_consider(&hint, TRAIT_NAMES[bit]);
  if (after_may_be) hint_consider(&hint, "nonfinite");
  if (after_may_be) hint_consider(&hint, "overread(N)");
  return PARSE_FAIL(p, name->column, "unknown trait '%s'; %s", name->text, hint_text(&hint).text);
}

static bool parse_is_not(parser *p, const subject *s) {
  do {
    name_token name;
    if (!parse_name(p, &name, "a trait")) return false;
    const traits trait = trait_named(name.text);
    if (!trait) return unknown_trait(p, &name, false);
    EACH_TENSOR(o, p, s) {
      o->allowed &= ~trait;
      o->never_negative |= trait == TRAIT_REVERSED;
      if (trait == TRAIT_ALIASED) o->may_alias = o->in_place = 0;
    }
    if (trait == TRAIT_ALIASED) p->not_aliased |= s->tensors;
  } while (parser_accept(p, "|"));
  return true;
}

static bool parse_aligned(parser *p, const subject *s) {
  const int column = p->at;
  int64_t bytes;
  if (!parse_last_argument(p, "an alignment", (int_range){1, MAX_ALIGNMENT}, &bytes)) return false;
  if (bytes & (bytes - 1)) return PARSE_FAIL(p, column, "an alignment must be a power of 2");
  EACH_TENSOR(o, p, s) o->alignment = max64(o->alignment, bytes);
  return true;
}

static bool ranks_can_agree(const operand *a, const operand *b) {
  return (has_groups(a) || fixed_rank(a) >= fixed_rank(b)) &&
         (has_groups(b) || fixed_rank(b) >= fixed_rank(a));
}

static bool parse_like(parser *p, const subject *s) {
  name_token name;
  int index;
  if (!parse_name(p, &name, "a tensor's name") || !parser_tensor(p, &name, false, &index))
    return false;
  EACH_TENSOR(o, p, s) {
    if (ranks_can_agree(o, &p->sig->operands[index]))
      o->alike |= operand_bit(index);
    else if (!s->all)
      return PARSE_FAIL(p, name.column,
                        "'%s' and '%s' differ in rank, so they cannot have the same strides",
                        o->name, name.text);
  }
  return true;
}

static bool require_order(parser *p, const subject *s, bool distinct) {
  EACH_TENSOR(o, p, s) {
    const bool has_order =
        !may_be_of_kind(p->sig, o, KIND_COMPLEX) && !may_be_of_kind(p->sig, o, KIND_OPAQUE);
    if (!is_read(o) || !has_order) {
      if (!pass_over(p, s, o,
                     has_order ? "is an output, so it has no values to draw"
                               : "has values that have no order"))
        return false;
      continue;
    }
    *(distinct ? &o->distinct : &o->sorted) = true;
    /* Windows would mix the values of several rows. */
    o->allowed &= ~(traits)TRAIT_OVERLAPPING;
  }
  return true;
}

static bool require_blas(parser *p, const subject *s) {
  EACH_TENSOR(o, p, s) {
    o->blas = has_groups(o) || o->term_count >= 2;
    if (!o->blas && !pass_over(p, s, o, "has fewer than two dims, so it cannot be blas"))
      return false;
  }
  return true;
}

static bool require_dense(parser *p, const subject *s, traits forbidden, unsigned orders) {
  EACH_TENSOR(o, p, s) {
    o->allowed &= ~(NOT_DENSE | forbidden);
    o->orders |= orders;
  }
  return true;
}

static bool parse_is(parser *p, const subject *s) {
  if (parser_accept(p, "not")) return parse_is_not(p, s);
  if (parser_accept(p, "contiguous")) return require_dense(p, s, TRAIT_PERMUTED, 0);
  if (parser_accept(p, "dense")) return require_dense(p, s, 0, 0);
  if (parser_accept(p, "column_major")) return require_dense(p, s, 0, 1U << ORDER_COLUMN_MAJOR);
  if (parser_accept(p, "channels_last")) return require_dense(p, s, 0, 1U << ORDER_CHANNELS_LAST);
  if (parser_accept(p, "blas")) return require_blas(p, s);
  if (parser_accept_call(p, "aligned")) return parse_aligned(p, s);
  if (parser_accept(p, "like")) return parse_like(p, s);
  if (parser_accept(p, "sorted")) return require_order(p, s, false);
  if (parser_accept(p, "distinct")) return require_order(p, s, true);
  if (parser_sees(p, "overread") || parser_sees(p, "nonfinite") || parser_sees(p, "field"))
    return PARSE_FAIL(p, p->at, "write 'may be' here, and not 'is'");
  if (!parser_accept(p, "inner_contiguous"))
    return parser_expected(
        p, "'contiguous', 'dense', 'inner_contiguous', 'column_major', 'channels_last', 'blas', "
           "'aligned(N)', 'like TENSOR', 'sorted', 'distinct' or 'not TRAIT'");
  EACH_TENSOR(o, p, s) o->inner_contiguous = true;
  return true;
}

static void allow_alias(signature *sig, operand_set outputs, operand_set inputs) {
  inputs &= sig->inputs & ~sig->outputs;
  for (int i = 0; inputs && next_operand(outputs & sig->outputs, &i); i++) {
    sig->operands[i].may_alias |= inputs;
    sig->operands[i].in_place &= ~inputs;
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

static bool allow_trait(parser *p, const subject *s, traits trait, int column) {
  signature *sig = p->sig;
  const operand *only = named_tensor(p, s);
  if (!s->all && is_written(only) && trait & TRAITS_SHARING)
    return PARSE_FAIL(p, column, "'%s' is written, so its elements cannot share memory",
                      only->name);
  if (trait == TRAIT_ALIASED) {
    allow_alias(sig, s->tensors, ALL_OPERANDS);
    allow_alias(sig, ALL_OPERANDS, s->tensors);
  }
  if (trait == TRAIT_MISALIGNED && !s->all) p->asks_misaligned |= s->tensors;
  EACH_TENSOR(o, p, s) {
    o->asks_field |= trait == TRAIT_FIELD;
    o->allowed |= trait & ~(traits)(TRAIT_ALIASED | (is_written(o) ? TRAITS_SHARING : 0));
    for (int t = 0; t < o->term_count && trait == TRAIT_EMPTY; t++) {
      const int dim = bare_symbol(sig, &o->terms[t]);
      if (dim != NONE) sig->symbols[dim].from_zero = true;
    }
  }
  return true;
}

/* Either of the two may be named first. */
static bool allow_in_place(parser *p, const subject *s, operand *other, int column) {
  EACH_TENSOR(o, p, s) {
    operand *output = is_written(o) ? o : other;
    const operand *input = is_written(o) ? other : o;
    const char *obstacle = !is_written(output) || is_written(input)
                               ? "only an output can take an input's place"
                           : !ranks_can_agree(o, other)           ? "they differ in rank"
                           : !may_share_a_dtype(p->sig, o, other) ? "they differ in dtype"
                                                                  : NULL;
    if (obstacle && s->all) continue;
    if (obstacle)
      return PARSE_FAIL(p, column, "'%s' cannot be '%s': %s", o->name, other->name, obstacle);
    const operand_set bit = operand_bit((int)(input - p->sig->operands));
    output->in_place |= bit & ~output->may_alias;
    output->may_alias |= bit;
    output->allowed |= TRAIT_ALIASED;
  }
  return true;
}

static bool allow_nonfinite(parser *p, const subject *s) {
  EACH_TENSOR(o, p, s) {
    o->nonfinite = is_read(o) && (may_be_of_kind(p->sig, o, KIND_FLOAT) ||
                                  may_be_of_kind(p->sig, o, KIND_COMPLEX));
    if (!o->nonfinite &&
        !pass_over(p, s, o, "is no floating input, so it cannot be given NaN or infinities"))
      return false;
  }
  return true;
}

static bool parse_permission(parser *p, const subject *s) {
  int64_t bytes;
  if (parser_accept_call(p, "overread")) {
    if (!parse_last_argument(p, "an over-read", (int_range){0, MAX_OVERREAD}, &bytes)) return false;
    EACH_TENSOR(o, p, s) o->overread = max64(o->overread, bytes);
    return true;
  }
  if (parser_accept(p, "nonfinite")) return allow_nonfinite(p, s);
  name_token name;
  if (!parse_name(p, &name, "a trait or an input's name")) return false;
  if (trait_named(name.text)) return allow_trait(p, s, trait_named(name.text), name.column);
  const int other = signature_operand(p->sig, name.text);
  return other == NONE ? unknown_trait(p, &name, true)
                       : allow_in_place(p, s, &p->sig->operands[other], name.column);
}

static bool parse_may_be(parser *p, const subject *s) {
  do {
    if (!parse_permission(p, s)) return false;
  } while (parser_accept(p, "|"));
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
    if (parser_sees(p, "{")) return parse_listed_values(p, index);
    return ranged->kind == SYMBOL_REAL ? parse_range(p, &ranged->values, true)
                                       : parse_integer_range(p, &ranged->values, ranged->name);
  }
  if (!find_subject(p, s, true)) return false;
  const int start = p->at;
  const operand *only = named_tensor(p, s);
  if (!s->all && !is_read(only))
    return PARSE_FAIL(p, s->name.column, "'%s' is an output, so it has no values to draw",
                      only->name);
  if (parser_sees(p, "{"))
    return PARSE_FAIL(p, start, "a tensor's values take a range, and no set");
  EACH_TENSOR(o, p, s) {
    const bool is_opaque = may_be_of_kind(p->sig, o, KIND_OPAQUE);
    if (is_opaque &&
        !pass_over(p, s, o, "is opaque, so it has no range; a shape_inputs hook can make it valid"))
      return false;
    p->at = start; /* each tensor narrows its own range */
    if (!parse_range(p, is_opaque ? &(range){NONE, NONE} : &o->values, false)) return false;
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
  const char *text = p->sig->text;
  if (text[p->at] && strchr("0123456789(-", text[p->at])) return parse_comparison(p);
  subject s;
  if (!parse_name(p, &s.name, "a dim's or a tensor's name")) return false;
  if (text[p->at] && strchr("(+-*/%=!<>", text[p->at])) {
    if (text[p->at] != '(' && signature_operand(p->sig, s.name.text) != NONE)
      return PARSE_FAIL(p, s.name.column,
                        "'%s' is a tensor; give its values a range, as in '%s in 0..9'",
                        s.name.text, s.name.text);
    p->at = s.name.column;
    return parse_comparison(p);
  }
  if (parser_accept(p, "in")) return parse_in(p, &s);
  if (parser_accept(p, "is")) return find_subject(p, &s, false) && parse_is(p, &s);
  if (!parser_accept(p, "may"))
    return parser_expected(p, "'in', 'is', 'may be', 'may alias' or a comparison");
  if (!find_subject(p, &s, false)) return false;
  if (parser_accept(p, "alias")) return parse_may_alias(p, &s);
  return parser_accept(p, "be") ? parse_may_be(p, &s) : parser_expected(p, "'be' or 'alias'");
}
