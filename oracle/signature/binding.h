/* Gives a signature's symbols values: ranges, shapes, validity, and a search for the simplest. */
#ifndef ORACLE_SIGNATURE_BINDING_H
#define ORACLE_SIGNATURE_BINDING_H

#include "oracle/signature/signature.h"

/* An empty one has low > high, as has one whose ends overflow or divide by zero. */
typedef struct {
  int64_t low, high;
} int_range;

typedef struct {
  wide_int low, high;
} wide_range;

typedef struct {
  double low, high;
} real_range;

bool expr_integer(const signature *sig, int node, const binding *b, int64_t *value);

/* Each needs only the symbols before this one in signature.order to be bound. */
int_range symbol_range(const signature *sig, const symbol *s, const binding *b);
int_range group_count_range(const signature *sig, const symbol *s, const binding *b);
real_range real_range_of(const signature *sig, range r, const binding *b);

/* The values that an operand of an exact dtype may hold. */
wide_range integer_values(const signature *sig, const operand *o, dtype type, const binding *b);

/* The same for a floating dtype. Both ends are numbers of that dtype. */
real_range real_values(const signature *sig, const operand *o, dtype type, const binding *b);

/* Sets the rank and the shape. False if the rank is too high or an expression has no value. */
bool operand_shape(const signature *sig, const operand *o, const binding *b, layout *l);

/* Whether every range holds and every tensor has a possible shape. `err` may be NULL.
 * A case that is `drawn`, and not typed, is empty only through a dim that is 0 itself. So the
 * extent `N-1` is at least 1 there, as `N` is. */
bool binding_check(const signature *sig, const binding *b, bool drawn, error *err);

typedef struct {
  symbol_set fixed;                 /* symbols that keep the values they have */
  const layout *given[MAX_TENSORS]; /* shapes to be met, or NULL */
  bool avoid_empty;                 /* start at 1 where a range holds both 0 and 1 */
} binding_goal;

/* Gives the other symbols the smallest values that are valid. */
bool binding_complete(const signature *sig, const binding_goal *goal, binding *b, error *err);

#endif
