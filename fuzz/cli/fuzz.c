#include "fuzz/cli/run_summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 30 };

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number) {
  (void)number;
  interrupted = 1;
}

static void print_progress(const findings *f, const tally *so_far, double seconds) {
  int known = 0, fresh = 0;
  for (const finding_entry *e = f->entries; e < f->entries + f->entry_count; e++)
    if (e->found_after) ++*(e->known ? &known : &fresh);
  fprintf(stderr, "%s%s: %" PRIu64 " cases, %.0f/s, failing layouts: %d new, %d known",
          isatty(STDERR_FILENO) ? "\r\033[K" : "", f->target->name, so_far->cases,
          (double)so_far->cases / fmax(seconds, 1e-3), fresh, known);
}

/* Names each new witness at once. The counts are rewritten on a terminal, and rare in a log. */
static void show_progress(const findings *f, const tally *so_far, double seconds) {
  static const target *current;
  static double last;
  static int announced;
  const bool is_terminal = isatty(STDERR_FILENO);
  if (current != f->target) last = announced = 0;
  current = f->target;
  for (; announced < f->entry_count; announced++) {
    const finding_entry *e = &f->entries[announced];
    if (e->known || e->superseded) continue;
    fprintf(stderr, "%s%s, variant %s: %s with %s\n", is_terminal ? "\r\033[K" : "", current->name,
            current->variants[e->witness.cause.variant].name,
            VERDICT_NAMES[e->witness.outcome.verdict],
            cause_text(&current->sig, &e->witness.cause).text);
  }
  if (seconds - last < (is_terminal ? 0.1 : 10)) return;
  last = seconds;
  print_progress(f, so_far, seconds);
  if (!is_terminal) fputc('\n', stderr);
}

static bool parse_engine(const char *name, engine *chosen, error *err) {
  name_hint hint = {.typed = name};
  for (*chosen = 0; *chosen < ENGINE_COUNT; ++*chosen) {
    if (strcmp(name, ENGINE_NAMES[*chosen]) == 0) return true;
    hint_consider(&hint, ENGINE_NAMES[*chosen]);
  }
  return FAIL(err, "unknown engine '%s'; %s", name, hint_text(&hint).text);
}

static bool parse_shard(const char *text, campaign *plan, error *err) {
  char *slash, *end = NULL;
  const long index = strtol(text, &slash, 10);
  const long count = slash > text && *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
  if (!end || *end || index < 0 || index >= count || count > 1000000)
    return FAIL(err, "--shard needs I/N with I from 0 to N-1, not '%s'", text);
  plan->shard = (int)index;
  plan->shard_count = (int)count;
  return true;
}

static bool make_plan(const workbench *w, campaign *plan, error *err) {
  const options *o = w->options;
  *plan = (campaign){.seed = (uint64_t)o->seed,
                     .jobs = (int)o->jobs,
                     .shard_count = 1,
                     .opening = !o->no_opening,
                     .cases = o->cases < 0 ? UINT64_MAX : (uint64_t)o->cases,
                     .interrupted = &interrupted,
                     .on_progress = show_progress};
  plan->engine = default_engine(&w->program);
  if (o->engine && !parse_engine(o->engine, &plan->engine, err)) return false;
  if (o->shard && !parse_shard(o->shard, plan, err)) return false;
  if (plan->engine != ENGINE_EXHAUSTIVE &&
      (o->max_rank & o->max_extent & o->max_stride & o->max_offset) >= 0)
    return FAIL(err, "the --max options are the bounds of --engine exhaustive");
  uint32_t drawn = (uint32_t)getpid();
  if (o->seed < 0 && getrandom(&drawn, sizeof drawn, 0) < 0)
    drawn ^= (uint32_t)(seconds_now() * 1e3);
  if (o->seed < 0) plan->seed = drawn >> 1;
  const bool ends_by_itself = o->cases >= 0 || plan->engine == ENGINE_EXHAUSTIVE;
  plan->seconds = o->seconds > 0 ? o->seconds : ends_by_itself ? (double)INFINITY : DEFAULT_SECONDS;
  return true;
}

/* This shard's cases, or -1 if they are too many to count. */
static int64_t plan_exhaustive(const options *o, const signature *sig, campaign *plan) {
  plan->bounds =
      choose_bounds(sig, (bounds){(int)o->max_rank, o->max_extent, o->max_stride, o->max_offset});
  const int64_t all = enumerate_cases(sig, plan->bounds, 20000000, NULL, NULL);
  return all < 0 ? all : (all + plan->shard_count - 1 - plan->shard) / plan->shard_count;
}

/* Leaves in plan->seconds the time that it took, less any spent on hangs. */
static bool fuzz_target(workbench *w, const target *t, campaign *plan, json_t *summary,
                        error *err) {
  const double began = seconds_now();
  findings *f = must(calloc(1, sizeof *f));
  f->client = &w->client;
  f->target = t;
  f->out_folder = w->options->out;
  bool ran = true;
  for (const named_case *c = w->cases; ran && !interrupted && c < w->cases + w->case_count; c++)
    if (c->file.target == t) ran = findings_learn(f, &c->file, c->name, err);
  int64_t total =
      plan->engine == ENGINE_EXHAUSTIVE ? plan_exhaustive(w->options, &t->sig, plan) : 0;
  campaign_result result = {0};
  plan->seconds = fmax(plan->seconds - (seconds_now() - began), plan->seconds / 2);
  ran = ran && supervise(plan, f, &result, err);
  if (total < 0 && result.ran_out && plan->cases > result.tally.cases)
    total = (int64_t)result.tally.cases;
  if (ran) {
    print_progress(f, &result.tally, result.seconds);
    fputc('\n', stderr);
    summary_add(summary, w, plan, &result, f, total);
  }
  findings_free(f);
  free(f);
  plan->seconds = seconds_now() - began - result.hang_seconds;
  return ran;
}

static bool every_target_ran(const json_t *summary, error *err) {
  const json_t *t;
  size_t i;
  json_array_foreach(json_object_get(summary, "targets"), i, t) {
    const json_int_t cases = json_integer_value(json_object_get(t, "cases"));
    if (cases == json_integer_value(json_object_get(t, "skipped")) && !interrupted)
      return FAIL(err,
                  "no case of target '%s' ran: all %" PRId64
                  " were skipped. Narrow its signature to "
                  "the cases that it takes",
                  json_string_value(json_object_get(t, "name")), (int64_t)cases);
  }
  return true;
}

static int fuzz_targets(workbench *w, error *err) {
  const options *o = w->options;
  campaign plan;
  if (!make_plan(w, &plan, err) || (!o->no_corpus && !workbench_load_corpus(w, err)) ||
      !make_directories(o->out, err))
    return EXIT_BAD_INPUT;
  /* A second signal ends the process at once. */
  const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  fprintf(stderr, "fuzzing %d target%s with engine %s%s, seed %" PRIu64 "\n", w->selected_count,
          w->selected_count > 1 ? "s" : "", ENGINE_NAMES[plan.engine],
          w->program.build == BUILD_PLAIN ? " and no sanitizers" : "", plan.seed);
  json_t *summary = json_pack("{sisssIsbs[]s[]}", "layoutfuzz", 1, "engine",
                              ENGINE_NAMES[plan.engine], "seed", (json_int_t)plan.seed,
                              "sanitizers", w->program.build != BUILD_PLAIN, "targets", "findings");
  if (o->shard)
    json_object_set_new(summary, "shard", json_pack("[ii]", plan.shard, plan.shard_count));
  bool ran = true;
  double seconds_left = plan.seconds;
  for (int i = 0, left = w->selected_count; ran && !interrupted && left; i++) {
    if (!w->selected[i]) continue;
    campaign own = plan;
    own.seconds = fmax(seconds_left / left--, plan.seconds / w->selected_count / 2);
    ran = fuzz_target(w, &w->client.targets[i], &own, summary, err);
    seconds_left -= own.seconds;
  }
  json_object_set_new(summary, "interrupted", json_boolean(interrupted));

  /* What earlier targets gave is kept, even if a later one was in error. */
  error later;
  const bool has_results = json_array_size(json_object_get(summary, "targets")) > 0;
  if (has_results &&
      !json_write_file(path_of("%s/" RUN_SUMMARY_NAME, o->out).text, summary, ran ? err : &later))
    ran = false;
  if (has_results && o->json) print_json(json_incref(summary));
  if (has_results && !o->json) print_run(summary, w);
  const int status = !ran || !every_target_ran(summary, err) ? EXIT_BAD_INPUT
                     : summary_count(summary, false)         ? EXIT_FINDING
                                                             : EXIT_NOTHING_NEW;
  json_decref(summary);
  return status;
}

int run_fuzz(const options *o, error *err) {
  engine chosen = ENGINE_RANDOM;
  if (o->engine && !parse_engine(o->engine, &chosen, err)) return EXIT_BAD_INPUT;
  const build_kind build = chosen == ENGINE_AFL         ? BUILD_AFL
                           : chosen == ENGINE_LIBFUZZER ? BUILD_LIBFUZZER
                                                        : BUILD_ANY;
  if (build != BUILD_ANY && o->no_sanitizers) {
    error_set(err, "--no-sanitizers goes with --engine random or exhaustive");
    return EXIT_BAD_INPUT;
  }
  return with_workbench(o, build, fuzz_targets, err);
}
