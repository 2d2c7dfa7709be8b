/* What is unusual about a layout. docs/layouts.md defines each trait. */
#ifndef ORACLE_TENSOR_TRAITS_H
#define ORACLE_TENSOR_TRAITS_H

#include "oracle/tensor/layout.h"
#include "support/text.h"

typedef unsigned traits;

enum {
  TRAIT_PERMUTED = 1 << 0,
  TRAIT_GAPPED = 1 << 1,
  TRAIT_OFFSET = 1 << 2,
  TRAIT_UNIT = 1 << 3,
  TRAIT_REVERSED = 1 << 4,
  TRAIT_BROADCAST = 1 << 5,
  TRAIT_OVERLAPPING = 1 << 6,
  TRAIT_HUGE = 1 << 7,
  TRAIT_EMPTY = 1 << 8,
  TRAIT_MISALIGNED = 1 << 9,
  TRAIT_ALIASED = 1 << 10,
  TRAIT_FIELD = 1 << 11,
  TRAIT_LAZY = 1 << 12,
  TRAIT_READONLY = 1 << 13,
  TRAIT_SWAPPED = 1 << 14,
  TRAIT_COUNT = 15,
  TRAITS_ALL = (1 << TRAIT_COUNT) - 1,
  TRAITS_SHARING = TRAIT_BROADCAST | TRAIT_OVERLAPPING, /* elements at one address */
  /* Those that only a framework's tensor object can have. They are no matter of addresses. */
  TRAITS_OF_FLAGS = TRAIT_LAZY | TRAIT_READONLY | TRAIT_SWAPPED,
  /* Those that a tensor's strides decide, and not its offset or its shape. */
  TRAITS_OF_STRIDES =
      TRAIT_PERMUTED | TRAIT_GAPPED | TRAIT_UNIT | TRAIT_REVERSED | TRAITS_SHARING | TRAIT_FIELD,
};

#define HUGE_ELEMENTS (INT64_C(1) << 31)

extern const char *const TRAIT_NAMES[TRAIT_COUNT]; /* by bit number */

phrase traits_text(traits set, const char *separator);

/* All but `aliased` and TRAITS_OF_FLAGS, which a layout alone does not show. It must fit. */
traits layout_traits(const layout *l);

/* Whether the dims that move through memory do so in that order. */
bool lies_in_order(const layout *l, dim_order named);

/* The stride that each dim of extent 0 or 1 would have if nothing were unusual about it. The other
 * dims' strides are copied. */
void layout_usual_strides(const layout *l, int64_t usual[MAX_RANK]);

/* The same, given the order of all dims, innermost first. */
void layout_strides_in_order(const layout *l, const int *order, int64_t usual[MAX_RANK]);

#endif
