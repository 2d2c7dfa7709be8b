/* How afl-fuzz is started. No setting of the system is needed or changed. */
#ifndef FUZZ_CAMPAIGN_AFL_LAUNCH_H
#define FUZZ_CAMPAIGN_AFL_LAUNCH_H

#include "fuzz/worker/executor.h"

bool afl_is_installed(error *err);

/* Makes afl-fuzz the order's wrapper. It works in a slot's `folder`. */
bool afl_prepare(const char *folder, const signature *sig, uint64_t seed, worker_order *order,
                 error *err);

#endif
