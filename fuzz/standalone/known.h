/* Tells a standalone binary's new failures from known ones. As under `layoutfuzz fuzz`, a serving
 * worker confirms and reduces them; here the worker is this same binary, started again. */
#ifndef FUZZ_STANDALONE_KNOWN_H
#define FUZZ_STANDALONE_KNOWN_H

#include "fuzz/triage/filter.h"
#include "fuzz/triage/findings.h"

enum { HANG_SECONDS = 10 };

/* Runs the embedded cases of the registered target with this index. */
bool known_learn(int target_index, error *err);

cause_list known_causes(void);

typedef enum { FAILURE_KNOWN, FAILURE_UNCONFIRMED, FAILURE_NEW } failure_standing;

/* Looks into a failure that the known causes did not account for. A new finding is printed. */
failure_standing known_investigate(const sighting *s);

#endif
