#ifndef TESTS_KERNELS_RANDOM_LAYOUT_H
#define TESTS_KERNELS_RANDOM_LAYOUT_H

#include "host.h"

/* Strides that are often permuted, gapped, reversed or odd on size-1 dims, and now and then reach
 * past 2^32 elements. With `may_overlap` they can also broadcast and overlap. */
dims random_strides(int rank, const int64_t *shape, bool may_overlap);

#endif
