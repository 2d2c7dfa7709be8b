/* Changes a case's layouts or its shapes, and keeps it within its signature. */
#ifndef ORACLE_MODEL_RELAYOUT_H
#define ORACLE_MODEL_RELAYOUT_H

#include "oracle/model/case.h"

/* As case_finish(), for a tensor that has a new layout. The tensors that are tied to it by a
 * clause, or that lie in its place, follow it first. If it fails, those are as they were. */
bool case_follow(const signature *sig, test_case *c, int index);

/* The same, after moving the tensor's layout to the nearest that its clauses allow, less some
 * traits. */
bool case_conform(const signature *sig, test_case *c, int index, traits without);

/* Lays a tensor out again without some traits; `empty` always stays. Makes it plain instead if the
 * result would break the signature, or would not have fewer traits. */
void case_remove_traits(const signature *sig, test_case *c, int index, traits without);

/* Gives the case other dims and scalars, each tensor keeping its manner of layout or, if
 * `keep_strides`, its very strides. If a group has lost a dim, `dropped` is that dim's place in it.
 * False if the result is invalid. */
bool case_rebind(const signature *sig, test_case *c, const binding *bound, int dropped,
                 bool keep_strides);

/* The plain case that has the signature's simplest shapes and its first dtypes. */
void case_make_simplest(const signature *sig, test_case *c);

/* That case, but with each tensor laid out in the manner that it has in `old`, whose signature has
 * the same operands. False if the result is invalid. */
bool case_in_manner_of(const signature *sig, const test_case *old, test_case *c);

/* Raises the case's nth zero extent to the least that is allowed. False if there is none, or the
 * result is invalid. */
bool case_fill_empty_dim(const signature *sig, test_case *c, int nth);

#endif
