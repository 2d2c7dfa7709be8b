/* Questions a result that differs from the oracle's, by experiment. For judge.c. */
#ifndef ORACLE_DOUBT_H
#define ORACLE_DOUBT_H

#include "oracle/judge.h"

/* The oracle's gaps hold another filler than the variant's, or the two could stray alike. */
conditions oracle_conditions(int pass);

/* Sets `out` to ok, unstable, stray-read or wrong-value. */
void doubt_mismatch(judge *j, int variant, int pass, rigour how, mismatch first, outcome *out);

/* `out` is a wrong-value for the results' shapes, and becomes unstable if those vary by themselves.
 */
void doubt_form(judge *j, int variant, int pass, rigour how, outcome *out);

#endif
