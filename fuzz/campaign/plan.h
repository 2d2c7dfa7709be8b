/* Turns the settings into a plan: the engine, the seed, the shard and the budget. */
#ifndef FUZZ_CAMPAIGN_PLAN_H
#define FUZZ_CAMPAIGN_PLAN_H

#include "fuzz/campaign/settings.h"
#include "fuzz/campaign/supervisor.h"

extern const char *const ENGINE_NAMES[ENGINE_COUNT];

/* The build that the settings' engine needs. */
bool choose_build(const settings *o, build_kind *build, error *err);

/* For the whole run. The shard is that of the settings, or this task's place in a Slurm job array.
 */
bool make_plan(const settings *o, const program *p, fuzz_plan *plan, error *err);

#endif
