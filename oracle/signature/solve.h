/* Searches for values of a signature's symbols that meet it. */
#ifndef ORACLE_SIGNATURE_SOLVE_H
#define ORACLE_SIGNATURE_SOLVE_H

#include "oracle/signature/binding.h"

typedef struct {
  symbol_set fixed;                 /* symbols that keep the values they have */
  const layout *given[MAX_TENSORS]; /* shapes to be met, or NULL */
  bool avoid_empty;                 /* start at 1 where a range holds both 0 and 1 */
  bool roomy;         /* start at 2, and give groups some dims, where that can be had */
  int64_t most_tries; /* or 0 for as many as take a fraction of a second */
} binding_goal;

/* Gives the other symbols the smallest values that are valid. */
bool binding_complete(const signature *sig, const binding_goal *goal, binding *b, error *err);

/* Moves the symbols that are not `fixed` to valid values near their own, by a short search. Of two
 * that are as near, it prefers the higher if `direction` is 1, and the lower if it is -1. */
bool binding_repair(const signature *sig, symbol_set fixed, int direction, binding *b);

#endif
