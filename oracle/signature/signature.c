/* Parses a signature's declarations, and checks the whole. */
#include "oracle/signature/signature.h"

#include "oracle/signature/binding.h"
#include "oracle/signature/parser.h"

#include <string.h>

#define USUAL_IN_C                                                                                 \
  (TRAIT_PERMUTED | TRAIT_GAPPED | TRAIT_OFFSET | TRAIT_UNIT | TRAIT_REVERSED | TRAIT_HUGE |       \
   TRAIT_EMPTY | TRAITS_SHARING)
#define EXPRESSIBLE_IN_C (TRAITS_ALL & ~(TRAIT_FIELD | TRAIT_LAZY))

int signature_operand(const signature *sig, const char *name) {
  for (int i = 0; i < sig->operand_count; i++) {
    const char *known = sig->operands[i].name;
    if (known[0] == name[0] && strcmp(known, name) == 0) return i;
  }
  return NONE;
}

int signature_symbol(const signature *sig, const char *name) {
  for (int i = 0; i < sig->symbol_count; i++) {
    const char *known = sig->symbols[i].name;
    if (known[0] == name[0] && strcmp(known, name) == 0) return i;
  }
  return NONE;
}

static unsigned choice_bits(const dtype_choice *choice) {
  unsigned bits = 0;
  for (int i = 0; i < choice->count; i++) bits |= 1U << choice->options[i];
  return bits;
}

static bool has_complex(const dtype_choice *choice) {
  return choice_bits(choice) & (1U << DTYPE_C64 | 1U << DTYPE_C128);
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
  operand *o = &sig->operands[sig->operand_count++];
  *o = (operand){.role = its_role, .values = {NONE, NONE}, .name_hash = hash_name(0, name->text)};
  o->column = name->column;
  memcpy(o->name, name->text, MAX_NAME);
  if (!parse_dtypes(p, &o->choice)) return false;
  o->allowed = sig->rules.usual[sig->operand_count - 1];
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

/* A range reaches its ".." before the declaration ends or a shape opens. */
static bool sees_range(const parser *p) {
  const char *text = p->sig->text + p->at;
  if (strchr("0123456789(-", *text)) return *text;
  const char *dots = strstr(text, ".."), *arrow = strstr(text, "->");
  return dots && dots < text + strcspn(text, "[|,:") && (!arrow || dots < arrow);
}

static bool parse_declarations(parser *p, role side) {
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

static uint32_t range_symbols(const signature *sig, range r) {
  return (r.low == NONE ? 0 : sig->exprs[r.low].symbols) |
         (r.high == NONE ? 0 : sig->exprs[r.high].symbols);
}

static uint32_t depends_on(const signature *sig, const symbol *s) {
  return range_symbols(sig, s->values) | range_symbols(sig, s->count);
}

/* Notes how each symbol is used, and rejects the uses that mean nothing. */
static bool check_symbols(parser *p) {
  signature *sig = p->sig;
  uint32_t sizing = 0, constrained = 0;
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
  uint32_t placed = 0;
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
  if (has_clauses) do {
      if (!parse_where_clause(p)) return false;
    } while (parser_accept(p, ","));
  if (p->sig->text[p->at])
    return parser_expected(p, has_clauses   ? "',' or the end"
                              : has_outputs ? "',', 'where' or the end"
                                            : "',', '->' or 'where'");
  for (int i = 0; i < p->sig->operand_count; i++)
    if (is_written(&p->sig->operands[i]) || p->sig->rules.may_write_nothing) return true;
  return PARSE_FAIL(p, end_of_operands, "nothing is written: add '-> OUTPUT' or an 'inout' tensor");
}

/* A clause cannot ask for what the kernel's tensors cannot be. */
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

const conventions *c_conventions(void) {
  static conventions rules;
  for (int i = 0; i < MAX_TENSORS; i++) {
    rules.usual[i] = USUAL_IN_C;
    rules.expressible[i] = EXPRESSIBLE_IN_C;
  }
  return &rules;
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
