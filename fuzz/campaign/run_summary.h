/* The result of `fuzz`, as JSON. docs/commands.md lists the keys. */
#ifndef FUZZ_CAMPAIGN_RUN_SUMMARY_H
#define FUZZ_CAMPAIGN_RUN_SUMMARY_H

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/supervisor.h"

/* Its name, signature, variants and place. */
json_t *target_json(const target *t);

/* In judged.c: skipped_because, unstable_because, judged_by_variant, unjudged_traits and
 * unreached_ends. */
json_t *judged_json(const target *t, const tally *counts);

/* Adds one target's entry, and lends it to the caller. `total` is the count of all exhaustive
 * cases. `fixed_cases` names the corpus's cases whose expected failures now pass. */
json_t *summary_add(json_t *summary, campaign *job, const fuzz_plan *plan,
                    const fuzz_result *result, const findings *f, int64_t total,
                    json_t *fixed_cases);

/* Adds its findings, explained as far as that can be done before `ends_at`. */
void summary_add_findings(json_t *summary, campaign *job, const findings *f, double ends_at);

/* A copy, with what an unfinished target has found. Nothing is run, so nothing is explained. */
json_t *summary_so_far(const json_t *summary, campaign *job, const findings *f,
                       const tally *counts);

#endif
