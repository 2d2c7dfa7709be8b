/* Fuzzes a collection: -j parts at a time, each by a process of its own, so that triage runs side
 * by side too. What a part gave is kept until all are done, and the same command resumes from
 * there. */
#ifndef FUZZ_CAMPAIGN_SWEEP_H
#define FUZZ_CAMPAIGN_SWEEP_H

#include "fuzz/campaign/campaign.h"
#include "fuzz/triage/related_targets.h"

/* Adds the targets, the findings and a "sweep" entry to the summary. */
bool sweep(campaign *w, const fuzz_plan *plan, json_t *summary, error *err);

/* In fuzz.c. `related` may be NULL. Leaves in plan->seconds the time that it took, less any spent
 * on hangs. */
bool fuzz_target(campaign *w, const target *t, fuzz_plan *plan, related_causes *related,
                 json_t *summary, error *err);

#endif
