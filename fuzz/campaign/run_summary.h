/* The result of `fuzz`, as JSON. docs/commands.md lists the keys. */
#ifndef FUZZ_CAMPAIGN_RUN_SUMMARY_H
#define FUZZ_CAMPAIGN_RUN_SUMMARY_H

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/supervisor.h"

/* Its name, signature, variants and place. */
json_t *target_json(const target *t);

/* Adds one target's entry and its findings, explained. `total` is the count of all exhaustive
 * cases. */
void summary_add(json_t *summary, campaign *job, const fuzz_plan *plan, const fuzz_result *result,
                 const findings *f, int64_t total);

/* Names the corpus's cases of the last target whose expected failures now pass. */
void summary_add_fixed(json_t *summary, const campaign *job, json_t *fixed_cases);

/* A copy, with what an unfinished target has found. Nothing is run, so nothing is explained. */
json_t *summary_so_far(const json_t *summary, campaign *job, const findings *f,
                       const tally *counts);

/* After the last target: adds what follows from the facts, warnings and severities. */
void summary_finish(json_t *summary, bool interrupted);

#endif
