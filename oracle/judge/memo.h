/* What a judge keeps for the next case, in case that differs from the last in its layouts only: the
 * input values, and the oracle's results on them. Such a case then costs one call of the variant.
 * Only what went without any failure is kept, and a recheck makes calls of its own. */
#ifndef ORACLE_JUDGE_MEMO_H
#define ORACLE_JUDGE_MEMO_H

#include "oracle/model/target.h"
#include "oracle/model/value_set.h"

typedef struct {
  bool is_on;
  bool is_valid;
  test_case of;     /* its layouts mean nothing */
  value_set inputs; /* as the hook left them, before any elements share an address */
  bool has_inputs;  /* the judge's inputs are those now */
  int in_expected;  /* the oracle whose results the judge's `expected` holds now, or NONE */
  struct {
    bool has_results, takes_bold_values;
    int pass;
    value_set results;
  } oracles[MAX_VARIANTS]; /* by variant; a reference's results are the first's */
} memo;

/* Whether the case has the shapes, dtypes and values that are kept. */
bool memo_is_of(const memo *m, const signature *sig, const test_case *c);

/* Forgets all. If `inputs` is not NULL, it then keeps them, unless the case is too large or lists
 * values of its own. */
void memo_restart(memo *m, const signature *sig, const test_case *c, const value_set *inputs);

void memo_free(memo *m);

#endif
