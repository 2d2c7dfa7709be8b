/* Tells rounding from error. docs/oracle.md gives the rules and their reasons. */
#ifndef ORACLE_COMPARE_H
#define ORACLE_COMPARE_H

#include "oracle/model/target.h"
#include "oracle/value_set.h"

/* The roundoff of the case's coarsest floating dtype, or 0 if it has none. */
double case_roundoff(const signature *sig, const test_case *c);

typedef struct {
  int operand;
  int64_t index; /* row-major, of the first element that differs */
} mismatch;

/* Whether every output is within a few roundings of the expected one. */
bool outputs_agree(const target *t, const test_case *c, const value_set *expected,
                   const value_set *actual, mismatch *first);

/* Whether one element is, for showing which ones are not. */
bool element_agrees(const target *t, const test_case *c, int index, const void *expected,
                    const void *actual, int64_t element);

/* Moves each floating input by a few roundings and, from round 2 on, by as many as a sum of all of
 * them can pile up. Rounds 2k and 2k+1 go opposite ways, so one upsets any tie that the other
 * keeps. False if there is no floating input. */
bool nudge_inputs(const signature *sig, const test_case *c, const value_set *inputs, int round,
                  value_set *nudged);

/* How far each output number has moved under nudges, as doubles. */
typedef value_set movement;

void movement_clear(movement *m, const signature *sig, const test_case *c);
void movement_add(movement *m, const signature *sig, const test_case *c, const value_set *from,
                  const value_set *to);

typedef enum {
  DIFFERENCE_ROUNDING,
  DIFFERENCE_ILL_CONDITIONED, /* rounding explains it, but it is so large that nothing was checked
                               */
  DIFFERENCE_UNEXPLAINED
} difference;

/* An output may be a small difference of large sums and squares, and keep their error. If `wary`,
 * the movement must show that where it would be large beside the output. */
difference weigh_difference(const target *t, const test_case *c, const value_set *inputs,
                            const value_set *expected, const value_set *actual, const movement *m,
                            bool wary, mismatch *first);

#endif
