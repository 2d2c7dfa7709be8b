/* One input to a target: scalars, a value seed, and a dtype and layout for each tensor. */
#ifndef ORACLE_MODEL_CASE_H
#define ORACLE_MODEL_CASE_H

#include "oracle/model/value_style.h"
#include "oracle/signature/binding.h"
#include "oracle/signature/layout_clauses.h"

typedef struct {
  layout layout;
  dtype type;
  /* Derived; case_finish() sets both. A trait that the signature's clauses leave no way around, as
   * `permuted` for a tensor that is column_major, is `forced` and not among the `traits`. So a
   * tensor without traits has the plainest layout. */
  traits traits, forced;
  int alias;             /* the input whose storage it shares, or NONE */
  int64_t storage_bytes; /* 0 for no more than the elements need */
  bool conj, neg;        /* the storage holds the conjugates, or the negatives, of the values */
  bool readonly;         /* the framework is told that it may not be written */
  bool swapped;          /* the storage holds each number's bytes in the other order */
  bool has_fill;
  unsigned char fill[MAX_ITEM_BYTES]; /* one element, for the gaps */
  int64_t plain_strides[MAX_RANK];    /* of signature.constrained only: its plainest layout's */
  const void *values;                 /* row-major and borrowed; NULL to follow from the seed */
} case_tensor;

typedef struct {
  uint64_t seed;
  value_style style; /* of the values that follow from the seed */
  binding bound;
  case_tensor tensors[MAX_TENSORS]; /* in the signature's order */
} test_case;

enum { MAX_BEFORE = 256 }; /* earlier cases that can be run before one, for a kernel with state */

/* Copies only the tensors in use. */
void case_copy(const signature *sig, test_case *to, const test_case *from);

/* Gives every tensor the plainest layout in the shape that c->bound gives it, with the dtype it
 * has. That is row-major unless a clause rules it out. */
void case_make_plain(const signature *sig, test_case *c);

/* Row-major whatever the clauses say, as a reference and a hook see their tensors. */
void case_make_row_major(const signature *sig, test_case *c);

static inline bool shares_addresses(const case_tensor *t) {
  return (t->traits | t->forced) & TRAITS_SHARING;
}

/* Those of TRAITS_OF_FLAGS that it has. */
static inline traits flags_of(const case_tensor *t) {
  return (t->conj || t->neg ? TRAIT_LAZY : 0) | (t->readonly ? TRAIT_READONLY : 0) |
         (t->swapped ? TRAIT_SWAPPED : 0);
}

/* Gives `to` the flags of `from`, which may be the same tensor, less some. */
static inline void copy_flags(case_tensor *to, const case_tensor *from, traits without) {
  to->conj = from->conj && !(without & TRAIT_LAZY);
  to->neg = from->neg && !(without & TRAIT_LAZY);
  to->readonly = from->readonly && !(without & TRAIT_READONLY);
  to->swapped = from->swapped && !(without & TRAIT_SWAPPED);
}

/* Of all its tensors together. */
static inline traits case_traits(const signature *sig, const test_case *c) {
  traits present = 0;
  for (int i = 0; i < sig->operand_count; i++) present |= c->tensors[i].traits;
  return present;
}

/* The case's layouts, for the functions of layout_clauses.h. */
layout_set case_layouts(const signature *sig, test_case *c);

static inline int64_t tensor_bytes(const case_tensor *t) {
  return layout_count(&t->layout) * t->layout.item;
}

/* A complex element counts as two. */
static inline int64_t tensor_numbers(const case_tensor *t) {
  return layout_count(&t->layout) * DTYPES[t->type].parts;
}

/* The end of the bytes that a kernel may read. */
static inline int64_t readable_end(const operand *o, const layout *l) {
  return layout_end(l) + (layout_count(l) ? o->overread : 0);
}

/* The tensor that owns the storage in which tensor `index` lies. */
static inline int storage_holder(const test_case *c, int index) {
  return c->tensors[index].alias == NONE ? index : c->tensors[index].alias;
}

/* Derives the tensor's traits, and tells whether the signature allows it. `err` may be NULL. */
bool case_finish(const signature *sig, test_case *c, int index, error *err);

/* Of dtypes, shapes, layouts, scalars, the seed and the style. */
uint64_t case_hash(const signature *sig, const test_case *c);

#endif
