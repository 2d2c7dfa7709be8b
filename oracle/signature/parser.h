/* The signature parser's parts. parse.c calls declarations.c and where.c, and those call parser.c
 * for tokens, names and expressions. */
#ifndef ORACLE_SIGNATURE_PARSER_H
#define ORACLE_SIGNATURE_PARSER_H

#include "oracle/signature/signature.h"

typedef struct {
  signature *sig;
  error *err;
  int at;    /* index into sig->text, always of a token */
  int depth; /* of brackets */
} parser;

typedef struct {
  char text[MAX_NAME];
  int column;
} name_token;

/* Adds the column and a pointer to it to the message. */
void parser_locate(parser *p, int column);
#define PARSE_FAIL(p, column, ...)                                                                 \
  (error_set((p)->err, __VA_ARGS__), parser_locate(p, column), false)

/* Fails, saying what stands at the current place instead of `wanted`. */
bool parser_expected(parser *p, const char *wanted);

void parser_skip_space(parser *p);
bool parser_sees(const parser *p, const char *token);
bool parser_accept(parser *p, const char *token);
bool parser_require(parser *p, const char *token);
bool parse_name(parser *p, name_token *name, const char *wanted);

/* Finds a symbol, or adds it as a dim. */
bool parser_symbol(parser *p, const name_token *name, int *index);

bool parse_expr(parser *p, int *node);

/* Reads `low..high`, or `low..` if `may_be_open`, and narrows `limits` to it. */
bool parse_range(parser *p, range *limits, bool may_be_open);

/* declarations.c: reads the list on one side of the arrow. */
bool parse_declarations(parser *p, role side);

/* where.c */
bool parse_where_clause(parser *p);

#endif
