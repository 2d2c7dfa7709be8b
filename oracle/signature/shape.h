/* A tensor's shape under a binding.
 *
 * The "full shape" is what its terms say. A dim that is marked with '#' may be 1 instead, and a
 * leading group with '#' may lack its first dims, as in NumPy's broadcasting. An absent tensor has
 * the shape (0), so that code which visits elements needs no test for it. */
#ifndef ORACLE_SIGNATURE_SHAPE_H
#define ORACLE_SIGNATURE_SHAPE_H

#include "oracle/signature/signature.h"

/* Sets the rank and the shape. False if the rank is too high or an expression has no value. */
bool operand_shape(const signature *sig, const operand *o, const binding *b, layout *l);

/* The leading dims of its full shape that a tensor lacks. */
int missing_dims(const signature *sig, const operand *o, const binding *b);

/* The bit of binding.ones for a term with '#'. `dim` counts within a group. */
uint64_t broadcast_bit(const signature *sig, const operand *o, const term *t, int dim);

/* Sets how tensor `index` falls short of its full shape so that, if it can, it has the given one.
 */
void fit_broadcast(const signature *sig, int index, const layout *given, binding *b);

/* Where several inputs broadcast against each other, one must have each dim in full, or nothing
 * would tell its extent. Gives the symbol for which none does, or NONE. If `mended` is given, the
 * dims are restored there, in the input that `choice` picks. */
int unseen_dim(const signature *sig, const binding *b, binding *mended, unsigned choice);

/* Takes one dim out of a group. */
void drop_group_dim(const signature *sig, binding *b, int group, int dim);

#endif
