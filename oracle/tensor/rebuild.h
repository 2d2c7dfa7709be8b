/* Lays a tensor out again in the manner of an old layout: less some traits, or on another shape.
 * Reduction and shrinking need this, as strides mean nothing once a neighbour has changed. */
#ifndef ORACLE_TENSOR_REBUILD_H
#define ORACLE_TENSOR_REBUILD_H

#include "oracle/tensor/traits.h"

/* What a signature's clauses demand of the strides. An implementation has this as its first member.
 */
typedef struct stride_limits stride_limits;
struct stride_limits {
  int depth[MAX_RANK]; /* a dim with a smaller number lies further inside; equal ones keep their
                          order */
  /* The allowed stride that is nearest to `wanted`, in elements. It is asked once for each dim that
   * moves, from the innermost outwards. */
  int64_t (*nearest)(stride_limits *self, int dim, int64_t wanted);
};

/* `fresh` brings its rank, item and shape, and gets strides and an offset. Its dim d stands for
 * dim origin[d] of `old`. Without `gapped` or `offset`, a huge stride or offset goes as well.
 * `limits` may be NULL. */
void layout_rebuild(layout *fresh, const layout *old, const int origin[MAX_RANK], traits without,
                    stride_limits *limits);

extern const int SAME_DIMS[MAX_RANK]; /* the `origin` of a layout that keeps its dims */

/* Makes the elements a field of records of this many bytes, which is more than an element's. */
void layout_spread(layout *l, int64_t record);

/* Adds some bytes to the pitch of a dim that moves, and makes room for that in the dims outside it.
 */
void layout_skew_pitch(layout *l, int dim, int64_t bytes);

/* Not where elements overlap: they would then share only some of their bytes, which spoils them. */
bool may_skew_pitch(const layout *l);

#endif
