/* One input to a target: scalars, a value seed, and a dtype and layout for each tensor. */
#ifndef ORACLE_MODEL_CASE_H
#define ORACLE_MODEL_CASE_H

#include "oracle/model/value_style.h"
#include "oracle/signature/binding.h"

typedef struct {
  dtype type;
  layout layout;
  traits traits;         /* derived; case_finish() sets it */
  int alias;             /* the input whose storage this output shares, or NONE */
  int64_t storage_bytes; /* 0 for no more than the elements need */
  bool conj, neg;        /* the storage holds the conjugates, or the negatives, of the values */
  bool has_fill;
  unsigned char fill[MAX_ITEM_BYTES]; /* one element, for the gaps */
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

/* Makes every tensor contiguous in the shape that c->bound gives it, with the dtype it has. */
void case_make_plain(const signature *sig, test_case *c);

static inline int64_t tensor_bytes(const case_tensor *t) {
  return layout_count(&t->layout) * t->layout.item;
}

/* A complex element counts as two. */
static inline int64_t tensor_numbers(const case_tensor *t) {
  return layout_count(&t->layout) * DTYPES[t->type].parts;
}

/* The tensor that owns the storage in which tensor `index` lies. */
static inline int storage_holder(const test_case *c, int index) {
  return c->tensors[index].alias == NONE ? index : c->tensors[index].alias;
}

/* Derives the tensor's traits, and tells whether the signature allows it. `err` may be NULL. */
bool case_finish(const signature *sig, test_case *c, int index, error *err);

/* Lays a tensor out again without some traits; `empty` always stays. Makes it contiguous instead if
 * the result would break the signature, or would not have fewer traits. */
void case_remove_traits(const signature *sig, test_case *c, int index, traits without);

/* Gives the case other dims and scalars, each tensor keeping its manner of layout or, if
 * `keep_strides`, its very strides. If a group has lost a dim, `dropped` is that dim's place in it.
 * False if the result is invalid. */
bool case_rebind(const signature *sig, test_case *c, const binding *bound, int dropped,
                 bool keep_strides);

/* Raises the case's nth zero extent to 1. False if there is none, or the result is invalid. */
bool case_fill_empty_dim(const signature *sig, test_case *c, int nth);

/* Of dtypes, shapes, layouts, scalars, the seed and the style. */
uint64_t case_hash(const signature *sig, const test_case *c);

#endif
