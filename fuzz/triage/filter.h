/* Recognises, inside the fuzzing process and in two runs, a failure that has been seen before. */
#ifndef FUZZ_TRIAGE_FILTER_H
#define FUZZ_TRIAGE_FILTER_H

#include "fuzz/triage/cause.h"
#include "oracle/judge/judge.h"

typedef struct {
  const cause *items;
  int count;
} cause_list;

/* Whether the case has the traits of a costly cause. */
bool is_bound_to_be_costly(cause_list seen, const signature *sig, const test_case *c, int variant);

/* `c` is loaded in the judge, and `out` is how it failed. True if the causes account for that.
 * Otherwise `c` and `out` become what still fails once the causes' traits are gone. */
bool filter_explains(judge *j, cause_list seen, int variant, rigour how, test_case *c,
                     outcome *out);

#endif
