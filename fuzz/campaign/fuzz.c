/* Fuzzes a campaign, and stores its summary in the output folder. */
#include "fuzz/campaign/steps.h"
#include "fuzz/report/groups.h"
#include "fuzz/report/reach.h"
#include "fuzz/report/severity.h"
#include "fuzz/report/warnings.h"

#include <inttypes.h>

static void announce(const campaign *job, const fuzz_plan *plan) {
  const settings *o = job->settings;
  const int count = job->collection.kind ? job->parts.count : job->chosen.count;
  const bool lacks_sanitizers = job->program.kind->is_compiled && job->program.build == BUILD_PLAIN;
  remark(o->log, "fuzzing %d %s%s with engine %s%s, seed %" PRIu64 "\n", count,
         job->collection.kind ? job->program.kind->part_word : "target", count > 1 ? "s" : "",
         ENGINE_NAMES[plan->engine], lacks_sanitizers ? " and no sanitizers" : "", plan->seed);
  if (lacks_sanitizers && *job->program.why_no_sanitizers.text)
    remark(o->log, "no sanitizers and no coverage: %s\n", job->program.why_no_sanitizers.text);
  if (plan->is_split) remark(o->log, "shard %d/%d\n", plan->shard, plan->shard_count);
}

static json_t *empty_summary(const campaign *job, const fuzz_plan *plan) {
  json_t *summary =
      json_pack("{sisssIsbs[]s[]}", "layoutfuzz", 1, "engine", ENGINE_NAMES[plan->engine], "seed",
                (json_int_t)plan->seed, "sanitizers", job->program.build != BUILD_PLAIN, "targets",
                "findings");
  if (job->settings->no_variations) json_object_set_new(summary, "no_variations", json_true());
  if (plan->is_split)
    json_object_update_new(summary, json_pack("{s[ii]sb}", "shard", plan->shard, plan->shard_count,
                                              "seed_drawn", plan->seed_was_drawn));
  return summary;
}

bool campaign_fuzz(campaign *job, json_t **summary, error *err) {
  const settings *o = job->settings;
  const bool is_sweep = job->collection.kind != NULL;
  fuzz_plan plan;
  run_store store;
  *summary = NULL;
  if (!make_plan(o, &job->program, &plan, err) ||
      (!o->no_corpus && !is_sweep && !campaign_load_corpus(job, err)) ||
      !run_store_open(&store, job, err))
    return false;
  announce(job, &plan);
  json_auto_t *result = empty_summary(job, &plan);
  const schedule budget = {.seconds = plan.seconds, .cases = plan.cases};
  bool ran = is_sweep ? sweep(job, &plan, result, err)
                      : fuzz_targets(job, &plan, budget, &store, result, err);
  json_object_set_new(result, "interrupted", json_boolean(o->interrupted));
  note_warnings(result);
  note_reach(result);
  complete_groups(result);
  rank_findings(result);
  if (json_array_size(json_object_get(result, "targets"))) {
    error later;
    ran &= run_store_publish(&store, result, ran ? err : &later);
    *summary = json_incref(result);
  }
  run_store_close(&store);
  return ran;
}
