/* Fuzzes the chosen targets, one after another, and adds each to a summary. */
#include "fuzz/campaign/steps.h"

#include "fuzz/campaign/run_summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_SEED_ELEMENTS = 1 << 14 };

typedef struct {
  campaign *job;
  const fuzz_plan *plan;
  run_store *store;
  json_t *summary;
  int announced;   /* of the present target's witnesses */
  double shown_at; /* the second of its turn at which its counts were last shown */
} fuzzing;

static void print_counts(FILE *log, const findings *f, const tally *so_far, double seconds) {
  int known = 0, fresh = 0;
  for (const finding_entry *e = f->entries; e < f->entries + f->entry_count; e++)
    if (e->found_after) ++*(e->known ? &known : &fresh);
  remark(log, "%s%s: %" PRIu64 " cases, %.0f/s, failing layouts: %d new, %d known", line_start(log),
         f->target->name, so_far->cases, (double)so_far->cases / fmax(seconds, 1e-3), fresh, known);
}

/* Saves a checkpoint, so that a killed run loses no finding. An error is ignored here, as the
 * checkpoint at the end of the target reports it. */
static void save_so_far(const fuzzing *run, const findings *f, const tally *so_far) {
  error later;
  json_auto_t *summary = summary_so_far(run->summary, run->job, f, so_far);
  run_store_checkpoint(run->store, summary, &later);
  run->store->findings_saved = SIZE_MAX; /* they are yet to be explained */
}

/* Names each new witness at once. The counts are updated in place on a terminal, and printed every
 * ten seconds elsewhere. */
static void show_progress(void *context, const findings *f, const tally *so_far, double seconds) {
  fuzzing *run = context;
  FILE *log = run->job->settings->log;
  const target *t = f->target;
  if (run->store && run->announced < f->entry_count) save_so_far(run, f, so_far);
  for (; run->announced < f->entry_count; run->announced++) {
    const finding_entry *e = &f->entries[run->announced];
    if (e->known || e->superseded) continue;
    remark(log, "%s%s, variant %s: %s with %s\n", line_start(log), t->name,
           t->variants[e->witness.cause.variant].name, VERDICT_NAMES[e->witness.outcome.verdict],
           cause_text(&t->sig, &e->witness.cause).text);
  }
  const bool is_terminal = *line_start(log);
  if (seconds - run->shown_at < (is_terminal ? 0.1 : 10)) return;
  run->shown_at = seconds;
  print_counts(log, f, so_far, seconds);
  if (!is_terminal) remark(log, "\n");
}

/* This shard's cases, or -1 if they are too many to count. */
static int64_t plan_exhaustive(const settings *o, const signature *sig, fuzz_plan *plan) {
  plan->bounds =
      choose_bounds(sig, (bounds){(int)o->max_rank, o->max_extent, o->max_stride, o->max_offset});
  const int64_t all = enumerate_cases(sig, plan->bounds, 20000000, NULL, NULL);
  return all < 0 ? all : (all + plan->shard_count - 1 - plan->shard) / plan->shard_count;
}

/* An engine spends its time on mutants of its seeds, so slow cases are left out. */
static void add_seed(seeding *seeds, const case_file *file) {
  const signature *sig = &file->target->sig;
  for (int i = 0; i < sig->operand_count; i++)
    if (layout_count(&file->c.tensors[i].layout) > MOST_SEED_ELEMENTS) return;
  for (int v = 0; v < file->target->variant_count; v++)
    if (file->expect[v] == VERDICT_HANG) return;
  seeds->cases =
      must(realloc(seeds->cases, (size_t)(seeds->case_count + 1) * sizeof *seeds->cases));
  encode_case(sig, &file->c, &seeds->cases[seeds->case_count++]);
}

static bool learn_case(findings *f, const named_case *c, fuzz_plan *plan, json_t *fixed_cases,
                       error *err) {
  const int fixed_before = f->fixed;
  if (!findings_learn(f, &c->file, c->name, err)) return false;
  if (f->fixed > fixed_before) json_array_append_new(fixed_cases, text_to_json(c->name));
  if (is_guided(plan->engine)) add_seed(&plan->seeds, &c->file);
  return true;
}

static bool take_turn(void *context, const turn *next, double *seconds_used, error *err) {
  const double began = seconds_now();
  fuzzing *run = context;
  campaign *job = run->job;
  const target *t = next->target;
  run->shown_at = run->announced = 0;
  fuzz_plan plan = *run->plan;
  plan.cases = next->cases;
  plan.on_progress = show_progress;
  plan.context = run;
  findings *f = findings_new(&job->executor, t, job->settings->out);
  json_auto_t *fixed_cases = json_array();
  bool ran = true;
  for (int i = 0; ran && !*plan.interrupted && i < job->cases.count; i++)
    if (job->cases.items[i].file.target == t)
      ran = learn_case(f, &job->cases.items[i], &plan, fixed_cases, err);
  int64_t total =
      plan.engine == ENGINE_EXHAUSTIVE ? plan_exhaustive(job->settings, &t->sig, &plan) : 0;
  plan.seconds = fmax(next->seconds - (seconds_now() - began), next->seconds / 2);
  fuzz_result result = {0};
  related_causes_apply(next->related, f);
  ran = ran && supervise(&plan, f, &result, err);
  related_causes_record(next->related, f);
  if (total < 0 && result.ran_out && plan.cases > result.tally.cases)
    total = (int64_t)result.tally.cases;
  if (ran) {
    print_counts(job->settings->log, f, &result.tally, result.seconds);
    remark(job->settings->log, "\n");
    summary_add(run->summary, job, &plan, &result, f, total, fixed_cases);
  }
  free(plan.seeds.cases);
  findings_free(f);
  *seconds_used = seconds_now() - began - result.hang_seconds;
  return ran && (!run->store || run_store_checkpoint(run->store, run->summary, err));
}

bool fuzz_targets(campaign *job, const fuzz_plan *plan, schedule budget, run_store *store,
                  json_t *summary, error *err) {
  budget.targets = &job->chosen;
  budget.known = &job->cases;
  budget.interrupted = plan->interrupted;
  budget.take_turn = take_turn;
  budget.context = &(fuzzing){job, plan, store, .summary = summary};
  AUTO_LIST not_reached = {0};
  const bool ran = schedule_run(&budget, &not_reached, err);
  if (not_reached.count) json_object_set_new(summary, "not_reached", list_to_json(&not_reached));
  return ran;
}
