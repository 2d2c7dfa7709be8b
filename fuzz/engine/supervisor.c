#include "fuzz/engine/supervisor.h"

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

#define FIRST_TIMEOUT 1.0 /* a call that takes longer is looked into, with the whole --timeout */
#define STALL_SECONDS 20.0
#define MOST_RESIDENT_BYTES (INT64_C(1) << 30)
#define COLLECT_SECONDS 1.0
/* A process that ends sooner may have ended on a seed, as would each that started from them. */
#define RESEED_AFTER_CASES 50000

/* What the supervisor keeps to itself about a lane. */
typedef struct {
  pid_t pid; /* of the worker or of afl-fuzz; 0 if there is none */
  bool is_afl, was_seeded;
  int lifeline; /* not 0 for a Python worker, which is no child of this process */
  uint64_t cases_at_start;
  int idle_starts; /* in a row, that ran no case */
  int64_t resident_at_start;
  uint64_t calls_seen;
  double stalled;   /* seconds without a call */
  uint64_t backoff; /* doubles with each sighting that brings nothing new */
} runner;

typedef struct {
  const campaign *plan;
  findings *findings;
  board *board;
  size_t board_bytes;
  int board_fd;
  runner *runners;
  output_tap output;
  workspace workspace;
  double collected_at;
  campaign_result *result;
} supervisor;

static bool prepare_engine(supervisor *s, int index, error *err) {
  const lane *own = &s->board->lanes[index];
  runner *r = &s->runners[index];
  if (!is_guided(s->plan->engine) || !own->opened) return true;
  const bool with_seeds =
      !r->was_seeded || own->tally.cases - r->cases_at_start > RESEED_AFTER_CASES;
  r->was_seeded = true;
  return workspace_prepare(&s->workspace, index, with_seeds, err);
}

static bool start_lane(supervisor *s, int index, error *err) {
  const program *p = s->findings->client->program;
  const lane *own = &s->board->lanes[index];
  runner *r = &s->runners[index];
  if (!prepare_engine(s, index, err)) return false;
  r->cases_at_start = own->tally.cases;
  r->stalled = 0;
  if (p->in_python) {
    r->pid = client_start_lane(s->findings->client, s->board_fd, index, &r->lifeline);
    return true;
  }
  const path folder = lane_folder(&s->workspace, index);
  string_list argv = {0}, environment = {0};
  list_add(&environment, path_of(LANE_FOLDER_VARIABLE "=%s", folder.text).text);
  for (int i = 0; i < p->environment.count; i++) list_add(&environment, p->environment.items[i]);
  r->is_afl = s->plan->engine == ENGINE_AFL && own->opened;
  const uint64_t stream = (uint64_t)s->plan->shard << 32 | (uint64_t)index;
  const uint64_t seed = hash_add(hash_add(s->plan->seed, stream), own->tally.cases);
  bool started = !r->is_afl || afl_prepare(folder.text, &s->findings->target->sig, seed, &argv,
                                           &environment, err);
  program_command(p, "fuzz", index, &argv);
  /* afl-fuzz must be let to free its shared memory. */
  const launch l = {argv.items,          &environment, r->is_afl ? s->output.write_end : -1,
                    s->output.write_end, s->board_fd,  r->is_afl ? SIGTERM : 0};
  started = started && process_start(&l, &r->pid, err);
  list_free(&argv);
  list_free(&environment);
  return started;
}

static bool has_ended(runner *r, bool wait) {
  if (!r->lifeline) return waitpid(r->pid, NULL, WNOHANG) == r->pid;
  if (poll(&(struct pollfd){.fd = r->lifeline, .events = POLLIN}, 1, wait ? 1000 : 0) <= 0 && !wait)
    return false;
  close(r->lifeline);
  r->lifeline = 0;
  return true;
}

static void stop_lane(supervisor *s, int index) {
  runner *r = &s->runners[index];
  if (r->pid > 0) {
    siginfo_t ended = {0};
    if (r->is_afl) kill(r->pid, SIGTERM);
    for (int naps = 0; r->is_afl && naps < 1000 && !ended.si_pid; naps++) {
      nanosleep(&(struct timespec){0, 2000000}, NULL);
      waitid(P_PID, (id_t)r->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    kill(-r->pid, SIGKILL);
    if (r->lifeline)
      has_ended(r, true);
    else
      process_wait(r->pid);
  }
  r->pid = 0;
}

static tally total(const supervisor *s) {
  tally sum = {0};
  for (const lane *l = s->board->lanes; l < s->board->lanes + s->board->lane_count; l++)
    tally_add(&sum, &l->tally);
  return sum;
}

/* The first case, on which a kernel may have sized something, and those just before the newest. */
static int list_history(const lane *own, test_case out[HISTORY]) {
  const uint64_t newest = own->history_count - 1;
  const uint64_t oldest = newest >= HISTORY ? newest - HISTORY + 1 : 1;
  int count = 0;
  if (newest > 0) out[count++] = own->first;
  for (uint64_t n = oldest; n < newest; n++) out[count++] = own->history[n % HISTORY];
  return count;
}

/* Hung cases are cut short once a hang is known, and slow ones given longer once one proves so. */
static void adjust_timeouts(supervisor *s, bool hang_was_real) {
  for (lane *l = s->board->lanes; l < s->board->lanes + s->board->lane_count; l++) {
    const double next = hang_was_real ? 2 * HANG_PROBE_SECONDS : 4 * l->sandbox.timeout;
    l->sandbox.timeout = fmin(next, s->findings->client->timeout);
  }
}

static bool any_cut_short(const findings *f) {
  for (int i = 0; i < f->seen_count; i++)
    if (f->seen[i].cut_short) return true;
  return false;
}

static bool answer(supervisor *s, int index, error *err) {
  static test_case history[HISTORY];
  lane *own = &s->board->lanes[index];
  runner *r = &s->runners[index];
  findings *f = s->findings;
  sighting seen = own->sighting;
  outcome_distrust(&seen.outcome, INT32_MAX);
  seen.history = history;
  seen.history_count = list_history(own, history);
  seen.after_cases = total(s).cases;

  const double began = seconds_now();
  const sighting_kind kind = findings_investigate(f, &seen, &own->must_restart, err);
  if (kind == SIGHTING_ERROR) return false;
  if (seen.outcome.verdict == VERDICT_HANG && kind != SIGHTING_REPEAT) {
    s->result->hang_seconds += kind == SIGHTING_FIRST ? seconds_now() - began : 0;
    if (kind == SIGHTING_UNCONFIRMED && !s->board->fragile && any_cut_short(f))
      s->board->fragile = true;
    else
      adjust_timeouts(s, kind == SIGHTING_FIRST);
  }
  for (int i = 0; i < f->seen_count; i++) {
    if (i >= s->board->cause_count) s->board->causes[i] = f->seen[i];
    s->board->causes[i].costly |= s->board->fragile && f->seen[i].cut_short;
  }
  s->board->cause_count = f->seen_count;
  r->backoff = kind == SIGHTING_FIRST ? 0 : r->backoff < 1024 ? 2 * r->backoff + 1 : r->backoff;
  own->ignore = r->backoff / 8;
  own->posted = false;
  sem_post(&own->answered);
  return true;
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
static void replace_if_spoilt(supervisor *s, int index, double waited) {
  lane *own = &s->board->lanes[index];
  runner *r = &s->runners[index];
  const bool moved = own->sandbox.calls != r->calls_seen || own->sandbox.in_call;
  r->calls_seen = own->sandbox.calls;
  r->stalled = moved || !own->running ? 0 : r->stalled + waited;
  /* A Python worker starts out with its framework and its caller's data. */
  const int64_t resident = resident_bytes(own->pid);
  if (r->lifeline && !r->resident_at_start) r->resident_at_start = resident;
  if (resident - r->resident_at_start > MOST_RESIDENT_BYTES) own->must_restart = true;
  if (r->stalled < STALL_SECONDS) return;
  stop_lane(s, index);
  own->running = false;
}

static bool tend_lane(supervisor *s, int index, double waited, error *err) {
  lane *own = &s->board->lanes[index];
  runner *r = &s->runners[index];
  if (own->posted) return answer(s, index, err);
  if (r->pid > 0 && has_ended(r, false)) {
    r->pid = 0;
    r->idle_starts = own->tally.cases == r->cases_at_start ? r->idle_starts + 1 : 0;
    tap_drain(&s->output, false);
    if (r->idle_starts > 3)
      return FAIL(err, "target '%s': %s keeps ending before it runs a case\n%s",
                  s->findings->target->name, r->is_afl ? "afl-fuzz" : "the worker", s->output.tail);
  }
  if (r->pid > 0) replace_if_spoilt(s, index, waited);
  return r->pid > 0 || start_lane(s, index, err);
}

static void open_board(supervisor *s) {
  const campaign *plan = s->plan;
  const client *c = s->findings->client;
  s->board_bytes = sizeof(board) + (size_t)plan->jobs * sizeof(lane);
  s->board_fd = memfd_create("layoutfuzz", MFD_CLOEXEC);
  board *b = MAP_FAILED;
  if (s->board_fd >= 0 && ftruncate(s->board_fd, (off_t)s->board_bytes) == 0)
    b = mmap(NULL, s->board_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, s->board_fd, 0);
  if (b == MAP_FAILED) die("cannot share memory with the workers: %s", strerror(errno));
  b->engine = plan->engine;
  b->target = (int)(s->findings->target - c->targets);
  b->sig = s->findings->target->sig;
  b->seed = plan->seed;
  b->lane_count = plan->jobs;
  b->shard = plan->shard;
  b->shard_count = plan->shard_count;
  b->bounds = plan->bounds;
  for (; b->cause_count < s->findings->seen_count; b->cause_count++)
    b->causes[b->cause_count] = s->findings->seen[b->cause_count];
  sem_init(&b->bell, 1, 0);
  const uint64_t jobs = (uint64_t)plan->jobs;
  for (uint64_t i = 0; i < jobs; i++) {
    lane *own = &b->lanes[i];
    sem_init(&own->answered, 1, 0);
    own->quota = plan->cases / jobs + (i < plan->cases % jobs);
    own->opened = !plan->opening || plan->engine == ENGINE_EXHAUSTIVE;
    own->sandbox.timeout = fmin(FIRST_TIMEOUT, c->timeout);
  }
  s->board = b;
}

static bool watch_lanes(supervisor *s, error *err) {
  const campaign *plan = s->plan;
  campaign_result *result = s->result;
  const double began = seconds_now(), nap = 0.01;
  for (;;) {
    bool any_left = false, any_hanging = false;
    for (int i = 0; i < plan->jobs; i++) {
      const lane *own = &s->board->lanes[i];
      if (own->done) continue;
      any_left = true;
      const bool same_call = own->sandbox.calls == s->runners[i].calls_seen;
      any_hanging |= own->sandbox.in_call && same_call && s->findings->seen_count == 0;
      if (!tend_lane(s, i, nap, err)) return false;
    }
    tap_drain(&s->output, false);
    result->tally = total(s);
    result->seconds = seconds_now() - began;
    result->ran_out = !any_left;
    plan->on_progress(s->findings, &result->tally, result->seconds);
    if (result->seconds - s->collected_at > COLLECT_SECONDS) {
      if (!workspace_collect(&s->workspace, err)) return false;
      s->collected_at = seconds_now() - began;
    }
    /* However short the time, one case runs, and a first hang is waited for. */
    const double over = result->seconds - result->hang_seconds - plan->seconds;
    const bool may_stop = result->tally.cases > 0 && (!any_hanging || over > 2 * FIRST_TIMEOUT);
    if (!any_left || *plan->interrupted || (over >= 0 && may_stop)) return true;
    if (result->seconds > 90 && result->tally.cases == 0)
      return FAIL(err, "target '%s': no case has run\n%s", s->findings->target->name,
                  s->output.tail);

    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(nap * 1e9);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    sem_timedwait(&s->board->bell, &until);
  }
}

bool supervise(const campaign *plan, findings *f, campaign_result *result, error *err) {
  supervisor s = {.plan = plan, .findings = f, .result = result};
  *result = (campaign_result){0};
  if (is_guided(plan->engine) &&
      !workspace_open(&s.workspace, f->out_folder, f->target->name, &plan->seeds, plan->jobs, err))
    return false;
  s.runners = must(calloc((size_t)plan->jobs, sizeof *s.runners));
  open_board(&s);
  tap_open(&s.output);
  bool ran = watch_lanes(&s, err);
  for (int i = 0; i < plan->jobs; i++) stop_lane(&s, i);
  for (int i = 0; i < plan->jobs && ran && !*plan->interrupted; i++)
    if (s.board->lanes[i].posted) ran = answer(&s, i, err);
  result->tally = total(&s);
  ran = ran && workspace_collect(&s.workspace, err);
  result->seeded = s.workspace.seeded;
  workspace_close(&s.workspace);
  tap_close(&s.output);
  munmap(s.board, s.board_bytes);
  close(s.board_fd);
  free(s.runners);
  return ran;
}
