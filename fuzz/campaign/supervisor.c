#include "fuzz/campaign/supervisor.h"

#include "fuzz/campaign/snapshot.h"
#include "fuzz/worker/soundness.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

const char *const ENGINE_NAMES[ENGINE_COUNT] = {"libfuzzer", "afl", "random", "exhaustive"};

#define FIRST_SOFT_LIMIT 1.0 /* a quick kernel's call that takes longer is looked into */
#define NAP_SECONDS 0.01
#define STALL_SECONDS 20.0
#define MOST_RESIDENT_BYTES (INT64_C(1) << 30)
#define COLLECT_SECONDS 1.0
/* A process that ends sooner may have ended on a seed, as would each that started from them. */
#define RESEED_AFTER_CASES 50000
/* A slot that is written over so often with nothing new to show for it is given up. */
#define MOST_OVERWRITES 8

/* What the supervisor keeps to itself about a slot. */
typedef struct {
  worker_slot *seen; /* the last sound snapshot */
  pid_t pid;         /* of the worker or of afl-fuzz; 0 if there is none */
  bool is_afl, was_seeded;
  int exit_notice; /* not 0 for a Python worker, which is no child of this process */
  uint64_t cases_at_start;
  int idle_starts; /* in a row, that ran no case */
  int64_t resident_at_start;
  uint64_t calls_seen;
  double stalled;   /* seconds without a call */
  uint64_t backoff; /* doubles with each sighting that brings nothing new */
  int overwrites;
} runner;

typedef struct {
  const fuzz_plan *plan;
  findings *findings;
  shared_run *run;
  size_t run_bytes;
  int run_fd;
  runner *runners;
  output_pipe output;
  workspace workspace;
  double collected_at;
  fuzz_result *result;
} supervisor;

static bool prepare_engine(supervisor *s, int index, error *err) {
  runner *r = &s->runners[index];
  const worker_slot *own = r->seen;
  if (!is_guided(s->plan->engine) || !own->opened) return true;
  const bool with_seeds =
      !r->was_seeded || own->tally.cases - r->cases_at_start > RESEED_AFTER_CASES;
  r->was_seeded = true;
  return workspace_prepare(&s->workspace, index, with_seeds, err);
}

static bool start_worker(supervisor *s, int index, error *err) {
  const program *p = s->findings->executor->program;
  runner *r = &s->runners[index];
  const worker_slot *own = r->seen;
  if (!prepare_engine(s, index, err)) return false;
  r->cases_at_start = own->tally.cases;
  r->stalled = 0;
  if (p->in_python) {
    r->pid = executor_start_worker(s->findings->executor, s->run_fd, index, &r->exit_notice);
    return true;
  }
  const path folder = slot_folder(&s->workspace, index);
  string_list argv = {0}, environment = {0};
  list_addf(&environment, SLOT_FOLDER_VARIABLE "=%s", folder.text);
  for (int i = 0; i < p->environment.count; i++) list_add(&environment, p->environment.items[i]);
  r->is_afl = s->plan->engine == ENGINE_AFL && own->opened;
  const uint64_t stream = (uint64_t)s->plan->shard << 32 | (uint64_t)index;
  const uint64_t seed = hash_add(hash_add(s->plan->seed, stream), own->tally.cases);
  bool started = !r->is_afl || afl_prepare(folder.text, &s->findings->target->sig, seed, &argv,
                                           &environment, err);
  program_command(p, "fuzz", index, &argv);
  /* afl-fuzz must be let to free its shared memory. */
  const launch l = {argv.items,          &environment, r->is_afl ? s->output.write_end : -1,
                    s->output.write_end, s->run_fd,    r->is_afl ? SIGTERM : 0};
  started = started && process_start(&l, &r->pid, err);
  list_free(&argv);
  list_free(&environment);
  return started;
}

static bool has_ended(runner *r, bool wait) {
  if (!r->exit_notice) return waitpid(r->pid, NULL, WNOHANG) == r->pid;
  if (poll(&(struct pollfd){.fd = r->exit_notice, .events = POLLIN}, 1, wait ? 1000 : 0) <= 0 &&
      !wait)
    return false;
  close(r->exit_notice);
  r->exit_notice = 0;
  return true;
}

static void stop_worker(supervisor *s, int index) {
  runner *r = &s->runners[index];
  if (r->pid > 0) {
    siginfo_t ended = {0};
    if (r->is_afl) kill(r->pid, SIGTERM);
    for (int naps = 0; r->is_afl && naps < 1000 && !ended.si_pid; naps++) {
      nanosleep(&(struct timespec){0, 2000000}, NULL);
      waitid(P_PID, (id_t)r->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    kill(-r->pid, SIGKILL);
    if (r->exit_notice)
      has_ended(r, true);
    else
      process_wait(r->pid);
  }
  r->pid = 0;
}

static tally total(const supervisor *s) {
  tally sum = {0};
  for (int i = 0; i < s->plan->jobs; i++) tally_add(&sum, &s->runners[i].seen->tally);
  return sum;
}

static double *target_cost(const supervisor *s) {
  return executor_cost(s->findings->executor, s->findings->target);
}

/* Hung cases are cut short once a hang is known, and slow ones given longer once one proves so. */
static void adjust_limits(supervisor *s, bool hang_was_real) {
  for (int i = 0; i < s->plan->jobs; i++) {
    call_limits *seen = &s->runners[i].seen->sandbox.limits;
    call_limits *shared = &s->run->slots[i].sandbox.limits;
    const double next = hang_was_real ? 2 * HANG_PROBE_SECONDS : 4 * seen->soft_limit;
    shared->soft_limit = seen->soft_limit = fmin(next, seen->timeout);
    shared->cost = seen->cost = fmax(seen->cost, *target_cost(s));
  }
}

/* Probes can slide from a hang to a case that is only slow. That shows the kernel's real cost, so
 * the hang is then looked into again, with the longer limits that follow from it. */
static sighting_kind investigate_hang(supervisor *s, const sandbox_state *sandbox,
                                      const sighting *seen, bool *tainted, error *err) {
  const double began = seconds_now(), waited = call_limit(&sandbox->limits, false);
  sighting_kind kind;
  double cost;
  do {
    cost = *target_cost(s);
    kind = findings_investigate(s->findings, seen, tainted, err);
  } while (kind == SIGHTING_UNCONFIRMED && *target_cost(s) > 1.5 * cost);

  if (kind == SIGHTING_FIRST) s->result->hang_seconds += seconds_now() - began;
  const bool unexplained = kind == SIGHTING_UNCONFIRMED && *target_cost(s) < waited / 2;
  if (unexplained && sandbox->was_tainted && !s->run->needs_restart_after_cut) {
    s->run->needs_restart_after_cut = true;
    return kind;
  }
  s->findings->unconfirmed += unexplained && waited >= sandbox->limits.timeout;
  if (kind != SIGHTING_REPEAT) adjust_limits(s, kind == SIGHTING_FIRST);
  return kind;
}

static void publish_causes(supervisor *s) {
  const findings *f = s->findings;
  for (int i = 0; i < f->seen_count; i++) {
    if (i >= s->run->cause_count) s->run->causes[i] = f->seen[i];
    s->run->causes[i].costly |= s->run->needs_restart_after_cut && f->seen[i].cut_short;
  }
  s->run->cause_count = f->seen_count;
}

/* The sighting's case and outcome must be sound. */
static sighting_kind investigate(supervisor *s, int index, sighting *seen, bool *tainted,
                                 error *err) {
  static test_case history[HISTORY];
  const worker_slot *own = s->runners[index].seen;
  seen->history = history;
  seen->history_count = copy_history(own, &s->run->slots[index], &s->run->sig, history);
  seen->after_cases = total(s).cases;
  *target_cost(s) = fmax(*target_cost(s), own->sandbox.limits.cost);
  const sighting_kind kind = seen->outcome.verdict == VERDICT_HANG
                                 ? investigate_hang(s, &own->sandbox, seen, tainted, err)
                                 : findings_investigate(s->findings, seen, tainted, err);
  publish_causes(s);
  return kind;
}

/* A worker that finds its sandbox written over rescues the case once the call has ended. */
static void wait_for_rescue(supervisor *s, int index) {
  const worker_slot *shared = &s->run->slots[index];
  runner *r = &s->runners[index];
  const double most = call_limit(&r->seen->sandbox.limits, false) + 1;
  for (int naps = 0; naps * NAP_SECONDS < most && r->pid > 0; naps++) {
    if (canaries_intact(&shared->sandbox) || shared->rescue_canary == CANARY ||
        *s->plan->interrupted)
      return;
    if (has_ended(r, false)) r->pid = 0;
    wait_for_workers(s->run, NAP_SECONDS);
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
    const sighting_kind kind = investigate(s, index, &seen, &tainted, err);
    if (kind == SIGHTING_ERROR) return kind;
    if (kind == SIGHTING_FIRST || best == SIGHTING_UNCONFIRMED) best = kind;
  }
  f->unconfirmed = unconfirmed + (best == SIGHTING_UNCONFIRMED);
  return best;
}

/* Goes on from the last sound snapshot of a slot that has been written over. */
static bool repair_worker(supervisor *s, int index, error *err) {
  runner *r = &s->runners[index];
  worker_slot *own = r->seen;
  wait_for_rescue(s, index);
  stop_worker(s, index);
  own->tally.cases += own->tally.cases < own->quota;
  const sighting_kind kind = replay_overwrite(s, index, err);
  if (kind != SIGHTING_FIRST) {
    /* No known cause keeps the next worker from the same case, so it starts further on. */
    const uint64_t skipped = s->plan->engine == ENGINE_EXHAUSTIVE ? 0 : 4U << 2 * r->overwrites;
    *(own->opened ? &own->position : &own->opening_position) += skipped;
    r->overwrites++;
  }
  own->repeat_deaths = INT32_MAX / 2; /* Python too leaves out a costly cause's traits at once */
  snapshot_restore(own, &s->run->slots[index]);
  return kind != SIGHTING_ERROR;
}

static bool answer(supervisor *s, int index, error *err) {
  worker_slot *shared = &s->run->slots[index];
  runner *r = &s->runners[index];
  const target *t = s->findings->target;
  sighting seen = shared->sighting;
  if (!is_index(seen.variant, t->variant_count) || !case_is_sound(&t->sig, &seen.c))
    return repair_worker(s, index, err);
  outcome_distrust(&seen.outcome, &t->sig, &seen.c, INT32_MAX);
  bool tainted;
  const sighting_kind kind = investigate(s, index, &seen, &tainted, err);
  if (kind == SIGHTING_ERROR) return false;
  r->backoff = kind == SIGHTING_FIRST ? 0 : r->backoff < 1024 ? 2 * r->backoff + 1 : r->backoff;
  shared->must_restart = tainted;
  shared->ignore = r->seen->ignore = r->backoff / 8;
  r->seen->posted = false;
  release_worker(shared);
  return true;
}

static bool update_snapshot(supervisor *s, int index) {
  return snapshot_update(s->runners[index].seen, &s->run->slots[index], s->plan->engine);
}

static int64_t resident_bytes(pid_t pid) {
  size_t size;
  error gone;
  char *pages = read_file(path_of("/proc/%d/statm", (int)pid).text, 4096, &size, &gone);
  const char *second = pages ? strchr(pages, ' ') : NULL;
  const int64_t bytes = second ? strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
  free(pages);
  return bytes;
}

/* A kernel that leaks, or that was left by force while it held a lock, spoils its process. */
static void replace_if_tainted(supervisor *s, int index) {
  worker_slot *shared = &s->run->slots[index];
  runner *r = &s->runners[index];
  const worker_slot *own = r->seen;
  const bool moved = own->sandbox.calls != r->calls_seen || own->sandbox.in_call;
  r->calls_seen = own->sandbox.calls;
  r->stalled = moved || !own->running ? 0 : r->stalled + NAP_SECONDS;
  /* A Python worker starts out with its framework and its caller's data. */
  const int64_t resident = resident_bytes(own->pid);
  if (r->exit_notice && !r->resident_at_start) r->resident_at_start = resident;
  if (resident - r->resident_at_start > MOST_RESIDENT_BYTES) shared->must_restart = true;
  if (r->stalled < STALL_SECONDS) return;
  stop_worker(s, index);
  /* Unless a lock that was left held explains it, the next worker reports the case. */
  if (own->sandbox.tainted) shared->running = false;
}

static bool tend_worker(supervisor *s, int index, error *err) {
  runner *r = &s->runners[index];
  const worker_slot *own = r->seen;
  const bool ended = r->pid > 0 && has_ended(r, false);
  if (ended) r->pid = 0;
  if (!update_snapshot(s, index)) return repair_worker(s, index, err);
  if (own->posted) return answer(s, index, err);
  if (own->done) return true;
  if (ended) {
    r->idle_starts = own->tally.cases == r->cases_at_start ? r->idle_starts + 1 : 0;
    output_pipe_drain(&s->output, false);
    if (r->idle_starts > 3)
      return FAIL(err, "target '%s': %s keeps ending before it runs a case\n%s",
                  s->findings->target->name, r->is_afl ? "afl-fuzz" : "the worker", s->output.tail);
  }
  if (r->pid > 0) replace_if_tainted(s, index);
  return r->pid > 0 || start_worker(s, index, err);
}

static void open_shared_run(supervisor *s) {
  const fuzz_plan *plan = s->plan;
  const executor *c = s->findings->executor;
  s->run_bytes = sizeof(shared_run) + (size_t)plan->jobs * sizeof(worker_slot);
  s->run_fd = memfd_create("layoutfuzz", MFD_CLOEXEC);
  shared_run *run = MAP_FAILED;
  if (s->run_fd >= 0 && ftruncate(s->run_fd, (off_t)s->run_bytes) == 0)
    run = mmap(NULL, s->run_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, s->run_fd, 0);
  if (run == MAP_FAILED) die("cannot share memory with the workers: %s", strerror(errno));
  run->engine = plan->engine;
  run->target = (int)(s->findings->target - c->targets);
  run->sig = s->findings->target->sig;
  run->seed = plan->seed;
  run->slot_count = plan->jobs;
  run->shard = plan->shard;
  run->shard_count = plan->shard_count;
  run->bounds = plan->bounds;
  for (; run->cause_count < s->findings->seen_count; run->cause_count++)
    run->causes[run->cause_count] = s->findings->seen[run->cause_count];
  const uint64_t jobs = (uint64_t)plan->jobs;
  for (uint64_t i = 0; i < jobs; i++) {
    worker_slot *own = &run->slots[i];
    own->quota = plan->cases / jobs + (i < plan->cases % jobs);
    own->opened = !plan->opening || plan->engine == ENGINE_EXHAUSTIVE;
    own->sandbox.limits =
        (call_limits){c->timeout, FIRST_SOFT_LIMIT, EXCUSED_SOFT_LIMIT, *target_cost(s)};
    own->sandbox.fuzzing = true;
    own->sandbox.canary = own->sandbox.end_canary = own->canary = own->end_canary = CANARY;
    s->runners[i].seen = snapshot_new(own);
  }
  s->run = run;
}

/* A ring is lost if it comes while the supervisor is awake. */
static bool needs_attention(const supervisor *s) {
  bool any_posted = false, all_done = true;
  for (int i = 0; i < s->plan->jobs; i++) {
    any_posted |= s->run->slots[i].posted == 1 && !s->runners[i].seen->done;
    all_done &= s->runners[i].seen->done;
  }
  return any_posted || all_done;
}

static bool watch_workers(supervisor *s, error *err) {
  const fuzz_plan *plan = s->plan;
  fuzz_result *result = s->result;
  const double began = seconds_now();
  for (;;) {
    bool any_left = false, any_given_up = false;
    double call_may_take = 0; /* of one that may be a first hang */
    for (int i = 0; i < plan->jobs; i++) {
      const runner *r = &s->runners[i];
      any_given_up |= r->overwrites == MOST_OVERWRITES;
      if (r->seen->done || r->overwrites == MOST_OVERWRITES) continue;
      any_left = true;
      const sandbox_state *sandbox = &r->seen->sandbox;
      const uint64_t calls = sandbox->calls;
      if (!tend_worker(s, i, err)) return false;
      if (sandbox->in_call && sandbox->calls == calls && s->findings->seen_count == 0)
        call_may_take = fmax(call_may_take, call_limit(&sandbox->limits, false));
    }
    output_pipe_drain(&s->output, false);
    result->tally = total(s);
    result->seconds = seconds_now() - began;
    result->ran_out = !any_left && !any_given_up;
    plan->on_progress(s->findings, &result->tally, result->seconds);
    if (result->seconds - s->collected_at > COLLECT_SECONDS) {
      if (!workspace_collect(&s->workspace, err)) return false;
      s->collected_at = seconds_now() - began;
    }
    /* However short the time, one case runs, and a first hang is waited for. */
    const double over = result->seconds - result->hang_seconds - plan->seconds;
    const bool may_stop =
        result->tally.cases > 0 && (call_may_take == 0 || over > call_may_take + 1);
    if (!any_left || *plan->interrupted || (over >= 0 && may_stop)) return true;
    if (result->seconds > 90 && result->tally.cases == 0)
      return FAIL(err, "target '%s': no case has run\n%s", s->findings->target->name,
                  s->output.tail);
    if (!needs_attention(s)) wait_for_workers(s->run, NAP_SECONDS);
  }
}

bool supervise(const fuzz_plan *plan, findings *f, fuzz_result *result, error *err) {
  supervisor s = {.plan = plan, .findings = f, .result = result};
  *result = (fuzz_result){0};
  if (is_guided(plan->engine) &&
      !workspace_open(&s.workspace, f->out_folder, f->target->name, &plan->seeds, plan->jobs, err))
    return false;
  s.runners = must(calloc((size_t)plan->jobs, sizeof *s.runners));
  open_shared_run(&s);
  output_pipe_open(&s.output);
  bool ran = watch_workers(&s, err);
  for (int i = 0; i < plan->jobs; i++) stop_worker(&s, i);
  for (int i = 0; i < plan->jobs && ran; i++) {
    if (!update_snapshot(&s, i))
      ran = repair_worker(&s, i, err);
    else if (s.runners[i].seen->posted && !*plan->interrupted)
      ran = answer(&s, i, err);
  }
  result->tally = total(&s);
  ran = ran && workspace_collect(&s.workspace, err);
  result->seeded = s.workspace.seeded;
  workspace_close(&s.workspace);
  output_pipe_close(&s.output);
  munmap(s.run, s.run_bytes);
  close(s.run_fd);
  for (int i = 0; i < plan->jobs; i++) free(s.runners[i].seen);
  free(s.runners);
  return ran;
}
