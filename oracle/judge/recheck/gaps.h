/* Finds a read outside the elements by what it does to the result, with no sanitizer to help. */
#ifndef ORACLE_JUDGE_RECHECK_GAPS_H
#define ORACLE_JUDGE_RECHECK_GAPS_H

#include "oracle/judge/recheck/inquiry.h"

/* Whether the variant's result, on the case's layouts or on the plain copy, changes with what the
 * gaps hold. If so `out` is raised to a stray read. */
bool result_follows_gaps(const inquiry *q, outcome *out);

#endif
