#include "oracle/signature/parser.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *rest(const parser *p) { return p->sig->text + p->at; }
static bool in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

void parser_locate(parser *p, int column) {
  error_prefix(p->err, "signature, column %d", column + 1);
  APPEND(p->err->text, "\n    ");
  const int from = column > 70 ? column - 60 : 0;
  const char *text = p->sig->text;
  for (int i = from; text[i] && i < from + 96; i++)
    APPEND(p->err->text, "%c", iscntrl((unsigned char)text[i]) ? ' ' : text[i]);
  APPEND(p->err->text, "\n    %*s^", column - from, "");
}

bool parser_expected(parser *p, const char *wanted) {
  const char *text = rest(p);
  if (!*text) return PARSE_FAIL(p, p->at, "expected %s, but the signature ends", wanted);
  int length = 1;
  while ((in_name(text[0]) && in_name(text[length])) || (text[length] & 0xc0) == 0x80) length++;
  return PARSE_FAIL(p, p->at, "expected %s, not '%.*s'", wanted, length, text);
}

void parser_skip_space(parser *p) {
  while (isspace((unsigned char)*rest(p))) p->at++;
}

static void advance(parser *p, size_t length) {
  p->at += (int)length;
  parser_skip_space(p);
}

bool parser_sees(const parser *p, const char *token) {
  const size_t length = strlen(token);
  if (strncmp(rest(p), token, length) != 0) return false;
  const char *after = rest(p) + length;
  return !in_name(token[0]) || !in_name(after[after[0] == '.']);
}

bool parser_accept(parser *p, const char *token) {
  if (!parser_sees(p, token)) return false;
  advance(p, strlen(token));
  return true;
}

bool parser_require(parser *p, const char *token) {
  phrase quoted;
  PRINT_TO(quoted.text, "'%s'", token);
  return parser_accept(p, token) || parser_expected(p, quoted.text);
}

bool parser_sees_call(const parser *p, const char *name) {
  if (!parser_sees(p, name)) return false;
  const char *after = rest(p) + strlen(name);
  while (isspace((unsigned char)*after)) after++;
  return *after == '(';
}

bool parser_accept_call(parser *p, const char *name) {
  return parser_sees_call(p, name) && parser_accept(p, name) && parser_accept(p, "(");
}

text_span parser_part(const parser *p) {
  int end = p->at;
  while (end > p->part && isspace((unsigned char)p->sig->text[end - 1])) end--;
  return (text_span){p->part, end - p->part};
}

bool parse_name(parser *p, name_token *name, const char *wanted) {
  const char *text = rest(p);
  *name = (name_token){.column = p->at};
  if (!in_name(*text) || isdigit((unsigned char)*text)) return parser_expected(p, wanted);
  size_t length = 0;
  /* A path such as self.weight is one name, but the dots of N..M are a range. */
  while (in_name(text[length]) || (text[length] == '.' && in_name(text[length + 1]))) length++;
  if (length >= MAX_NAME)
    return PARSE_FAIL(p, p->at, "a name has at most %d characters", MAX_NAME - 1);
  memcpy(name->text, text, length);
  advance(p, length);
  return true;
}

bool parser_symbol(parser *p, const name_token *name, int *index) {
  signature *sig = p->sig;
  *index = signature_symbol(sig, name->text);
  if (*index != NONE) return true;
  if (signature_operand(sig, name->text) != NONE)
    return PARSE_FAIL(p, name->column, "'%s' is already a tensor's name", name->text);
  if (sig->symbol_count == MAX_SYMBOLS)
    return PARSE_FAIL(p, name->column, "more than %d dims and scalars", MAX_SYMBOLS);
  *index = sig->symbol_count++;
  symbol *added = &sig->symbols[*index];
  *added = (symbol){
      .values = {NONE, NONE}, .count = {NONE, NONE}, .group = NONE, .column = name->column};
  memcpy(added->name, name->text, MAX_NAME);
  return true;
}

bool parser_tensor(parser *p, const name_token *name, bool hint_at_symbols, int *index) {
  *index = signature_operand(p->sig, name->text);
  if (*index != NONE) return true;
  name_hint hint = {.typed = name->text};
  for (int i = 0; i < p->sig->operand_count; i++) hint_consider(&hint, p->sig->operands[i].name);
  for (int i = 0; hint_at_symbols && i < p->sig->symbol_count; i++)
    hint_consider(&hint, p->sig->symbols[i].name);
  if (!p->end_of_operands)
    return PARSE_FAIL(p, name->column, "'%s' must be declared before this", name->text);
  return PARSE_FAIL(p, name->column, "unknown %s '%s'; %s", hint_at_symbols ? "name" : "tensor",
                    name->text, hint_text(&hint).text);
}

bool add_node(parser *p, expr node, int *index) {
  signature *sig = p->sig;
  if (sig->expr_count == MAX_EXPRS)
    return PARSE_FAIL(p, p->at, "the expressions have more than %d parts", MAX_EXPRS);
  if (!is_leaf(&node)) {
    const expr *left = &sig->exprs[node.left], *right = &sig->exprs[node.right];
    node.symbols = left->symbols | right->symbols;
    node.strides = left->strides | right->strides;
    node.is_real = left->is_real || right->is_real;
  }
  sig->exprs[sig->expr_count] = node;
  *index = sig->expr_count++;
  return true;
}

bool add_number(parser *p, int64_t value, int *index) {
  return add_node(p, (expr){.op = EXPR_NUMBER, .integer = value, .real = (double)value}, index);
}

bool add_symbol(parser *p, int symbol_index, int *index) {
  const bool is_real = p->sig->symbols[symbol_index].kind == SYMBOL_REAL;
  return add_node(
      p, (expr){EXPR_SYMBOL, symbol_index, .is_real = is_real, .symbols = 1U << symbol_index},
      index);
}

bool add_operator(parser *p, expr_op op, int left, int right, int *index) {
  return add_node(p, (expr){.op = op, .left = left, .right = right}, index);
}

static bool add_rank(parser *p, int group, int *index) {
  return add_node(p, (expr){EXPR_RANK, group, .symbols = 1U << group}, index);
}

bool add_dim_count(parser *p, const operand *o, int terms, int *index) {
  int fixed = 0, rank = NONE;
  for (int t = 0; t < terms; t++) fixed += o->terms[t].group == NONE;
  if (!add_number(p, fixed, index)) return false;
  for (const term *t = o->terms; t < o->terms + terms; t++)
    if (t->group != NONE &&
        !(add_rank(p, t->group, &rank) && add_operator(p, EXPR_ADD, *index, rank, index)))
      return false;
  return true;
}

static bool parse_number(parser *p, int *node) {
  const char *text = rest(p);
  char *integer_end, *real_end;
  errno = 0;
  expr number = {.op = EXPR_NUMBER, .integer = strtoll(text, &integer_end, 10)};
  bool too_large = errno == ERANGE;
  number.real = (double)number.integer;
  real_end = integer_end;
  /* The first dot of "1..8" belongs to the range. */
  if ((integer_end[0] == '.' && integer_end[1] != '.') || tolower(integer_end[0]) == 'e') {
    number.real = strtod(text, &real_end);
    too_large = isinf(number.real);
  }
  if (too_large) return PARSE_FAIL(p, p->at, "this number is too large");
  number.is_real = real_end > integer_end;
  advance(p, (size_t)(real_end - text));
  return add_node(p, number, node);
}

static bool parse_factor(parser *p, int *node);

bool parse_last_argument(parser *p, const char *what, int_range limits, int64_t *value) {
  const int column = p->at;
  int node = NONE;
  if (!parse_expr(p, &node)) return false;
  const expr *e = &p->sig->exprs[node];
  if (e->symbols || e->strides || e->is_real || !expr_integer(p->sig, node, NULL, value) ||
      *value < limits.low || *value > limits.high)
    return PARSE_FAIL(p, column, "%s must be a whole number from %d to %d", what, (int)limits.low,
                      (int)limits.high);
  return parser_require(p, ")");
}

static bool parse_extreme(parser *p, expr_op op, int *node) {
  int next = NONE;
  if (!parse_expr(p, node) || !parser_require(p, ",")) return false;
  do {
    if (!parse_expr(p, &next) || !add_operator(p, op, *node, next, node)) return false;
  } while (parser_accept(p, ","));
  return parser_require(p, ")");
}

static bool parse_size(parser *p, int *node) {
  int zero = NONE, negated = NONE;
  return parse_expr(p, node) && parser_require(p, ")") && add_number(p, 0, &zero) &&
         add_operator(p, EXPR_SUB, zero, *node, &negated) &&
         add_operator(p, EXPR_MAX, *node, negated, node);
}

static bool parse_tensor_name(parser *p, const operand **o) {
  name_token name;
  int index;
  if (!parse_name(p, &name, "a tensor's name") || !parser_tensor(p, &name, false, &index))
    return false;
  *o = &p->sig->operands[index];
  return true;
}

/* rank(TENSOR), or rank(GROUP) with or without its '*'. */
static bool parse_rank(parser *p, int *node) {
  parser_accept(p, "*");
  const int start = p->at;
  name_token name;
  if (!parse_name(p, &name, "the name of a tensor or a group")) return false;
  const int group = signature_symbol(p->sig, name.text);
  if (group != NONE && p->sig->symbols[group].kind == SYMBOL_GROUP)
    return add_rank(p, group, node) && parser_require(p, ")");
  const operand *o;
  p->at = start;
  return parse_tensor_name(p, &o) && add_dim_count(p, o, o->term_count, node) &&
         parser_require(p, ")");
}

/* axis(TENSOR, DIM) is the place of a named dim. */
static bool parse_axis(parser *p, int *node) {
  const operand *o;
  name_token dim;
  if (!parse_tensor_name(p, &o) || !parser_require(p, ",") || !parse_name(p, &dim, "a dim's name"))
    return false;
  const int named = signature_symbol(p->sig, dim.text);
  for (int t = 0; t < o->term_count && named != NONE; t++)
    if (bare_symbol(p->sig, &o->terms[t]) == named)
      return add_dim_count(p, o, t, node) && parser_require(p, ")");
  return PARSE_FAIL(p, dim.column, "'%s' has no dim named '%s'", o->name, dim.text);
}

static bool parse_stride(parser *p, int *node) {
  signature *sig = p->sig;
  const int column = p->at;
  if (!p->in_comparison)
    return PARSE_FAIL(p, column, "a stride can stand only in a clause that compares it");
  const operand *o;
  int64_t dim;
  if (!parse_tensor_name(p, &o) || !parser_require(p, ",")) return false;
  const int rank = has_groups(o) ? MAX_RANK : o->term_count;
  if (rank == 0) return PARSE_FAIL(p, column, "'%s' has no dims, so it has no strides", o->name);
  if (!parse_last_argument(p, "the dim", (int_range){-rank, rank - 1}, &dim)) return false;
  const named_stride named = {(int)(o - sig->operands), (int)dim};
  int k = 0;
  while (k < sig->stride_count && memcmp(&sig->strides[k], &named, sizeof named) != 0) k++;
  if (k == MAX_STRIDES) return PARSE_FAIL(p, column, "more than %d strides are named", MAX_STRIDES);
  if (k == sig->stride_count) sig->strides[sig->stride_count++] = named;
  return add_node(p, (expr){EXPR_STRIDE, k, .strides = 1U << k}, node);
}

static bool sees_minus(const parser *p) { return parser_sees(p, "-") && !parser_sees(p, "->"); }

static bool parse_operand(parser *p, int *node) {
  int zero = NONE, index;
  if (isdigit((unsigned char)*rest(p))) return parse_number(p, node);
  if (parser_accept(p, "(")) return parse_expr(p, node) && parser_require(p, ")");
  if (sees_minus(p))
    return parser_accept(p, "-") && add_number(p, 0, &zero) && parse_factor(p, node) &&
           add_operator(p, EXPR_SUB, zero, *node, node);
  if (parser_accept_call(p, "min")) return parse_extreme(p, EXPR_MIN, node);
  if (parser_accept_call(p, "max")) return parse_extreme(p, EXPR_MAX, node);
  if (parser_accept_call(p, "abs")) return parse_size(p, node);
  if (parser_accept_call(p, "rank")) return parse_rank(p, node);
  if (parser_accept_call(p, "axis")) return parse_axis(p, node);
  if (parser_accept_call(p, "stride")) return parse_stride(p, node);
  name_token name;
  if (!parse_name(p, &name, "a name or a number")) return false;
  if (parser_sees(p, "("))
    return PARSE_FAIL(p, name.column,
                      "unknown function '%s'; there are min, max, abs, rank, axis and stride",
                      name.text);
  return parser_symbol(p, &name, &index) && add_symbol(p, index, node);
}

static bool parse_factor(parser *p, int *node) {
  if (++p->depth > 33) return PARSE_FAIL(p, p->at, "expressions nest at most 32 deep");
  const bool parsed = parse_operand(p, node);
  p->depth--;
  return parsed;
}

static bool parse_product(parser *p, int *node) {
  if (!parse_factor(p, node)) return false;
  while (parser_sees(p, "*") || parser_sees(p, "/") || parser_sees(p, "%")) {
    expr product = {.op = *rest(p) == '*'   ? EXPR_MUL
                          : *rest(p) == '/' ? EXPR_DIV
                                            : EXPR_MOD,
                    .left = *node};
    advance(p, 1);
    if (!parse_factor(p, &product.right) || !add_node(p, product, node)) return false;
  }
  return true;
}

bool parse_expr(parser *p, int *node) {
  if (!parse_product(p, node)) return false;
  while (parser_sees(p, "+") || sees_minus(p)) {
    expr sum = {.op = *rest(p) == '+' ? EXPR_ADD : EXPR_SUB, .left = *node};
    advance(p, 1);
    if (!parse_product(p, &sum.right) || !add_node(p, sum, node)) return false;
  }
  return true;
}

bool narrow_range(parser *p, range *limits, int node, bool is_low) {
  int *end = is_low ? &limits->low : &limits->high;
  if (*end != NONE) return add_operator(p, is_low ? EXPR_MAX : EXPR_MIN, *end, node, end);
  *end = node;
  return true;
}

bool parse_range(parser *p, range *limits, bool may_be_open) {
  int node = NONE;
  if (!parse_expr(p, &node) || !narrow_range(p, limits, node, true)) return false;
  if (!parser_accept(p, "..")) return parser_expected(p, "'..' and the range's high end");
  if (may_be_open && (parser_sees(p, ",") || !*rest(p))) return true;
  return parse_expr(p, &node) && narrow_range(p, limits, node, false);
}
