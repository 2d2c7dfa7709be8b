/* Settles, by experiment, whether a result that differs from the oracle's is wrong. docs/oracle.md
 * gives the rules in plain words. */
#ifndef ORACLE_JUDGE_RECHECK_RECHECK_H
#define ORACLE_JUDGE_RECHECK_RECHECK_H

#include "oracle/judge/judge.h"

/* Sets `out`, which is ok, to ok, unstable, stray-read or wrong-value. */
void recheck_mismatch(judge *j, int variant, int pass, rigour how, outcome *out);

/* `out` is a refusal of bold values that the plain path took. It becomes unstable if the values are
 * to blame, as when rounding decides whether a matrix is singular. */
void recheck_bold_refusal(judge *j, int variant, int pass, outcome *out);

/* `out` is a wrong-value for the results' shapes, and becomes unstable if those vary by themselves.
 */
void recheck_form(judge *j, int variant, int pass, rigour how, outcome *out);

/* Whether `actual` differs from `expected`, both for these inputs, by more than nudges explain.
 * The two may be j->again and j->again_laid_out. */
bool differs_beyond_nudges(judge *j, int variant, const value_set *inputs,
                           const value_set *expected, const value_set *actual);

#endif
