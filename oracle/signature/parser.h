/* The signature parser's parts. Each file calls only those listed before it:
 *   parser.c         tokens, names and expressions
 *   compare_clauses.c clauses that compare expressions, and sets of values
 *   declarations.c   tensors and scalars
 *   where.c          the other clauses
 *   analyse.c        what follows from all clauses together
 *   parse.c          the whole text, and whether it can be met */
#ifndef ORACLE_SIGNATURE_PARSER_H
#define ORACLE_SIGNATURE_PARSER_H

#include "oracle/signature/conditions.h"

/* A part of the signature's text. */
typedef struct {
  int column, length;
} text_span;

enum { MAX_CLAUSES = 256 };

typedef struct {
  signature *sig;
  error *err;
  int at;                      /* index into sig->text, always of a token */
  int depth;                   /* of brackets */
  int part;                    /* the column at which the present declaration or clause starts */
  bool in_comparison;          /* so an expression may read strides */
  operand_set asks_misaligned; /* by a clause */
  operand_set not_aliased;     /* likewise */

  /* For messages. */
  int end_of_operands, clause_count;
  text_span clauses[MAX_CLAUSES], symbols[MAX_SYMBOLS], tensors[MAX_TENSORS];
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
bool parser_sees_call(const parser *p, const char *name); /* a name is a keyword only before '(' */
bool parser_accept_call(parser *p, const char *name);     /* takes the '(' too */
text_span parser_part(const parser *p);                   /* from p->part to the last token */
bool parse_name(parser *p, name_token *name, const char *wanted);

/* Finds a symbol, or adds it as a dim. */
bool parser_symbol(parser *p, const name_token *name, int *index);

/* Finds a tensor, or fails with a hint. */
bool parser_tensor(parser *p, const name_token *name, bool hint_at_symbols, int *index);

bool parse_expr(parser *p, int *node);

/* Reads an expression without names, and the ')' after it. `what` is for the message. */
bool parse_last_argument(parser *p, const char *what, int_range limits, int64_t *value);

/* These add to the expressions. */
bool add_node(parser *p, expr node, int *index);
bool add_number(parser *p, int64_t value, int *index);
bool add_symbol(parser *p, int symbol_index, int *index);
bool add_operator(parser *p, expr_op op, int left, int right, int *index);
bool add_dim_count(parser *p, const operand *o, int terms, int *index); /* in its first terms */

/* Makes an expression one end of a range, or narrows the range to it. */
bool narrow_range(parser *p, range *limits, int node, bool is_low);

/* Reads `low..high`, or `low..` if `may_be_open`, and narrows `limits` to it. */
bool parse_range(parser *p, range *limits, bool may_be_open);

/* compare_clauses.c */
bool parse_comparison(parser *p);
bool parse_listed_values(parser *p, int symbol_index); /* reads {A, B, ...} */
bool add_condition(parser *p, comparator relation, int left, int right);

/* declarations.c: reads the list on one side of the arrow. */
bool parse_declarations(parser *p, role side);

/* where.c */
bool parse_where_clause(parser *p);

/* analyse.c */
bool analyse_signature(parser *p);

#endif
