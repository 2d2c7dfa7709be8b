/* Fuzzes a collection: -j parts at a time, each by a process of its own, so that triage runs side
 * by side too. Each part's result is kept until all are done, so the same command can resume.
 *
 * With --time, a harvest goes for breadth first. Each function gets a first look at one call, then
 * each has all of its calls run, and only then do any get variations. */
#include "fuzz/campaign/steps.h"

#include "fuzz/explain/json_lists.h"
#include "fuzz/report/report.h"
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
enum { CASES_AN_OPERAND = 100, SECONDS_A_TARGET = 2, SECONDS_A_CALL = 1 /* of a harvest */ };
enum { SECONDS_TO_STOP = 2 }; /* that a part gets to end in order, once the time is up */

/* How far a part has come. Its result is in a file with that ending, and the worker is
 * asked for PART/ENDING unless it is to be done. */
typedef enum { CUT_SHORT, FIRST_LOOK, ALL_CALLS, DONE } stage;
static const char *const ENDINGS[] = {"cut", "first", "calls", "done"};
static const char *const HEADINGS[] = {"", "first look: ", "all calls: ", ""};

typedef struct {
  campaign *campaign;
  fuzz_plan plan;
  path folder;       /* of the parts' results */
  string_list parts; /* of this shard */
  double began;
  int ended;    /* parts, since then */
  json_t *seen; /* the ids of the findings since then, as keys */
} sweep_state;

static path part_file(const sweep_state *s, const char *part, stage reached) {
  return path_of("%s/%s.%s", s->folder.text, safe_file_name(part).text, ENDINGS[reached]);
}

static json_t *part_result(const sweep_state *s, const char *part, stage reached) {
  return json_load_file(part_file(s, part, reached).text, 0, NULL);
}

static json_t *empty_result(const sweep_state *s) {
  return json_pack("{sIs[]s[]}", "seed", (json_int_t)s->plan.seed, "targets", "findings");
}

/* One for each way of sweeping, so that only the same command resumes. */
static path progress_folder(const campaign *job, const fuzz_plan *plan, const json_t *census) {
  const settings *o = job->settings;
  const int64_t numbers[] = {o->seed,     o->cases,          o->no_corpus, o->no_opening,
                             plan->shard, plan->shard_count, plan->engine};
  uint64_t hash = hash_name(0, o->corpus ? o->corpus : "");
  if (o->no_batches) hash = hash_add(hash, 1);
  if (o->no_variations) hash = hash_add(hash, 2);
  if (census) hash = hash_name(hash, text_at(census, "id"));
  for (int i = 0; i < COUNT_OF(numbers); i++) hash = hash_add(hash, (uint64_t)numbers[i]);
  for (int i = 0; i < o->globs.count; i++) hash = hash_name(hash, o->globs.items[i]);
  for (int i = 0; i < o->exclusions.count; i++) hash = hash_name(~hash, o->exclusions.items[i]);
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
  const double seconds = job->program.kind->census ? SECONDS_A_CALL : SECONDS_A_TARGET;
  const schedule budget = {.cases = plan.cases,
                           .seconds_each = by_default ? seconds : (double)INFINITY,
                           .cases_an_operand = by_default ? CASES_AN_OPERAND : 0,
                           .all_related = true};
  return *plan.interrupted || fuzz_targets(job, &plan, budget, NULL, result, err);
}

static pid_t start_part(sweep_state *s, const char *part, stage goal) {
  campaign *job = s->campaign;
  path asked = goal == DONE ? path_of("%s", part) : path_of("%s/%s", part, ENDINGS[goal]);
  fork_executor_open_parts(&job->collection, &(string_list){&(char *){asked.text}, 1},
                           &job->executor);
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
  json_t *result = empty_result(s);
  const bool ran = fuzz_part(s, result, &err);
  if (!ran) json_object_set_new(result, "error", text_to_json(err.text));
  const stage reached = *s->plan.interrupted ? CUT_SHORT : ran ? goal : DONE;
  _exit(!json_write_file(part_file(s, part, reached).text, result, &err));
}

static void end_part(sweep_state *s, const char *part, stage goal, bool was_stopped) {
  FILE *log = s->campaign->settings->log;
  json_auto_t *result = part_result(s, part, DONE);
  if (!result) result = part_result(s, part, goal);
  if (!result && !was_stopped) {
    error ignored;
    result = empty_result(s);
    json_object_set_new(result, "error", json_string("its process ended without a result"));
    json_write_file(part_file(s, part, DONE).text, result, &ignored);
  }
  s->ended += result != NULL;
  EACH_AT(found, result, "findings") {
    const bool is_first = !json_object_get(s->seen, text_at(found, "id"));
    json_object_set_new(s->seen, text_at(found, "id"), json_true());
    if (is_first && !flag_at(found, "known"))
      remark(log, "%s%s: %s with %s\n", line_start(log), text_at(found, "target"),
             text_at(found, "verdict"), text_at(found, "cause"));
  }
}

static void show_progress(const sweep_state *s, stage goal, int done) {
  FILE *log = s->campaign->settings->log;
  const int total = s->parts.count;
  if (*line_start(log) || done % 10 == 0 || done == total)
    remark(log, "%s%s%d of %d %ss, %zu findings, %.0f s%s", line_start(log), HEADINGS[goal], done,
           total, s->campaign->program.kind->part_word, json_object_size(s->seen),
           seconds_now() - s->began, *line_start(log) && done < total ? "" : "\n");
}

static bool has_reached(const sweep_state *s, const char *part, stage goal) {
  for (int reached = (int)goal; reached <= DONE; reached++)
    if (access(part_file(s, part, (stage)reached).text, F_OK) == 0) return true;
  return false;
}

/* However short the time, one part is done, or resuming would get nowhere. */
static bool must_stop(const sweep_state *s) {
  return *s->plan.interrupted || (s->campaign->settings->seconds > 0 && s->ended > 0 &&
                                  seconds_now() - s->began > s->plan.seconds);
}

static void run_parts(sweep_state *s, stage goal) {
  AUTO_LIST left = {0};
  for (int i = 0; i < s->parts.count; i++)
    if (!has_reached(s, s->parts.items[i], goal)) list_add(&left, s->parts.items[i]);
  AUTO_FREE pid_t *pids = must(calloc((size_t)left.count + 1, sizeof *pids));
  int done = s->parts.count - left.count;
  double stopped_at = 0;
  for (int next = 0, running = 0; running || (next < left.count && !must_stop(s)); usleep(5000)) {
    const bool stops_now = stopped_at == 0 && must_stop(s);
    if (stops_now) stopped_at = seconds_now();
    const bool is_late = stopped_at > 0 && seconds_now() > stopped_at + SECONDS_TO_STOP;
    for (int i = 0; i < next; i++) {
      if (pids[i] && (stops_now || is_late)) kill(pids[i], is_late ? SIGKILL : SIGTERM);
      if (!pids[i] || waitpid(pids[i], NULL, WNOHANG) != pids[i]) continue;
      pids[i] = 0;
      running--;
      end_part(s, left.items[i], goal, stopped_at > 0);
      if (has_reached(s, left.items[i], goal)) show_progress(s, goal, ++done);
    }
    for (; stopped_at == 0 && running < s->plan.jobs && next < left.count; next++, running++)
      pids[next] = start_part(s, left.items[next], goal);
    fork_executor_drain(&s->campaign->collection);
  }
}

/* The result of the furthest stage, with whatever only the others have. NULL if there is none. */
static json_t *whole_result(const sweep_state *s, const char *part) {
  json_t *whole = NULL;
  for (int reached = DONE; reached >= CUT_SHORT; reached--) {
    json_auto_t *result = part_result(s, part, (stage)reached);
    if (reached == CUT_SHORT) json_object_del(result, "error"); /* it may come of the stop */
    if (!whole) whole = json_incref(result);
    EACH_AT(entry, result, "targets") {
      if (!has_item(whole, "targets", "name", text_at(entry, "name")))
        json_array_append(json_object_get(whole, "targets"), entry);
    }
    EACH_AT(found, result == whole ? NULL : result, "findings") {
      if (!has_item(whole, "findings", "id", text_at(found, "id")))
        json_array_append(json_object_get(whole, "findings"), found);
    }
  }
  return whole;
}

/* Gives the number of parts that are done. */
static int collect(const sweep_state *s, json_t *summary, json_t *failed, json_t *unreached) {
  int done = 0;
  for (char **part = s->parts.items; part < s->parts.items + s->parts.count; part++) {
    json_auto_t *result = whole_result(s, *part);
    json_t *why = json_object_get(result, "error");
    done += has_reached(s, *part, DONE);
    json_array_extend(json_object_get(summary, "targets"), json_object_get(result, "targets"));
    json_array_extend(json_object_get(summary, "findings"), json_object_get(result, "findings"));
    /* Setting NULL changes nothing. */
    json_object_set(summary, "accept_fixed", json_object_get(result, "accept_fixed"));
    json_object_set(failed, *part, why);
    if (!length_at(result, "targets"))
      SET_TEXT(unreached, *part, "%s",
               why      ? json_string_value(why)
               : result ? "no target of it was chosen"
                        : "the time was up before its turn");
  }
  return done;
}

/* Takes the seed of the results that an earlier run has left, and counts those that are done. */
static int resume(sweep_state *s, json_t *summary) {
  int done = 0, begun = 0;
  for (char **part = s->parts.items; part < s->parts.items + s->parts.count; part++) {
    unlink(part_file(s, *part, CUT_SHORT).text);
    done += has_reached(s, *part, DONE);
    if (!has_reached(s, *part, FIRST_LOOK) || begun++) continue;
    json_auto_t *result = whole_result(s, *part);
    if (result) s->plan.seed = (uint64_t)integer_at(result, "seed");
    json_object_set(summary, "seed", json_object_get(result, "seed"));
  }
  if (begun)
    remark(s->campaign->settings->log, "resuming: %d of %d %ss are done; the seed is %lld\n", done,
           s->parts.count, s->campaign->program.kind->part_word, (long long)s->plan.seed);
  return done;
}

/* A run of some functions only must also know the groups that the corpus expects of the others.
 * This replays those cases, and gives a new list of their groups. */
static json_t *groups_known_elsewhere(const sweep_state *s) {
  campaign *job = s->campaign;
  const settings *given = job->settings;
  json_auto_t *with_cases = json_object();
  if (!given->no_corpus) note_parts_of_cases(corpus_folder(given), with_cases);
  for (int i = 0; i < s->parts.count; i++)
    if (has_reached(s, s->parts.items[i], FIRST_LOOK))
      json_object_del(with_cases, s->parts.items[i]);
  settings quiet = *given;
  quiet.globs = (string_list){0};
  quiet.log = NULL;
  quiet.seconds = -1;
  json_auto_t *seen = json_object();
  sweep_state others = {job, s->plan, path_of("%s-known", s->folder.text), .seen = seen};
  others.plan.cases = 1;
  for (int i = 0; i < job->collection.parts.count; i++)
    if (json_object_get(with_cases, job->collection.parts.items[i]))
      list_add(&others.parts, job->collection.parts.items[i]);
  quiet.cases = 1;
  job->settings = &quiet;
  run_parts(&others, FIRST_LOOK);
  job->settings = given;
  json_t *groups = json_array();
  for (int i = 0; i < others.parts.count; i++) {
    json_auto_t *result = whole_result(&others, others.parts.items[i]);
    EACH_AT(found, result, "findings") {
      if (flag_at(found, "known")) json_array_append(groups, json_object_get(found, "group"));
    }
  }
  remove_tree(others.folder.text);
  list_free(&others.parts);
  return groups;
}

bool sweep(campaign *job, const fuzz_plan *plan, json_t *summary, error *err) {
  const source_kind *kind = job->program.kind;
  json_auto_t *census = kind->census ? kind->census(&job->program) : NULL;
  json_auto_t *seen = json_object();
  sweep_state s = {job, *plan, progress_folder(job, plan, census), .began = seconds_now(),
                   .seen = seen};
  for (int i = plan->shard; i < job->parts.count; i += plan->shard_count)
    list_add(&s.parts, job->parts.items[i]);
  const int total = s.parts.count, resumed = resume(&s, summary);
  for (int goal = census && job->settings->seconds > 0 ? FIRST_LOOK : DONE; goal <= DONE; goal++)
    run_parts(&s, (stage)goal);
  json_auto_t *failed = json_object(), *unreached = json_object();
  /* With -t, the user has not asked about the rest of the library. */
  const bool is_whole = !job->settings->globs.count;
  if (is_whole) json_object_update(unreached, json_object_get(census, "unreached"));
  for (int i = 0; is_whole && i < job->collection.parts.count; i++)
    if (is_excluded(job->settings, job->collection.parts.items[i]))
      SET_TEXT(unreached, job->collection.parts.items[i], "it was excluded");
  const int done = collect(&s, summary, failed, unreached);
  const bool has_new = count_findings(summary, NULL, false) > 0;
  json_auto_t *known = census && has_new ? groups_known_elsewhere(&s) : json_array();
  list_free(&s.parts);
  if (done == total) remove_tree(s.folder.text);
  json_object_set_new(summary, "sweep",
                      json_pack("{sisisisO}", "operators", total, "done", done, "resumed", resumed,
                                "failed", failed));
  if (census)
    json_object_set_new(summary, "harvest",
                        json_pack("{sOsIsOsO}", "modules", json_object_get(census, "modules"),
                                  "public", is_whole ? integer_at(census, "public") : 0,
                                  "unreached", unreached, "known_groups", known));
  if (length_at(summary, "targets") || *plan->interrupted) return true;
  void *first = json_object_iter(failed);
  return first ? FAIL(err, "%s: %s", json_object_iter_key(first),
                      json_string_value(json_object_iter_value(first)))
               : FAIL(err, "the %ss chosen have no target that can be run", kind->part_word);
}
