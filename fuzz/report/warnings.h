/* Why a target's pass says less than it seems to. docs/commands.md lists the warnings. */
#ifndef FUZZ_REPORT_WARNINGS_H
#define FUZZ_REPORT_WARNINGS_H

#include <jansson.h>

/* Sets each target's "warnings" from its other keys alone, so they are right for merged runs too.
 * A warning may quote the code under test. */
void note_warnings(json_t *run);

#endif
