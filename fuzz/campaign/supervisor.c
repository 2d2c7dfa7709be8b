/* Every few milliseconds the supervisor takes a checked snapshot of each slot, and acts on that: it
 * has a sighting reviewed, starts a worker where there is none, and replaces one that leaks or
 * stalls. A slot that a wild kernel has written over is put back from its last sound snapshot. */
#include "fuzz/campaign/supervisor.h"

#include "fuzz/campaign/review.h"
#include "fuzz/engine/snapshot.h"
#include "fuzz/worker/protocol.h"
#include "fuzz/worker/soundness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POLL_SECONDS 0.01
#define STALL_SECONDS 20.0
#define MOST_RESIDENT_BYTES (INT64_C(1) << 30)
#define COLLECT_SECONDS 1.0
/* A worker that ends sooner may have died on a seed. The next gets no seeds, or it would too. */
#define RESEED_AFTER_CASES 50000
/* A slot that is written over so often with nothing new to show for it is given up. */
#define MOST_OVERWRITES 8

/* What the supervisor keeps to itself about a slot. */
typedef struct {
  worker_slot *trusted; /* the last sound snapshot */
  worker_process process;
  bool was_seeded;
  uint64_t cases_at_start;
  int idle_starts; /* in a row, that ran no case */
  int64_t resident_at_start;
  uint64_t calls_seen;
  double stalled;   /* seconds without a call */
  uint64_t backoff; /* doubles with each sighting that brings nothing new */
  int overwrites;
} slot_record;

typedef struct {
  const fuzz_plan *plan;
  findings *findings;
  shared_run *run;
  review review;
  int run_fd;
  slot_record *records;
  output_pipe output;
  workspace workspace;
  double collected_at;
  fuzz_result *result;
} supervisor;

/* In a brief turn, starting and ending a worker can take as long as its cases. */
static bool is_brief(const fuzz_plan *plan) { return plan->seconds < 0.1; }

static bool prepare_engine(supervisor *s, int index, error *err) {
  slot_record *r = &s->records[index];
  const worker_slot *own = r->trusted;
  if (!is_guided(s->plan->engine) || !own->opened) return true;
  const bool with_seeds =
      !r->was_seeded || own->tally.cases - r->cases_at_start > RESEED_AFTER_CASES;
  r->was_seeded = true;
  return workspace_prepare(&s->workspace, index, with_seeds, err);
}

static bool take_idle_worker(supervisor *s, int index) {
  worker_process *idle = s->plan->idle;
  if (!idle || index > 0 || worker_has_ended(idle) || !idle->pid ||
      !send_descriptor(idle->exit_notice, s->run_fd))
    return false;
  s->records[index].process = *idle;
  *idle = (worker_process){0};
  return true;
}

/* Only a worker that has a socket can be given another run. */
static void leave_idle_worker(supervisor *s) {
  slot_record *r = s->records;
  if (!s->plan->idle || !r->process.exit_notice || !r->trusted->done ||
      r->trusted->sandbox.tainted || s->run->slots[0].must_restart)
    return;
  worker_stop(s->plan->idle);
  *s->plan->idle = r->process;
  r->process = (worker_process){0};
}

static bool start_worker(supervisor *s, int index, error *err) {
  executor *ex = s->findings->executor;
  slot_record *r = &s->records[index];
  const worker_slot *own = r->trusted;
  if (!prepare_engine(s, index, err)) return false;
  r->cases_at_start = own->tally.cases;
  r->stalled = 0;
  if (take_idle_worker(s, index)) return true;
  const path folder = slot_folder(&s->workspace, index);
  worker_order order = {s->run_fd, index, .output = s->output.write_end};
  order.is_brief = is_brief(s->plan) && r->idle_starts == 0;
  list_addf(&order.environment, SLOT_FOLDER_VARIABLE "=%s", folder.text);
  const uint64_t stream = (uint64_t)s->plan->shard << 32 | (uint64_t)index;
  const uint64_t seed = hash_add(hash_add(s->plan->seed, stream), own->tally.cases);
  const bool under_afl = s->plan->engine == ENGINE_AFL && own->opened;
  const bool started = (!under_afl || afl_prepare(folder.text, &s->run->sig, seed, &order, err)) &&
                       ex->kind->start_worker(ex, &order, &r->process, err);
  list_free(&order.wrapper);
  list_free(&order.environment);
  return started;
}

static tally total(const supervisor *s) {
  tally sum = {0};
  for (int i = 0; i < s->plan->jobs; i++) tally_add(&sum, &s->records[i].trusted->tally);
  return sum;
}

/* A worker that finds its sandbox written over rescues the case once the call has ended. */
static void wait_for_rescue(supervisor *s, int index) {
  const worker_slot *shared = &s->run->slots[index];
  slot_record *r = &s->records[index];
  const double most = call_limit(&r->trusted->sandbox.limits, false) + 1;
  for (int polls = 0; polls * POLL_SECONDS < most && r->process.pid > 0; polls++) {
    if (canaries_intact(&shared->sandbox) || shared->rescue_canary == CANARY ||
        *s->plan->interrupted)
      return;
    worker_has_ended(&r->process);
    wait_for_workers(s->run, POLL_SECONDS);
  }
}

/* Which variant ran is not known, so each is tried. At most one failure counts as unconfirmed. */
static sighting_kind replay_overwrite(supervisor *s, int index, error *err) {
  findings *f = s->findings;
  const int unconfirmed = f->unconfirmed;
  sighting seen = {0};
  const bool recovered = recover_case(&s->run->slots[index], &s->run->sig, &seen.c);
  outcome_of_wild_writes(&seen.outcome);
  seen.outcome.pass = first_pass_of(&seen.c);
  sighting_kind best = SIGHTING_UNCONFIRMED;
  for (; recovered && seen.variant < f->target->variant_count; seen.variant++) {
    bool tainted;
    const sighting_kind kind = review_sighting(&s->review, index, &seen, &tainted, err);
    if (kind == SIGHTING_ERROR) return kind;
    if (kind == SIGHTING_FIRST || best == SIGHTING_UNCONFIRMED) best = kind;
  }
  f->unconfirmed = unconfirmed + (best == SIGHTING_UNCONFIRMED);
  return best;
}

/* Goes on from the last sound snapshot of a slot that has been written over. */
static bool repair_slot(supervisor *s, int index, error *err) {
  slot_record *r = &s->records[index];
  worker_slot *own = r->trusted;
  wait_for_rescue(s, index);
  worker_stop(&r->process);
  own->tally.cases += own->tally.cases < own->quota;
  const sighting_kind kind = replay_overwrite(s, index, err);
  if (kind != SIGHTING_FIRST) {
    /* No known cause keeps the next worker from the same case, so it starts further on. */
    const uint64_t skipped = s->plan->engine == ENGINE_EXHAUSTIVE ? 0 : 4U << 2 * r->overwrites;
    *(own->opened ? &own->position : &own->opening_position) += skipped;
    r->overwrites++;
  }
  own->repeat_deaths = INT32_MAX / 2; /* so that a costly cause's traits are left out at once */
  snapshot_restore(own, &s->run->slots[index]);
  return kind != SIGHTING_ERROR;
}

static bool answer_sighting(supervisor *s, int index, error *err) {
  worker_slot *shared = &s->run->slots[index];
  slot_record *r = &s->records[index];
  const target *t = s->findings->target;
  sighting seen = shared->sighting;
  if (!is_index(seen.variant, t->variant_count) || !case_is_sound(&t->sig, &seen.c))
    return repair_slot(s, index, err);
  outcome_distrust(&seen.outcome, &t->sig, &seen.c, INT32_MAX);
  bool tainted;
  const sighting_kind kind = review_sighting(&s->review, index, &seen, &tainted, err);
  if (kind == SIGHTING_ERROR) return false;
  r->backoff = kind == SIGHTING_FIRST ? 0 : r->backoff < 1024 ? 2 * r->backoff + 1 : r->backoff;
  shared->must_restart = tainted;
  shared->ignore = r->trusted->ignore = r->backoff / 8;
  r->trusted->posted = false;
  release_worker(shared);
  return true;
}

static bool update_snapshot(supervisor *s, int index) {
  return snapshot_update(s->records[index].trusted, &s->run->slots[index], s->plan->engine);
}

static int64_t resident_bytes(pid_t pid) {
  size_t size;
  error gone;
  AUTO_FREE char *pages = read_file(path_of("/proc/%d/statm", (int)pid).text, 4096, &size, &gone);
  const char *second = pages ? strchr(pages, ' ') : NULL;
  return second ? strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

/* A kernel that leaks, or that was left by force while it held a lock, leaves its process unfit. */
static void replace_if_tainted(supervisor *s, int index) {
  worker_slot *shared = &s->run->slots[index];
  slot_record *r = &s->records[index];
  const worker_slot *own = r->trusted;
  const bool moved = own->sandbox.calls != r->calls_seen || own->sandbox.in_call;
  r->calls_seen = own->sandbox.calls;
  r->stalled = moved || !own->running ? 0 : r->stalled + POLL_SECONDS;
  /* A forked worker starts out with all that its parent had loaded. */
  const int64_t resident = resident_bytes(own->pid);
  if (r->process.exit_notice && !r->resident_at_start) r->resident_at_start = resident;
  if (resident - r->resident_at_start > MOST_RESIDENT_BYTES) shared->must_restart = true;
  if (r->stalled < STALL_SECONDS) return;
  worker_stop(&r->process);
  /* Unless a lock that was left held explains it, the next worker reports the case. */
  if (own->sandbox.tainted) shared->running = false;
}

static bool check_slot(supervisor *s, int index, error *err) {
  slot_record *r = &s->records[index];
  const worker_slot *own = r->trusted;
  const bool ended = worker_has_ended(&r->process);
  if (!update_snapshot(s, index)) return repair_slot(s, index, err);
  if (own->posted) return answer_sighting(s, index, err);
  if (own->done) return true;
  if (ended) {
    const bool was_idle =
        own->tally.cases == r->cases_at_start && !own->sandbox.refusals.ended_process;
    r->idle_starts = was_idle ? r->idle_starts + 1 : 0;
    output_pipe_drain(&s->output, false);
    if (r->idle_starts > 3)
      return FAIL(err, "target '%s': %s keeps ending before it runs a case\n%s",
                  s->findings->target->name, r->process.is_wrapper ? "afl-fuzz" : "the worker",
                  s->output.tail);
  }
  if (r->process.pid > 0) replace_if_tainted(s, index);
  return r->process.pid > 0 || start_worker(s, index, err);
}

static void open_shared_run(supervisor *s) {
  const fuzz_plan *plan = s->plan;
  const executor *ex = s->findings->executor;
  const target *t = s->findings->target;
  shared_run *run = shared_run_new(plan->jobs, ex->timeout, *executor_cost(ex, t), &s->run_fd);
  run->engine = plan->engine;
  run->target = t->number;
  run->brief_opening = plan->brief_opening;
  run->no_batches = plan->no_batches;
  run->sig = t->sig;
  run->seed = plan->seed;
  run->shard = plan->shard;
  run->shard_count = plan->shard_count;
  run->bounds = plan->bounds;
  const uint64_t jobs = (uint64_t)plan->jobs;
  s->run = run;
  s->review = (review){s->findings, run, must(calloc(jobs, sizeof(worker_slot *))), 0};
  for (uint64_t i = 0; i < jobs; i++) {
    worker_slot *own = &run->slots[i];
    own->quota = plan->cases / jobs + (i < plan->cases % jobs);
    own->opened = !plan->opening || plan->engine == ENGINE_EXHAUSTIVE;
    s->review.trusted[i] = s->records[i].trusted = snapshot_new(own);
  }
  publish_causes(&s->review);
}

/* Checked before sleeping, since a wake-up is lost if it comes while the supervisor is awake. */
static bool needs_attention(const supervisor *s) {
  bool any_posted = false, all_done = true;
  for (int i = 0; i < s->plan->jobs; i++) {
    any_posted |= s->run->slots[i].posted == 1 && !s->records[i].trusted->done;
    all_done &= s->records[i].trusted->done;
  }
  return any_posted || all_done;
}

static bool watch_workers(supervisor *s, error *err) {
  const fuzz_plan *plan = s->plan;
  fuzz_result *result = s->result;
  const double began = seconds_now();
  double progress_at = began; /* when a call was last seen to start */
  for (;;) {
    bool any_left = false, any_given_up = false;
    double call_may_take = 0; /* of one that may be a first hang */
    for (int i = 0; i < plan->jobs; i++) {
      const slot_record *r = &s->records[i];
      any_given_up |= r->overwrites == MOST_OVERWRITES;
      if (r->trusted->done || r->overwrites == MOST_OVERWRITES) continue;
      any_left = true;
      const sandbox_state *sandbox = &r->trusted->sandbox;
      const uint64_t calls = sandbox->calls;
      if (!check_slot(s, i, err)) return false;
      if (!sandbox->in_call || sandbox->calls != calls) progress_at = seconds_now();
      if (sandbox->in_call && sandbox->calls == calls && s->findings->seen_count == 0)
        call_may_take = fmax(call_may_take, call_limit(&sandbox->limits, false));
    }
    output_pipe_drain(&s->output, false);
    const uint64_t cases_before = result->tally.cases;
    result->tally = total(s);
    result->seconds = seconds_now() - began;
    result->ran_out = !any_left && !any_given_up;
    result->gave_up = any_given_up;
    if (plan->on_progress)
      plan->on_progress(plan->context, s->findings, &result->tally, result->seconds);
    if (result->seconds - s->collected_at > COLLECT_SECONDS) {
      if (!workspace_collect(&s->workspace, err)) return false;
      s->collected_at = seconds_now() - began;
    }
    /* However short the time, one case runs, and a first hang is waited for. */
    const double over = result->seconds - s->review.hang_seconds - plan->seconds;
    /* An example's variations have short turns, which must not end in the recheck of a failure. */
    const bool is_in_case = s->findings->target->by_example &&
                            result->tally.cases == cases_before &&
                            over < s->findings->triage_seconds;
    const bool has_too_few =
        result->tally.cases < plan->least_cases && result->seconds < plan->most_seconds;
    const bool may_stop = result->tally.cases > 0 && !has_too_few && !is_in_case &&
                          (call_may_take == 0 || over > call_may_take + 1);
    if (!any_left || *plan->interrupted || (over >= 0 && may_stop) ||
        is_failure(s->findings->outside.verdict))
      return true;
    if (plan->ends_at && seconds_now() > *plan->ends_at) {
      result->left_a_call =
          seconds_now() - progress_at > 1 + 3 * s->records->trusted->sandbox.limits.cost;
      return true;
    }
    if (result->seconds > 90 && result->tally.cases == 0)
      return FAIL(err, "target '%s': no case has run\n%s", s->findings->target->name,
                  s->output.tail);
    /* With many targets, a turn may be shorter than a poll. */
    const bool is_nearly_over = over > -POLL_SECONDS && over < 2 * POLL_SECONDS;
    if (!needs_attention(s))
      wait_for_workers(s->run, is_nearly_over ? POLL_SECONDS / 20 : POLL_SECONDS);
  }
}

bool supervise(const fuzz_plan *plan, findings *f, fuzz_result *result, error *err) {
  supervisor s = {.plan = plan, .findings = f, .result = result};
  *result = (fuzz_result){0};
  if (is_guided(plan->engine) &&
      !workspace_open(&s.workspace, f->out_folder, f->target->name, &plan->seeds, plan->jobs, err))
    return false;
  s.records = must(calloc((size_t)plan->jobs, sizeof *s.records));
  open_shared_run(&s);
  output_pipe_open(&s.output);
  bool ran = watch_workers(&s, err);
  leave_idle_worker(&s);
  for (int i = 0; i < plan->jobs; i++)
    (is_brief(plan) ? worker_dismiss : worker_stop)(&s.records[i].process);
  for (int i = 0; i < plan->jobs && ran; i++) {
    if (!update_snapshot(&s, i))
      ran = repair_slot(&s, i, err);
    else if (s.records[i].trusted->posted && !*plan->interrupted)
      ran = answer_sighting(&s, i, err);
  }
  result->tally = total(&s);
  ran = ran && workspace_collect(&s.workspace, err);
  result->hang_seconds = s.review.hang_seconds;
  result->seeded = s.workspace.seeded;
  workspace_close(&s.workspace);
  output_pipe_close(&s.output);
  shared_run_unmap(s.run);
  free(s.review.trusted);
  close(s.run_fd);
  for (int i = 0; i < plan->jobs; i++) free(s.records[i].trusted);
  free(s.records);
  return ran;
}
