/* Evaluates a signature's expressions. */
#ifndef ORACLE_SIGNATURE_EXPRESSION_H
#define ORACLE_SIGNATURE_EXPRESSION_H

#include "oracle/signature/signature.h"

/* The values that an expression's names have. */
typedef struct {
  const binding *bound;
  const int64_t *strides; /* for each of signature.strides, in elements; NULL if none is read */

  /* One number may be tried without being stored: a symbol, a group's count, or a stride, which may
   * go by several names. */
  symbol_set tried_symbol;
  stride_set tried_strides;
  int64_t tried;
} scope;

static inline bool reads_tried(const expr *e, const scope *s) {
  return e->symbols & s->tried_symbol || e->strides & s->tried_strides;
}

/* False if it overflows or divides by 0. Division and remainder round down, as in Python. */
bool expr_integer_in(const signature *sig, int node, const scope *s, int64_t *value);

/* NaN if it has no value. Integer parts stay integer, so 3/2 floors here too. */
double expr_real_in(const signature *sig, int node, const scope *s);

static inline bool expr_integer(const signature *sig, int node, const binding *b, int64_t *value) {
  return expr_integer_in(sig, node, &(scope){.bound = b}, value);
}

static inline double expr_real(const signature *sig, int node, const binding *b) {
  return expr_real_in(sig, node, &(scope){.bound = b});
}

#endif
