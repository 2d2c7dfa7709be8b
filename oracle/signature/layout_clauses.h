/* The clauses on layouts that are more than a list of traits: an order of dims, `blas`, `aligned`,
 * `like`, and conditions on strides. This tests them, and builds layouts that meet them.
 *
 * A clause may tie the strides of several tensors, so each function gets the layouts of all. */
#ifndef ORACLE_SIGNATURE_LAYOUT_CLAUSES_H
#define ORACLE_SIGNATURE_LAYOUT_CLAUSES_H

#include "oracle/signature/conditions.h"

typedef struct {
  const signature *sig;
  const binding *bound;
  layout *of[MAX_TENSORS]; /* borrowed */
} layout_set;

/* Whether a tensor meets those of its clauses that are about the tensors `among`. `err` may be
 * NULL. */
bool layout_meets_clauses(const layout_set *all, int index, operand_set among, error *err);

/* Whether its clauses may rule out row-major strides. */
static inline bool has_stride_clauses(const operand *o) {
  return o->orders || o->blas || o->conditions || o->alike & (o->alike - 1);
}

/* The steps in which a tensor's offset can go, in bytes, if it stays on whole elements. */
int64_t offset_step(const operand *o, int64_t item);

/* Moves a layout up to the next place that its alignment allows. */
void layout_align(const operand *o, layout *l);

/* Lays a tensor out again, as near to its layout as the clauses allow and less some traits. The
 * other `members` get the same strides. Conditions on further tensors count only if those are
 * `settled`. The result may still break a clause. */
void layouts_conform(const layout_set *all, int index, operand_set members, operand_set settled,
                     traits without);

/* Each of the members keeps the place of its lowest element, as far as its alignment lets it. */
void layouts_share_strides(const layout_set *all, const layout *from, operand_set members);

/* Gives a tensor's strides to the other `members`, and conforms each further tensor whose clauses
 * that breaks. */
void layouts_follow(const layout_set *all, int index, operand_set members);

/* The usual strides of its dims of size 1 are those that layouts_conform() gives without `unit`. */
void set_usual_unit_strides(const layout_set *all, int index);
bool has_usual_unit_strides(const layout_set *all, int index);

/* The first stride from `from` on, in `direction`, that the conditions on that dim alone allow. */
bool seek_stride(const layout_set *all, int index, int dim, int direction, int64_t *from);

#endif
