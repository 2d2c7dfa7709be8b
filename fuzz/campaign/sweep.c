/* Fuzzes a collection: -j parts at a time, each by a process of its own, so that triage runs side
 * by side too. Each part's result is kept until all are done, so the same command can resume. */
#include "fuzz/campaign/steps.h"

#include "fuzz/worker/fork_executor.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Unless --cases is given. That is enough for each trait and most pairs on each operand. */
enum { CASES_AN_OPERAND = 100, SECONDS_A_TARGET = 2 };

typedef struct {
  campaign *campaign;
  fuzz_plan plan;
  path folder; /* of the parts that are done */
  json_t *summary, *failed;
  int total, done, resumed;
} sweep_state;

static path part_file(const sweep_state *s, const char *part, bool is_whole) {
  return path_of("%s/%s.%s", s->folder.text, safe_file_name(part).text, is_whole ? "done" : "cut");
}

/* One for each way of sweeping, so that only the same command resumes. */
static path progress_folder(const campaign *job, const fuzz_plan *plan) {
  const settings *o = job->settings;
  const int64_t numbers[] = {o->seed,     o->cases,          o->no_corpus, o->no_opening,
                             plan->shard, plan->shard_count, plan->engine};
  uint64_t hash = hash_name(0, o->corpus ? o->corpus : "");
  for (int i = 0; i < COUNT_OF(numbers); i++) hash = hash_add(hash, (uint64_t)numbers[i]);
  for (int i = 0; i < o->globs.count; i++) hash = hash_name(hash, o->globs.items[i]);
  for (int i = 0; i < job->collection.parts.count; i++)
    hash = hash_name(hash, job->collection.parts.items[i]);
  return path_of("%s/sweep-%08x", o->out, (unsigned)hash);
}

/* Runs in a process of its own. Jobs and shards divide the parts, so one part is never split. */
static bool fuzz_part(const sweep_state *s, json_t *result, error *err) {
  campaign *job = s->campaign;
  if (!fork_executor_greet(&job->executor, &job->greeting, err)) return false;
  campaign_choose_targets(job, err); /* a glob may well name targets of other parts only */
  if (!job->settings->no_corpus && !campaign_load_corpus(job, err)) return false;
  fuzz_plan plan = s->plan;
  plan.jobs = plan.shard_count = 1;
  plan.shard = 0;
  const bool by_default = job->settings->cases < 0 && plan.engine != ENGINE_EXHAUSTIVE;
  const schedule budget = {.cases = plan.cases,
                           .seconds_each = by_default ? SECONDS_A_TARGET : (double)INFINITY,
                           .cases_an_operand = by_default ? CASES_AN_OPERAND : 0,
                           .all_related = true};
  return *plan.interrupted || fuzz_targets(job, &plan, budget, NULL, result, err);
}

static pid_t start_part(sweep_state *s, char *part) {
  campaign *job = s->campaign;
  fork_executor_open_parts(&job->collection, &(string_list){&part, 1}, &job->executor);
  fflush(NULL);
  const pid_t pid = fork();
  if (pid < 0) die("cannot fork: %s", strerror(errno));
  if (pid > 0) {
    executor_stop(&job->executor);
    return pid;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  error err;
  json_t *result = json_pack("{sIs[]s[]}", "seed", (json_int_t)s->plan.seed, "targets", "findings");
  if (!fuzz_part(s, result, &err)) json_object_set_new(result, "error", text_to_json(err.text));
  _exit(!json_write_file(part_file(s, part, !*s->plan.interrupted).text, result, &err));
}

/* Adds a part's saved result to the summary. False if there is none. */
static bool collect(sweep_state *s, const char *part, bool is_whole) {
  json_auto_t *result = json_load_file(part_file(s, part, is_whole).text, 0, NULL);
  if (!result) return false;
  if (!is_whole) unlink(part_file(s, part, false).text);
  s->done += is_whole;
  s->plan.seed = (uint64_t)integer_at(result, "seed");
  json_object_set(s->summary, "seed", json_object_get(result, "seed"));
  json_array_extend(json_object_get(s->summary, "targets"), json_object_get(result, "targets"));
  json_array_extend(json_object_get(s->summary, "findings"), json_object_get(result, "findings"));
  /* Setting NULL changes nothing. */
  json_object_set(s->summary, "accept_fixed", json_object_get(result, "accept_fixed"));
  if (is_whole) json_object_set(s->failed, part, json_object_get(result, "error"));
  return true;
}

static void end_part(sweep_state *s, const char *part, double seconds) {
  FILE *log = s->campaign->settings->log;
  const json_t *all = json_object_get(s->summary, "findings");
  const size_t before = json_array_size(all);
  if (!collect(s, part, true) && !collect(s, part, false)) {
    json_object_set_new(s->failed, part, json_string("its process ended without a result"));
    s->done++;
  }
  for (size_t i = before; i < json_array_size(all); i++) {
    const json_t *found = json_array_get(all, i);
    if (!flag_at(found, "known"))
      remark(log, "%s%s: %s with %s\n", line_start(log), text_at(found, "target"),
             text_at(found, "verdict"), text_at(found, "cause"));
  }
  if (*line_start(log) || s->done % 10 == 0 || s->done == s->total)
    remark(log, "%s%d of %d operators, %zu findings, %.0f s%s", line_start(log), s->done, s->total,
           json_array_size(all), seconds, *line_start(log) && s->done < s->total ? "" : "\n");
}

static void run_parts(sweep_state *s, const string_list *parts) {
  const double began = seconds_now();
  const double limit = s->campaign->settings->seconds > 0 ? s->plan.seconds : (double)INFINITY;
  AUTO_FREE pid_t *pids = must(calloc((size_t)parts->count + 1, sizeof *pids));
  bool stopping = false;
  for (int next = 0, running = 0; running || (next < parts->count && !stopping); usleep(5000)) {
    /* However short the time, one part is done, or resuming would get nowhere. */
    const bool must_stop =
        *s->plan.interrupted || (seconds_now() - began > limit && s->done > s->resumed);
    for (int i = 0; i < next; i++) {
      if (pids[i] && must_stop && !stopping) kill(pids[i], SIGTERM);
      if (!pids[i] || waitpid(pids[i], NULL, WNOHANG) != pids[i]) continue;
      pids[i] = 0;
      running--;
      end_part(s, parts->items[i], seconds_now() - began);
    }
    stopping |= must_stop;
    for (; !stopping && running < s->plan.jobs && next < parts->count; next++, running++)
      pids[next] = start_part(s, parts->items[next]);
    fork_executor_drain(&s->campaign->collection);
  }
}

bool sweep(campaign *job, const fuzz_plan *plan, json_t *summary, error *err) {
  sweep_state s = {job, *plan, progress_folder(job, plan), summary, json_object(), 0, 0, 0};
  AUTO_LIST left = {0};
  for (int i = plan->shard; i < job->parts.count; i += plan->shard_count, s.total++)
    if (!collect(&s, job->parts.items[i], true)) list_add(&left, job->parts.items[i]);
  s.resumed = s.done;
  if (s.resumed)
    remark(job->settings->log, "resuming: %d of %d operators are done\n", s.done, s.total);
  run_parts(&s, &left);
  if (s.done == s.total) remove_tree(s.folder.text);
  json_object_set_new(summary, "sweep",
                      json_pack("{sisisiso}", "operators", s.total, "done", s.done, "resumed",
                                s.resumed, "failed", s.failed));
  if (json_array_size(json_object_get(summary, "targets")) || *plan->interrupted) return true;
  void *first = json_object_iter(s.failed);
  return first ? FAIL(err, "%s: %s", json_object_iter_key(first),
                      json_string_value(json_object_iter_value(first)))
               : FAIL(err, "the operators chosen have no target that can be run");
}
