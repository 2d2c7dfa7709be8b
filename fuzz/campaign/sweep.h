/* Fuzzes a collection: -j parts at a time, each by a process of its own, so that triage runs side
 * by side too. What a part gave is kept until all are done, and the same command resumes from
 * there. */
#ifndef FUZZ_CAMPAIGN_SWEEP_H
#define FUZZ_CAMPAIGN_SWEEP_H

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/supervisor.h"

/* Adds the targets, the findings and a "sweep" entry to the summary. */
bool sweep(campaign *job, const fuzz_plan *plan, json_t *summary, error *err);

#endif
