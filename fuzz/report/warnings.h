/* Warns where a target passed on too little evidence, and fails such a run under --strict.
 * docs/commands.md lists the warnings. */
#ifndef FUZZ_REPORT_WARNINGS_H
#define FUZZ_REPORT_WARNINGS_H

#include "support/json.h"

/* Sets each target's "warnings" from its other keys alone, so they are right for merged runs too.
 * A warning may quote the code under test. */
void note_warnings(json_t *run);

/* The exit status under --strict, for a run or for merged runs: 1 for a new finding; else 2, with
 * the cause in `err`, for any warning; else 0. */
int strict_status(const json_t *run, error *err);

/* Whether the reason of a skipped case is that an emulator cannot run it. */
bool is_unsupported(const char *reason);

#endif
