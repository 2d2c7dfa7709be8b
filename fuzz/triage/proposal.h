/* The clauses that `survey` can add to a signature. All zeros add none. */
#ifndef FUZZ_TRIAGE_PROPOSAL_H
#define FUZZ_TRIAGE_PROPOSAL_H

#include "fuzz/triage/survey.h"

/* Dims are counted by the terms of the tensor's shape. */
typedef struct {
  dim_order order; /* row-major is said by forbidding `permuted` */
  bool blas;
  bool has_unit; /* `unit_term` has stride 1 */
  bool leading;  /* and the stride of leading_term() is at least that one's extent */
  int unit_term;
  int64_t multiples[MAX_TERMS]; /* of which each stride is one, or 0 */
} stride_rule;

typedef struct {
  traits forbidden;
  stride_rule strides;
  operand_set like;     /* at most one */
  operand_set in_place; /* the inputs that it may still be, though `aliased` is forbidden */
  int64_t alignment, overread;
  bool sorted, distinct;
} tensor_rule;

enum { MOST_LISTED_VALUES = 13, MOST_EXCLUDED_VALUES = 4, MOST_RELATIONS = 8 };

/* For a dim or an integer scalar. */
typedef struct {
  int64_t step, remainder; /* a step of 0 for none */
  bool has_low, has_high;
  int64_t low, high;
  int count;
  int64_t listed[MOST_LISTED_VALUES];
  bool is_guess; /* the listed values pass, but the others were not seen to fail */
  int excluded_count;
  int64_t excluded[MOST_EXCLUDED_VALUES];
} dim_rule;

typedef enum { RELATION_AT_MOST, RELATION_LESS, RELATION_DIVIDES, RELATION_EQUAL } relation_kind;

typedef struct {
  relation_kind kind;
  int left, right; /* symbols */
} dim_relation;

typedef struct {
  tensor_rule tensors[MAX_TENSORS];
  dim_rule dims[MAX_SYMBOLS];
  int relation_count;
  dim_relation relations[MOST_RELATIONS];
} proposal;

static inline bool limits_dim(const dim_rule *r) {
  return r->step || r->has_low || r->has_high || r->count || r->excluded_count;
}

static inline bool is_integer_symbol(const symbol *s) {
  return s->kind == SYMBOL_DIM || s->kind == SYMBOL_INT;
}

/* Whether a clause can name the term's stride, whatever the tensor's rank. */
bool can_name_stride(const operand *o, int term_index);

/* The term that lies next outside the one with stride 1, or NONE. */
int leading_term(const operand *o, int unit_term);

proposal proposal_of(const contract *c, const signature *declared);

/* Whether a `contract` could say all that it does. */
bool is_about_traits_only(const proposal *p, const signature *declared);

/* The clauses, joined by commas, or "" if there are none. */
path proposal_text(const proposal *p, const signature *declared);

/* Parses the declared signature with the clauses after it. False if they cannot be met. */
bool narrow_signature(const signature *declared, const char *clauses, signature *narrowed);

#endif
