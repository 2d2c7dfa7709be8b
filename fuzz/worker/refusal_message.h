/* Tells by its message whether an abort is the kernel declining the case. */
#ifndef FUZZ_WORKER_REFUSAL_MESSAGE_H
#define FUZZ_WORKER_REFUSAL_MESSAGE_H

#include "oracle/model/call.h"

/* A target's `refusal`, which is not empty. */
void refusal_use_pattern(const char *pattern);

/* `printed` is what the call wrote to standard error. If it matches, `reason` gets the lines that
 * do, as one. For one thread at a time. */
bool refusal_matches(const char *printed, char reason[MAX_DETAIL]);

#endif
