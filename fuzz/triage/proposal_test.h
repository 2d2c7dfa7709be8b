/* Tests proposals on one variant, each with a few cases. A test ends at its first failure, so a
 * wrong proposal costs little. Here a case that the kernel skips is a failure too. */
#ifndef FUZZ_TRIAGE_PROPOSAL_TEST_H
#define FUZZ_TRIAGE_PROPOSAL_TEST_H

#include "fuzz/triage/proposal.h"

#include <signal.h>

typedef enum {
  TEST_PASSED,
  TEST_DECLINED, /* the kernel refused, skipped or aborted */
  TEST_FAILED,   /* in another way */
  TEST_NOT_RUN   /* nothing was judged, or the budget is spent */
} test_result;

typedef struct {
  executor *executor;
  target *target; /* its signature is that of the last proposal */
  const signature *declared;
  int variant;
  rng random;
  int64_t cases_a_test;

  int64_t cases_left;
  double deadline;
  const volatile sig_atomic_t *interrupted;
  int hangs;
  bool ran_out; /* some case was not run for want of budget */

  /* Cases that failed under some proposal. Each later one that allows them runs them first. */
  test_case *examples;
  int example_count;

  struct past_test {
    uint64_t clauses; /* their hash */
    test_result result;
    int example_count; /* at that time */
  } * past;
  int past_count;
} proposal_tester;

void tester_free(proposal_tester *t);

void tester_add_example(proposal_tester *t, const test_case *c);

/* Gives the target the proposal's signature. If that cannot be met, it keeps the declared one. */
bool tester_narrow(proposal_tester *t, const proposal *p);

/* Half of the cases vary the layout of the tensor `focus`, unless that is NONE. */
test_result test_proposal(proposal_tester *t, const proposal *p, int focus);

/* Runs the examples and a handful of new cases. */
test_result test_briefly(proposal_tester *t, const proposal *p);

/* Runs so many new cases under the target's present signature. */
test_result test_drawn_cases(proposal_tester *t, int64_t count, int focus);

/* Whether `wide` allows nearly all cases of `narrow`, odd strides on dims of size 1 apart. It calls
 * no kernel. */
bool proposal_covers(proposal_tester *t, const proposal *wide, const proposal *narrow);

/* Runs one shape on its plainest layouts, under the target's present signature. */
test_result test_shape(proposal_tester *t, const binding *b);

#endif
