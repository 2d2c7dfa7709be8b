/* Parses the declarations of tensors and scalars, on either side of the arrow. */
#include "oracle/signature/parser.h"

#include <string.h>

_Static_assert(DTYPE_COUNT <= 32, "choice_bits() needs a bit for each dtype");

static unsigned choice_bits(const dtype_choice *choice) {
  unsigned bits = 0;
  for (int i = 0; i < choice->count; i++) bits |= 1U << choice->options[i];
  return bits;
}

static bool has_complex(const dtype_choice *choice) {
  for (int i = 0; i < choice->count; i++)
    if (DTYPES[choice->options[i]].kind == KIND_COMPLEX) return true;
  return false;
}

static void add_option(dtype_choice *choice, dtype type) {
  if (!(choice_bits(choice) >> type & 1)) choice->options[choice->count++] = type;
}

static bool parse_dtypes(parser *p, int *index) {
  dtype_choice choice = {0};
  do {
    name_token name;
    dtype type;
    if (!parse_name(p, &name, "a dtype")) return false;
    if (strcmp(name.text, "float") == 0) {
      add_option(&choice, DTYPE_F32);
      add_option(&choice, DTYPE_F64);
    } else if (dtype_from_name(name.text, &type)) {
      add_option(&choice, type);
    } else {
      name_hint hint = {.typed = name.text};
      for (int i = 0; i < DTYPE_COUNT; i++) hint_consider(&hint, DTYPES[i].name);
      hint_consider(&hint, "float");
      return PARSE_FAIL(p, name.column, "unknown dtype '%s'; %s", name.text, hint_text(&hint).text);
    }
  } while (parser_accept(p, "|"));

  signature *sig = p->sig;
  for (*index = 0; *index < sig->choice_count; ++*index)
    if (choice_bits(&sig->choices[*index]) == choice_bits(&choice)) return true;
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

static bool parse_shape(parser *p, operand *o) {
  if (!parser_require(p, "[")) return false;
  if (parser_accept(p, "]")) return true;
  int fixed_dims = 0;
  do {
    const int column = p->at;
    term t = {NONE, NONE};
    if (parser_accept(p, "*") ? !parse_group(p, &t.group) : !parse_expr(p, &t.expr)) return false;
    if (t.expr != NONE && p->sig->exprs[t.expr].is_real)
      return PARSE_FAIL(p, column, "a dim must be an integer");
    fixed_dims += t.expr != NONE;
    if (fixed_dims > MAX_RANK || o->term_count == MAX_TERMS)
      return PARSE_FAIL(p, column, "'%s' has more than %d dims", o->name, MAX_RANK);
    o->terms[o->term_count++] = t;
  } while (parser_accept(p, ","));
  return parser_accept(p, "]") || parser_expected(p, "',' or ']'");
}

static bool parse_tensor(parser *p, const name_token *name, role its_role) {
  signature *sig = p->sig;
  if (signature_symbol(sig, name->text) != NONE)
    return PARSE_FAIL(p, name->column, "'%s' is already a dim or a scalar", name->text);
  if (sig->operand_count == MAX_TENSORS)
    return PARSE_FAIL(p, name->column, "more than %d tensors", MAX_TENSORS);
  const int index = sig->operand_count++;
  operand *o = &sig->operands[index];
  *o = (operand){.role = its_role, .values = {NONE, NONE}, .name_hash = hash_name(0, name->text)};
  o->column = name->column;
  memcpy(o->name, name->text, MAX_NAME);
  if (!parse_dtypes(p, &o->choice)) return false;
  if (is_read(o)) sig->inputs |= operand_bit(index);
  if (is_written(o)) sig->outputs |= operand_bit(index);
  o->allowed = sig->rules.usual[index];
  if (is_written(o)) o->allowed &= ~(traits)TRAITS_SHARING;
  if (!is_read(o) || !has_complex(&sig->choices[o->choice])) o->allowed &= ~(traits)TRAIT_LAZY;
  return parse_shape(p, o);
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
  if (!parse_range(p, &s->values, false)) return false;
  const expr *exprs = p->sig->exprs;
  s->column = name->column;
  s->kind =
      exprs[s->values.low].is_real || exprs[s->values.high].is_real ? SYMBOL_REAL : SYMBOL_INT;
  return true;
}

/* Tells a scalar from a tensor: a range reaches its ".." before a shape or the next name starts. */
static bool sees_range(const parser *p) {
  const char *text = p->sig->text + p->at;
  if (strchr("0123456789(-", *text)) return *text;
  const char *dots = strstr(text, ".."), *arrow = strstr(text, "->");
  return dots && dots < text + strcspn(text, "[|,:") && (!arrow || dots < arrow);
}

bool parse_declarations(parser *p, role side) {
  do {
    const int column = p->at;
    const bool inout = parser_accept(p, "inout");
    if (inout && side == ROLE_OUTPUT) return PARSE_FAIL(p, column, "'inout' belongs left of '->'");
    name_token name;
    if (parser_sees(p, "where")) return parser_expected(p, "an operand's name");
    if (!parse_name(p, &name, "an operand's name") || !parser_require(p, ":")) return false;
    if (strcmp(name.text, "all") == 0)
      return PARSE_FAIL(p, name.column, "'all' stands for every tensor, so it cannot name one");
    if (signature_operand(p->sig, name.text) != NONE)
      return PARSE_FAIL(p, name.column, "'%s' is declared twice", name.text);
    const role its_role = inout ? ROLE_INOUT : side;
    if (!(sees_range(p) ? parse_scalar : parse_tensor)(p, &name, its_role)) return false;
  } while (parser_accept(p, ","));
  return true;
}
