/* Lays a tensor out again in the manner of an old layout: less some traits, or on another shape.
 * Reduction and shrinking need this, as strides mean nothing once a neighbour has changed. */
#ifndef ORACLE_TENSOR_REBUILD_H
#define ORACLE_TENSOR_REBUILD_H

#include "oracle/tensor/traits.h"

/* `fresh` brings its rank, item and shape, and gets strides and an offset. Its dim d stands for
 * dim origin[d] of `old`. Without `gapped` or `offset`, a huge stride or offset goes as well. */
void layout_rebuild(layout *fresh, const layout *old, const int origin[MAX_RANK], traits without);

/* Makes the elements a field of records of this many bytes, which is more than an element's. */
void layout_spread(layout *l, int64_t record);

#endif
