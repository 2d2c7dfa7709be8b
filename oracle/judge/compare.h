/* Compares two sets of results as they stand, with no further call. */
#ifndef ORACLE_JUDGE_COMPARE_H
#define ORACLE_JUDGE_COMPARE_H

#include "oracle/model/target.h"
#include "oracle/model/value_set.h"

enum { FEW_ROUNDINGS = 8 };

/* The roundoff of the case's coarsest floating dtype, or 0 if it has none. */
double case_roundoff(const signature *sig, const test_case *c);

/* NaN equals NaN, and is infinitely far from all else. */
double real_distance(double a, double b);

/* The same for number `i` of two tensors. It is 0 for integers only if they are equal. */
double number_distance(dtype type, const void *a, const void *b, int64_t i);

/* The largest finite size among a tensor's numbers, or 0. */
double largest_size(const case_tensor *t, const void *values);

bool has_own_tolerance(const target *t);

/* A relative tolerance for a test that cannot recheck: it allows what a recheck usually would. */
double usual_tolerance(const target *t, const test_case *c);

/* The size of the element that number `i` belongs to, which for a complex one is that of its larger
 * part. 0 if the number is not finite. */
double element_size(dtype type, const void *values, int64_t i);

/* How far a number may be from an expected element of this size and pass at once: the target's own
 * tolerance, or else a few roundings of that element alone. */
double allowed_distance(const target *t, dtype type, double roundoff, double size);

typedef struct {
  int operand;
  int64_t index; /* row-major, of the first element that differs */
} mismatch;

/* Whether every output number is within its allowed_distance(). `first` may be NULL. */
bool outputs_agree(const target *t, const test_case *c, const value_set *expected,
                   const value_set *actual, mismatch *first);

/* The same, with a few roundings of each tensor's largest element added. That overlooks most of
 * what cancellation does, and small faults too, so it serves to describe a failure and never to
 * pass a case. */
bool outputs_roughly_agree(const target *t, const test_case *c, const value_set *expected,
                           const value_set *actual, mismatch *first);
bool element_roughly_agrees(const target *t, const test_case *c, int index, const void *expected,
                            const void *actual, int64_t element);

/* Whether the outputs have numbers, and all of them are NaN. */
bool outputs_are_all_nan(const signature *sig, const test_case *c, const value_set *results);

#endif
