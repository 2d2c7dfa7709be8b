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

static bool add_node(parser *p, expr node, int *index) {
  signature *sig = p->sig;
  if (sig->expr_count == MAX_EXPRS)
    return PARSE_FAIL(p, p->at, "the expressions have more than %d parts", MAX_EXPRS);
  if (node.op > EXPR_SYMBOL) {
    node.symbols = sig->exprs[node.left].symbols | sig->exprs[node.right].symbols;
    node.is_real = sig->exprs[node.left].is_real || sig->exprs[node.right].is_real;
  }
  sig->exprs[sig->expr_count] = node;
  *index = sig->expr_count++;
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

static bool parse_nested(parser *p, int *node) {
  if (parser_accept(p, "(")) return parse_expr(p, node) && parser_require(p, ")");
  expr negated = {.op = EXPR_SUB};
  return parser_require(p, "-") && add_node(p, (expr){.op = EXPR_NUMBER}, &negated.left) &&
         parse_factor(p, &negated.right) && add_node(p, negated, node);
}

static bool sees_minus(const parser *p) { return parser_sees(p, "-") && !parser_sees(p, "->"); }

static bool parse_factor(parser *p, int *node) {
  if (isdigit((unsigned char)*rest(p))) return parse_number(p, node);
  if (parser_sees(p, "(") || sees_minus(p)) {
    if (++p->depth > 32) return PARSE_FAIL(p, p->at, "expressions nest at most 32 deep");
    const bool parsed = parse_nested(p, node);
    p->depth--;
    return parsed;
  }
  name_token name;
  expr use = {.op = EXPR_SYMBOL};
  if (!parse_name(p, &name, "a name or a number") || !parser_symbol(p, &name, &use.left))
    return false;
  use.symbols = 1U << use.left;
  use.is_real = p->sig->symbols[use.left].kind == SYMBOL_REAL;
  return add_node(p, use, node);
}

static bool parse_product(parser *p, int *node) {
  if (!parse_factor(p, node)) return false;
  while (parser_sees(p, "*") || parser_sees(p, "/")) {
    expr product = {.op = *rest(p) == '*' ? EXPR_MUL : EXPR_DIV, .left = *node};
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

static bool parse_bound(parser *p, int *bound, bool is_low) {
  int node = NONE;
  if (!parse_expr(p, &node)) return false;
  if (*bound != NONE)
    return add_node(p, (expr){.op = is_low ? EXPR_MAX : EXPR_MIN, .left = *bound, .right = node},
                    bound);
  *bound = node;
  return true;
}

bool parse_range(parser *p, range *limits, bool may_be_open) {
  if (!parse_bound(p, &limits->low, true)) return false;
  if (!parser_accept(p, "..")) return parser_expected(p, "'..' and the range's high end");
  if (may_be_open && (parser_sees(p, ",") || !*rest(p))) return true;
  return parse_bound(p, &limits->high, false);
}
