/* Fuzzes the chosen targets, one after another, and adds each to a summary. */
#ifndef FUZZ_CAMPAIGN_FUZZ_TARGETS_H
#define FUZZ_CAMPAIGN_FUZZ_TARGETS_H

#include "fuzz/campaign/run_store.h"
#include "fuzz/campaign/schedule.h"
#include "fuzz/campaign/supervisor.h"

/* `budget` needs only its limits. `store` gets checkpoints, and may be NULL. */
bool fuzz_targets(campaign *job, const fuzz_plan *plan, schedule budget, run_store *store,
                  json_t *summary, error *err);

#endif
