/* Settles, by experiment, whether a failure is the kernel's fault. Each function works on the
 * verdict that the judge is giving. docs/oracle.md gives the rules in plain words. */
#ifndef ORACLE_JUDGE_RECHECK_RECHECK_H
#define ORACLE_JUDGE_RECHECK_RECHECK_H

#include "oracle/judge/steps.h"

/* Some results differ. Sets `out`, which is ok, to ok, unstable, stray-read or wrong-value. */
void recheck_mismatch(judge *j, outcome *out);

/* `out` is a refusal of bold values that the plain path took. It becomes unstable if the values are
 * to blame, as when rounding decides whether a matrix is singular. */
void recheck_bold_refusal(judge *j, outcome *out);

/* `out` says that the results have the wrong shapes. It becomes unstable if those vary by chance.
 */
void recheck_form(judge *j, outcome *out);

/* The case's layouts repeat some of an example's values. If `out` is a failure that those values
 * bring about on other layouts too, it becomes unstable. */
void recheck_repeated_values(judge *j, outcome *out);

#endif
