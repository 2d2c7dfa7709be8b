/* Parses the declarations of tensors and scalars, on either side of the arrow. */
#include "oracle/signature/parser.h"

#include <string.h>

static bool has_option(const dtype_choice *choice, dtype type) {
  for (int i = 0; i < choice->count; i++)
    if (choice->options[i] == type) return true;
  return false;
}

static bool same_options(const dtype_choice *a, const dtype_choice *b) {
  for (int i = 0; i < a->count; i++)
    if (!has_option(b, a->options[i])) return false;
  return a->count == b->count;
}

static bool add_option(parser *p, dtype_choice *choice, dtype type) {
  if (has_option(choice, type)) return true;
  if (choice->count == COUNT_OF(choice->options))
    return PARSE_FAIL(p, p->at, "a choice has at most %d dtypes", choice->count);
  choice->options[choice->count++] = type;
  return true;
}

static bool parse_dtype(parser *p, dtype_choice *choice) {
  name_token name;
  dtype type;
  int64_t bytes;
  if (parser_accept_call(p, "bytes"))
    return parse_last_argument(p, "an element's size", (int_range){1, MAX_OPAQUE_BYTES}, &bytes) &&
           add_option(p, choice, opaque_dtype(bytes));
  if (!parse_name(p, &name, "a dtype")) return false;
  if (strcmp(name.text, "float") == 0)
    return add_option(p, choice, DTYPE_F32) && add_option(p, choice, DTYPE_F64);
  if (dtype_from_name(name.text, &type)) return add_option(p, choice, type);
  if (strcmp(name.text, "int") == 0 && !parser_sees(p, "["))
    return PARSE_FAIL(p, name.column, "a scalar is declared by its values, such as 1..8 or {1, 3}");
  name_hint hint = {.typed = name.text};
  for (int i = 0; i < DTYPE_COUNT; i++) hint_consider(&hint, DTYPES[i].name);
  hint_consider(&hint, "float");
  hint_consider(&hint, "bytes(N)");
  return PARSE_FAIL(p, name.column, "unknown dtype '%s'; %s", name.text, hint_text(&hint).text);
}

static bool parse_dtypes(parser *p, int *index) {
  dtype_choice choice = {0};
  do {
    if (!parse_dtype(p, &choice)) return false;
  } while (parser_accept(p, "|"));

  signature *sig = p->sig;
  for (*index = 0; *index < sig->choice_count; ++*index)
    if (same_options(&sig->choices[*index], &choice)) return true;
  sig->choices[sig->choice_count++] = choice;
  return true;
}

static bool parse_group(parser *p, int *index) {
  name_token name;
  const int known_before = p->sig->symbol_count;
  if (!parse_name(p, &name, "a name after '*'") || !parser_symbol(p, &name, index)) return false;
  symbol *group = &p->sig->symbols[*index];
  if (group->kind == SYMBOL_GROUP) return true;
  if (*index < known_before)
    return PARSE_FAIL(p, name.column, "'%s' is used both with and without '*'", name.text);
  if (p->sig->group_count == MAX_GROUPS)
    return PARSE_FAIL(p, name.column, "more than %d groups of dims", MAX_GROUPS);
  group->kind = SYMBOL_GROUP;
  group->group = p->sig->group_count++;
  group->sizes = true;
  return true;
}

static bool parse_term(parser *p, const operand *o, term *t) {
  const int column = p->at;
  *t = (term){NONE, NONE, .broadcasts = parser_accept(p, "#")};
  if (parser_sees(p, "..."))
    return PARSE_FAIL(p, column, "for any number of dims, name a group, as in *B");
  const bool is_group = parser_accept(p, "*");
  t->broadcasts |= is_group && parser_accept(p, "#");
  if (is_group ? !parse_group(p, &t->group) : !parse_expr(p, &t->expr)) return false;
  if (t->expr != NONE && p->sig->exprs[t->expr].is_real)
    return PARSE_FAIL(p, column, "a dim must be an integer");
  if (t->broadcasts && is_written(o))
    return PARSE_FAIL(p, column, "'%s' is written, so it cannot broadcast", o->name);
  return !t->broadcasts || bare_symbol(p->sig, t) != NONE ||
         PARSE_FAIL(p, column, "'#' marks a name alone, such as #N or *#B");
}

static bool parse_shape(parser *p, operand *o) {
  if (!parser_require(p, "[")) return false;
  if (parser_accept(p, "]")) return true;
  int fixed_dims = 0;
  do {
    const int column = p->at;
    term t;
    if (!parse_term(p, o, &t)) return false;
    if (t.broadcasts) p->sig->flexible |= operand_bit((int)(o - p->sig->operands));
    fixed_dims += t.expr != NONE;
    if (fixed_dims > MAX_RANK || o->term_count == MAX_TERMS)
      return PARSE_FAIL(p, column, "'%s' has more than %d dims", o->name, MAX_RANK);
    o->terms[o->term_count++] = t;
  } while (parser_accept(p, ","));
  return parser_accept(p, "]") || parser_expected(p, "',' or ']'");
}

static bool parse_tensor(parser *p, const name_token *name, role its_role, bool optional) {
  signature *sig = p->sig;
  if (signature_symbol(sig, name->text) != NONE)
    return PARSE_FAIL(p, name->column, "'%s' is already a dim or a scalar", name->text);
  if (sig->operand_count == MAX_TENSORS)
    return PARSE_FAIL(p, name->column, "more than %d tensors", MAX_TENSORS);
  const int index = sig->operand_count++;
  operand *o = &sig->operands[index];
  *o = (operand){.role = its_role, .values = {NONE, NONE}, .name_hash = hash_name(0, name->text)};
  o->column = name->column;
  o->alike = o->tied = operand_bit(index);
  o->optional = optional;
  if (optional) sig->flexible |= operand_bit(index);
  memcpy(o->name, name->text, MAX_NAME);
  if (!parse_dtypes(p, &o->choice)) return false;
  if (is_read(o)) sig->inputs |= operand_bit(index);
  if (is_written(o)) sig->outputs |= operand_bit(index);
  o->allowed = sig->rules.usual[index];
  if (is_written(o)) o->allowed &= ~(traits)TRAITS_SHARING;
  if (!is_read(o) || !may_be_of_kind(sig, o, KIND_COMPLEX)) o->allowed &= ~(traits)TRAIT_LAZY;
  if (!parse_shape(p, o)) return false;
  if (parser_sees(p, "?"))
    return PARSE_FAIL(p, p->at, "the '?' follows the name, as in '%s?:'", o->name);
  p->tensors[index] = parser_part(p);
  return true;
}

/* Whether ".." comes before the declaration ends, or a shape starts. */
static bool sees_dots(const parser *p) {
  int depth = 0;
  for (const char *at = p->sig->text + p->at; *at && !strchr("[|:", *at); at++) {
    depth += (*at == '(') - (*at == ')');
    if ((*at == ',' && depth <= 0) || strncmp(at, "->", 2) == 0) break;
    if (strncmp(at, "..", 2) == 0) return true;
  }
  return false;
}

static bool sees_function(const parser *p) {
  return parser_sees_call(p, "axis") || parser_sees_call(p, "rank") || parser_sees_call(p, "min") ||
         parser_sees_call(p, "max") || parser_sees_call(p, "abs");
}

/* `bool` without a shape. */
static bool accept_flag(parser *p) {
  const int start = p->at;
  if (!sees_dots(p) && parser_accept(p, "bool") && !parser_sees(p, "[") && !parser_sees(p, "|"))
    return true;
  p->at = start;
  return false;
}

/* `axis(x)`, with no dim named. Gives the tensor, or NONE. */
static int accept_any_axis(parser *p) {
  const int start = p->at;
  name_token name;
  const bool is_whole =
      parser_accept_call(p, "axis") && parse_name(p, &name, "") && parser_accept(p, ")");
  const int index = is_whole ? signature_operand(p->sig, name.text) : NONE;
  if (index == NONE) p->at = start;
  return index;
}

static bool parse_scalar_values(parser *p, symbol *s) {
  range *values = &s->values;
  int one = NONE;
  if (parser_sees(p, "{")) return parse_listed_values(p, (int)(s - p->sig->symbols));
  s->is_bool = accept_flag(p);
  if (s->is_bool) return add_number(p, 0, &values->low) && add_number(p, 1, &values->high);
  const int tensor = accept_any_axis(p);
  const operand *o = &p->sig->operands[tensor == NONE ? 0 : tensor];
  if (tensor != NONE)
    return add_number(p, 0, &values->low) && add_dim_count(p, o, o->term_count, &values->high) &&
           add_number(p, 1, &one) && add_operator(p, EXPR_SUB, values->high, one, &values->high);
  if (sees_dots(p) || !sees_function(p)) return parse_range(p, values, false);
  if (!parse_expr(p, &values->low)) return false;
  values->high = values->low;
  return true;
}

static bool parse_scalar(parser *p, const name_token *name, role its_role) {
  int index;
  if (its_role != ROLE_INPUT)
    return PARSE_FAIL(
        p, name->column,
        "'%s' is written, so it needs a dtype and a shape, such as f32[] for one value",
        name->text);
  if (!parser_symbol(p, name, &index)) return false;
  symbol *s = &p->sig->symbols[index];
  if (s->kind != SYMBOL_DIM) return PARSE_FAIL(p, name->column, "'%s' is declared twice", s->name);
  if (!parse_scalar_values(p, s)) return false;
  p->symbols[index] = parser_part(p);
  const expr *exprs = p->sig->exprs;
  s->column = name->column;
  s->kind =
      exprs[s->values.low].is_real || exprs[s->values.high].is_real ? SYMBOL_REAL : SYMBOL_INT;
  return true;
}

static bool sees_scalar(parser *p) {
  const int start = p->at;
  const char first = p->sig->text[start];
  const bool found = (first && strchr("0123456789(-{", first)) || sees_dots(p) ||
                     sees_function(p) || accept_flag(p);
  p->at = start;
  return found;
}

bool parse_declarations(parser *p, role side) {
  do {
    const int column = p->part = p->at;
    const bool inout = parser_accept(p, "inout");
    if (inout && side == ROLE_OUTPUT) return PARSE_FAIL(p, column, "'inout' belongs left of '->'");
    name_token name;
    if (parser_sees(p, "where")) return parser_expected(p, "an operand's name");
    if (!parse_name(p, &name, "an operand's name")) return false;
    const bool optional = parser_accept(p, "?");
    if (!parser_require(p, ":")) return false;
    if (strcmp(name.text, "all") == 0)
      return PARSE_FAIL(p, name.column, "'all' stands for every tensor, so it cannot name one");
    if (signature_operand(p->sig, name.text) != NONE)
      return PARSE_FAIL(p, name.column, "'%s' is declared twice", name.text);
    const role its_role = inout ? ROLE_INOUT : side;
    const bool is_tensor = !sees_scalar(p);
    if (optional && !is_tensor)
      return PARSE_FAIL(p, name.column, "'%s' is a scalar; only a tensor can be optional",
                        name.text);
    if (is_tensor ? !parse_tensor(p, &name, its_role, optional) : !parse_scalar(p, &name, its_role))
      return false;
  } while (parser_accept(p, ","));
  return true;
}
