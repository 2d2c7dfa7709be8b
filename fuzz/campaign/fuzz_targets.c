/* Fuzzes the chosen targets, one after another, and adds each to a summary.
 *
 * An example's variations are fuzzed in its turn, and count as its own. Those that have the same
 * operands share their findings, so a fault that shows in many is investigated once. Nearly always
 * that is all of them; it is not if the number of results follows the shapes. */
#include "fuzz/campaign/steps.h"

#include "fuzz/campaign/progress.h"
#include "fuzz/campaign/run_summary.h"
#include "fuzz/campaign/variation_plan.h"
#include "fuzz/explain/json_lists.h"
#include "fuzz/worker/variations.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SEED_ELEMENTS = 1 << 14 };

/* When each stage must be over, by seconds_now(). The last is that of the explanations. */
typedef struct {
  double fuzzing, triage, all;
} deadlines;

static deadlines deadlines_until(double end) {
  const double now = seconds_now(), left = fmax(end - now, 0);
  return (deadlines){now + 0.7 * left, now + 0.85 * left, now + 0.97 * left};
}

static deadlines earlier_of(deadlines a, deadlines b) {
  return (deadlines){fmin(a.fuzzing, b.fuzzing), fmin(a.triage, b.triage), fmin(a.all, b.all)};
}

typedef struct {
  campaign *job;
  const fuzz_plan *plan;
  progress progress;
  bool cases_are_own;
  deadlines ends;
  bool all_related;
  worker_process idle; /* a worker that has done its run, and can take another */
} fuzzing;

/* The turn of one listed target. */
typedef struct {
  fuzzing *run;
  const turn *given;
  fuzz_plan plan;
  variation_plan variations;
  findings **groups; /* one for each list of operands; the listed target's first */
  int group_count;
  double began, share_left;
  fuzz_result sum;
  deadlines ends;
  uint64_t leftover_cases;
  bool was_cut; /* by those */
} target_turn;

static void on_progress(void *context, const findings *f, const tally *so_far, double seconds) {
  target_turn *now = context;
  fuzzing *run = now->run;
  for (int i = run->progress.announced; i < f->entry_count; i++)
    if (!f->entries[i].known)
      run->ends.fuzzing =
          fmin(run->ends.fuzzing, seconds_now() + run->job->settings->seconds_after_finding);
  now->ends = earlier_of(now->ends, run->ends);
  progress_show(&run->progress, f, so_far, now->sum.seconds + seconds);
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
  encode_case(sig, &file->c, LIST_PUSH(seeds->cases, seeds->case_count));
}

static findings *findings_of(target_turn *now, const target *t) {
  for (int i = 0; i < now->group_count; i++)
    if (have_same_operands(&now->groups[i]->target->sig, &t->sig)) return now->groups[i];
  campaign *job = now->run->job;
  findings *f = findings_new(&job->executor, t, job->settings->out);
  f->triage_seconds = job->settings->triage_seconds;
  f->triage_ends = now->ends.triage;
  return *LIST_PUSH(now->groups, now->group_count) = f;
}

static bool learn_cases(target_turn *now, json_t *fixed_cases, error *err) {
  const case_list *cases = &now->run->job->cases;
  for (const named_case *c = cases->items; c < cases->items + cases->count; c++) {
    if (*now->plan.interrupted || !is_same_example(c->file.target, now->given->target)) continue;
    findings *f = findings_of(now, c->file.target);
    const int fixed_before = f->fixed;
    if (!findings_learn(f, &c->file, c->name, err)) return false;
    if (f->fixed > fixed_before) json_array_append_new(fixed_cases, text_to_json(c->name));
    if (is_guided(now->plan.engine)) add_seed(&now->plan.seeds, &c->file);
  }
  return true;
}

static void add_result(target_turn *now, const target *t, const fuzz_result *result) {
  fuzz_result *sum = &now->sum;
  tally_add_by_name(&sum->tally, &now->given->target->sig, &result->tally, &t->sig);
  sum->seconds += result->seconds;
  sum->hang_seconds += result->hang_seconds;
  sum->left_a_call |= result->left_a_call || findings_of(now, t)->suspects_hang;
  sum->seeded += result->seeded;
  sum->ran_out = result->ran_out;
  sum->gave_up |= result->gave_up;
}

/* To start a turn costs more than its first cases, which find most faults. So they are run even if
 * the time is up, unless the kernel is slow. */
enum { FIRST_CASES = 64 };
static const double SHORTEST_TURN_SECONDS = 0.1;

static bool fuzz_variation(target_turn *now, const planned_variation *v, findings *f, error *err) {
  const bool is_listed = v == now->variations.items;
  const double all = now->given->seconds,
               spent = seconds_now() - now->began - now->sum.hang_seconds;
  const double left = is_listed ? fmax(all - spent, all / 2) : all - spent;
  fuzz_plan plan = now->plan;
  plan.cases = v->cases;
  plan.seconds = v->share > 0 ? left * v->share / fmax(now->share_left, v->share) : left;
  plan.least_cases = v->least_cases;
  plan.most_seconds = left;
  if (is_listed && left < SHORTEST_TURN_SECONDS) {
    plan.least_cases = (uint64_t)max64((int64_t)v->least_cases, FIRST_CASES);
    plan.most_seconds = SHORTEST_TURN_SECONDS;
  }
  plan.brief_opening = !is_listed;
  now->share_left -= v->share;
  if (!is_listed && (left <= 0 || *plan.interrupted || seconds_now() > now->ends.fuzzing)) {
    note_untried(&now->variations);
    return true;
  }
  const target *first = f->target;
  f->target = v->target;
  f->earlier_cases = now->sum.tally.cases;
  fuzz_result result;
  const bool ran = supervise(&plan, f, &result, err);
  f->target = first;
  f->earlier_cases = 0;
  now->was_cut |= !result.ran_out && !result.gave_up && isfinite(now->ends.fuzzing) &&
                  v->cases != UINT64_MAX && !is_failure(f->outside.verdict);
  add_result(now, v->target, &result);
  if (is_failure(f->outside.verdict)) {
    note_dropped(&now->variations, &f->outside);
    if (v->cases != UINT64_MAX && !now->run->cases_are_own && v->target != now->given->target)
      now->leftover_cases += v->cases - result.tally.cases;
  } else if (v->target != now->given->target) {
    note_tried(&now->variations, v->target, result.tally.cases);
    if (!result.ran_out && result.tally.cases < v->least_cases) note_cut_short(&now->variations);
  }
  outcome_clear(&f->outside);
  return ran;
}

/* Those that dropped variations have left go to the example, so that a count of cases is met. */
static bool spend_leftover_cases(target_turn *now, findings *f, error *err) {
  const planned_variation rest = {now->given->target, now->leftover_cases, 0, 0};
  now->leftover_cases = 0;
  now->plan.seed = ~now->plan.seed;
  const bool ran = !rest.cases || fuzz_variation(now, &rest, f, err);
  now->plan.seed = ~now->plan.seed;
  return ran;
}

static bool fuzz_groups(target_turn *now, error *err) {
  const variation_plan *plan = &now->variations;
  related_causes *related = now->given->related;
  for (int i = 0; i < plan->count; i++) findings_of(now, plan->items[i].target);
  int lasting = 0;
  bool ran = true;
  for (int g = 0; g < now->group_count; g++) {
    findings *f = now->groups[g];
    now->run->progress.announced = 0;
    related_causes_apply(related, f);
    for (int i = 0; ran && i < plan->count; i++)
      if (findings_of(now, plan->items[i].target) == f)
        ran = fuzz_variation(now, &plan->items[i], f, err);
    if (ran && g == 0) ran = spend_leftover_cases(now, f, err);
    related_causes_record(related, f);
    if (g == 0) lasting = related->count;
  }
  related->count = lasting; /* the others refer to variations, which do not outlast the turn */
  /* The targets of one function share a process, as an example's variations do, until it fails. */
  if (!now->run->all_related || now->groups[0]->seen_count) worker_dismiss(&now->run->idle);
  return ran;
}

/* Adds what the limits on time and cases have kept from being checked to the target's entry. */
static void note_limits(const target_turn *now, json_t *entry) {
  json_t *sentences = json_object_get(entry, "not_checked");
  if (now->sum.left_a_call)
    json_array_append_new(sentences, json_string("A call had not returned when the time was up, so "
                                                 "it may hang. Give the run more time."));
  else if (now->was_cut)
    json_array_append_new(
        sentences, json_string("The time for this target was up before all of its cases had run."));
  if (now->sum.gave_up)
    json_array_append_new(sentences, json_string("The search was cut short, as the kernel kept "
                                                 "writing over layoutfuzz's own memory."));
  json_array_extend(sentences, now->variations.warnings); /* which ignores NULL */
  const int configs = now->given->target->configs;
  if (now->sum.tally.cases < (uint64_t)configs)
    APPEND_TEXT(sentences, "There were too few cases to try all %d configs of an autotuner.",
                configs);
  if (now->run->job->executor.ran_out_of_time)
    json_array_append_new(sentences,
                          json_string("Triage ran out of time, so a witness may not be the "
                                      "simplest, and an explanation may lack parts."));
}

static void summarise(target_turn *now, int64_t total, json_t *fixed_cases) {
  const fuzzing *run = now->run;
  findings *own = now->groups[0];
  if (total < 0 && now->sum.ran_out && now->plan.cases > now->sum.tally.cases)
    total = (int64_t)now->sum.tally.cases;
  for (int g = 1; g < now->group_count; g++) {
    own->unconfirmed += now->groups[g]->unconfirmed;
    own->fixed += now->groups[g]->fixed;
  }
  progress_end(&run->progress, own, &now->sum.tally, now->sum.seconds);
  json_t *summary = run->progress.summary;
  json_t *entry = summary_add(summary, run->job, &now->plan, &now->sum, own, total, fixed_cases);
  json_object_set(entry, "variations", now->variations.summary); /* which ignores NULL */
  for (int g = 0; g < now->group_count; g++)
    summary_add_findings(summary, run->job, now->groups[g], now->ends.all);
  note_limits(now, entry);
}

static bool take_turn(void *context, const turn *next, double *seconds_used, error *err) {
  fuzzing *run = context;
  executor *ex = &run->job->executor;
  const int lasting_variations = ex->variation_count;
  turn limited = *next;
  target_turn now = {
      run, &limited, *run->plan, .began = seconds_now(), .share_left = 1, .ends = run->ends};
  if (next->target->seconds > 0)
    now.ends = earlier_of(now.ends, deadlines_until(now.began + next->target->seconds));
  limited.seconds = fmax(fmin(limited.seconds, now.ends.fuzzing - now.began), 0);
  fuzz_plan *plan = &now.plan;
  if (run->cases_are_own && next->target->most_cases && next->target->most_cases < next->cases)
    limited.cases = next->target->most_cases;
  plan->cases = limited.cases;
  plan->on_progress = on_progress;
  plan->context = &now;
  plan->ends_at = &now.ends.fuzzing;
  plan->idle = &run->idle;
  run->progress.shown_at = 0;
  ex->ran_out_of_time = false;
  findings_of(&now, next->target);
  json_auto_t *fixed_cases = json_array();
  bool ran = learn_cases(&now, fixed_cases, err);
  const bool is_exhaustive = plan->engine == ENGINE_EXHAUSTIVE;
  const int64_t total =
      is_exhaustive ? plan_exhaustive(run->job->settings, &next->target->sig, plan) : 0;
  now.variations =
      plan_variations(ex, &limited, hash_add(plan->seed, (uint64_t)plan->shard) >> 1,
                      ran && !is_exhaustive && !*plan->interrupted, run->cases_are_own);
  if (now.variations.count > 1) worker_dismiss(&run->idle); /* it was forked without them */
  ran = ran && fuzz_groups(&now, err);
  if (ran) summarise(&now, total, fixed_cases);
  for (int g = 0; g < now.group_count; g++) findings_free(now.groups[g]);
  free((void *)now.groups);
  free(plan->seeds.cases);
  variation_plan_free(&now.variations);
  forget_variations(ex, lasting_variations);
  *seconds_used = seconds_now() - now.began - now.sum.hang_seconds;
  run_store *store = run->progress.store;
  return ran && (!store || run_store_checkpoint(store, run->progress.summary, true, err));
}

bool fuzz_targets(campaign *job, const fuzz_plan *plan, schedule budget, run_store *store,
                  json_t *summary, error *err) {
  const deadlines ends = deadlines_until(job->settings->ends_at);
  budget.seconds = fmin(budget.seconds, ends.fuzzing - seconds_now());
  budget.targets = &job->chosen;
  budget.known = &job->cases;
  budget.interrupted = plan->interrupted;
  budget.take_turn = take_turn;
  fuzzing run = {job,
                 plan,
                 {job, store, .summary = summary},
                 job->settings->cases_are_own || budget.cases_an_operand,
                 ends,
                 .all_related = budget.all_related};
  budget.context = &run;
  job->executor.no_variations = job->settings->no_variations;
  AUTO_LIST not_reached = {0};
  const bool ran = schedule_run(&budget, &not_reached, err);
  worker_dismiss(&run.idle);
  if (not_reached.count) json_object_set_new(summary, "not_reached", list_to_json(&not_reached));
  return ran;
}
