/* The steps of a fuzzing run, in the order in which they happen. Each is in the file named. */
#ifndef FUZZ_CAMPAIGN_STEPS_H
#define FUZZ_CAMPAIGN_STEPS_H

#include "fuzz/campaign/run_store.h"
#include "fuzz/campaign/schedule.h"
#include "fuzz/campaign/supervisor.h"

extern const char *const ENGINE_NAMES[ENGINE_COUNT];

/* plan.c: the build that the settings' engine needs. */
bool choose_build(const settings *o, build_kind *build, error *err);

/* collection.c: the job's parts become all parts, or those that the globs name, or those of the
 * cases to be loaded. */
bool choose_parts(campaign *job, bool takes_all, error *err);
bool is_excluded(const settings *o, const char *part);

/* collection.c: sets a key of `parts` for the part of a case file, or of each case in a folder. */
void note_parts_of_cases(const char *name, json_t *parts);

/* plan.c: the plan of the whole run. The shard is that of the settings, or this task's place in a
 * Slurm job array. */
bool make_plan(const settings *o, const program *p, fuzz_plan *plan, error *err);

/* sweep.c, for a collection: calls fuzz_targets() for each part, and adds the targets, the findings
 * and a "sweep" entry to the summary. */
bool sweep(campaign *job, const fuzz_plan *plan, json_t *summary, error *err);

/* fuzz_targets.c: calls supervise() for each target. `budget` needs only its limits. `store` gets
 * checkpoints, and may be NULL. */
bool fuzz_targets(campaign *job, const fuzz_plan *plan, schedule budget, run_store *store,
                  json_t *summary, error *err);

#endif
