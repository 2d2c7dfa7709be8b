/* Tests the clauses that compare expressions, and finds the values of one number that meet them. */
#ifndef ORACLE_SIGNATURE_CONDITIONS_H
#define ORACLE_SIGNATURE_CONDITIONS_H

#include "oracle/signature/expression.h"

/* An empty one has low > high, as has one whose ends overflow or divide by zero. */
typedef struct {
  int64_t low, high;
} int_range;

/* To visit a set:  EACH_CONDITION(c, sig, set) ... */
#define EACH_CONDITION(name, sig, set)                                                             \
  for (const condition *(name) = (sig)->conditions;                                                \
       (name) < (sig)->conditions + (sig)->condition_count; (name)++)                              \
    if ((set) >> ((name) - (sig)->conditions) & 1)

static inline condition_set condition_bit(const signature *sig, const condition *c) {
  return (condition_set)1 << (c - sig->conditions);
}

static inline symbol_set condition_symbols(const signature *sig, const condition *c) {
  symbol_set read = 0;
  for (const expr_comparison *one = c->any; one < c->any + c->count; one++)
    read |= sig->exprs[one->left].symbols | sig->exprs[one->right].symbols;
  return read;
}

static inline stride_set condition_strides(const signature *sig, const condition *c) {
  stride_set read = 0;
  for (const expr_comparison *one = c->any; one < c->any + c->count; one++)
    read |= sig->exprs[one->left].strides | sig->exprs[one->right].strides;
  return read;
}

static inline bool is_equation(const condition *c) {
  return c->count == 1 && c->any->relation == IS_EQUAL;
}

/* The first of them that does not hold, or NULL. */
const condition *broken_condition(const signature *sig, condition_set which, const scope *s);

/* The part of `limits` outside which the tried number cannot meet them. Not all of that part need
 * meet them. */
int_range conditions_narrow(const signature *sig, condition_set which, scope s, int_range limits);

/* Moves s->tried up if `direction` is 1, or down if it is -1, to the first value within `limits`
 * that meets them, which may be where it is. False if it finds none. */
bool conditions_seek(const signature *sig, condition_set which, scope *s, int direction,
                     int_range limits);

#endif
