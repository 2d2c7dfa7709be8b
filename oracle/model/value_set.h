/* A packed, row-major buffer for each tensor of a case. Buffers only grow, and are used again. */
#ifndef ORACLE_MODEL_VALUE_SET_H
#define ORACLE_MODEL_VALUE_SET_H

#include "oracle/model/case.h"

typedef struct {
  void *of[MAX_TENSORS];
  int64_t capacity[MAX_TENSORS];
} value_set;

/* Makes room in one buffer, whose contents may then be anything, and returns it. */
void *value_set_reserve(value_set *set, int index, int64_t bytes);

void value_set_fit(value_set *set, const signature *sig, const test_case *c);
void value_set_free(value_set *set);

/* Makes room in `to`, copies some tensors' values into it, and returns it. */
value_set *copy_values(const test_case *c, operand_set which, value_set *to, const value_set *from);

/* Those of the tensors whose bits differ between the two. */
operand_set differing_values(const test_case *c, operand_set which, const value_set *a,
                             const value_set *b);

/* Adds the bits of some tensors to a hash. */
uint64_t hash_values(uint64_t hash, const test_case *c, operand_set which, const value_set *set);

/* "[1, 0]" for a row-major index. */
phrase index_text(const layout *l, int64_t index);

/* An element as people read it, with enough digits to tell it from its neighbours. */
phrase element_text(dtype type, const void *values, int64_t index);

#endif
