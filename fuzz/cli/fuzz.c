#include "fuzz/campaign/run_store.h"
#include "fuzz/campaign/run_summary.h"
#include "fuzz/campaign/shard.h"
#include "fuzz/campaign/suggest.h"
#include "fuzz/campaign/sweep.h"
#include "fuzz/report/report.h"
#include "fuzz/report/screen.h"
#include "fuzz/report/strict.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 30, MOST_SEED_ELEMENTS = 1 << 14 };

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

/* Where a finding is saved as it arises, unless this process has a part of a sweep. */
static struct {
  run_store *store;
  const json_t *summary;
} saving;

/* A failure to write shows when the target ends. */
static void save_so_far(const findings *f, const tally *so_far) {
  if (!saving.store) return;
  error later;
  json_t *summary = summary_so_far(saving.summary, saving.store->campaign, f, so_far);
  run_store_checkpoint(saving.store, summary, &later);
  saving.store->findings_saved = SIZE_MAX; /* they are yet to be explained */
  json_decref(summary);
}

/* Names each new witness at once. The counts are rewritten on a terminal, and rare in a log. */
static void show_progress(const findings *f, const tally *so_far, double seconds) {
  static const target *current;
  static double last;
  static int announced;
  const bool is_terminal = isatty(STDERR_FILENO);
  if (current != f->target) last = announced = 0;
  current = f->target;
  if (announced < f->entry_count) save_so_far(f, so_far);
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

static bool make_plan(const campaign *w, const shard_choice *shard, fuzz_plan *plan, error *err) {
  const options *o = w->options;
  *plan = (fuzz_plan){.seed = shard->seed < 0 ? unique_number() >> 33 : (uint64_t)shard->seed,
                      .jobs = (int)o->jobs,
                      .shard = shard->index,
                      .shard_count = shard->count ? shard->count : 1,
                      .seeds.from_pool = !o->no_corpus,
                      .opening = !o->no_opening,
                      .cases = o->cases < 0 ? UINT64_MAX : (uint64_t)o->cases,
                      .interrupted = &interrupted,
                      .on_progress = show_progress};
  plan->engine = default_engine(&w->program);
  if (o->engine && !parse_engine(o->engine, &plan->engine, err)) return false;
  if (plan->engine == ENGINE_AFL && !afl_is_installed(err)) return false;
  if (plan->engine != ENGINE_EXHAUSTIVE &&
      (o->max_rank & o->max_extent & o->max_stride & o->max_offset) >= 0)
    return FAIL(err, "the --max options are the bounds of --engine exhaustive");
  const bool ends_by_itself = o->cases >= 0 || plan->engine == ENGINE_EXHAUSTIVE;
  plan->seconds = o->seconds > 0 ? o->seconds : ends_by_itself ? (double)INFINITY : DEFAULT_SECONDS;
  return true;
}

/* This shard's cases, or -1 if they are too many to count. */
static int64_t plan_exhaustive(const options *o, const signature *sig, fuzz_plan *plan) {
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

bool fuzz_target(campaign *w, const target *t, fuzz_plan *plan, related_causes *related,
                 json_t *summary, error *err) {
  const double began = seconds_now();
  findings *f = must(calloc(1, sizeof *f));
  f->executor = &w->executor;
  f->target = t;
  f->out_folder = w->options->out;
  json_t *fixed_cases = json_array();
  bool ran = true;
  for (const named_case *c = w->cases; ran && !interrupted && c < w->cases + w->case_count; c++)
    if (c->file.target == t) ran = learn_case(f, c, plan, fixed_cases, err);
  int64_t total =
      plan->engine == ENGINE_EXHAUSTIVE ? plan_exhaustive(w->options, &t->sig, plan) : 0;
  fuzz_result result = {0};
  plan->seconds = fmax(plan->seconds - (seconds_now() - began), plan->seconds / 2);
  if (related) related_causes_apply(related, f);
  ran = ran && supervise(plan, f, &result, err);
  if (related) related_causes_record(related, f);
  if (total < 0 && result.ran_out && plan->cases > result.tally.cases)
    total = (int64_t)result.tally.cases;
  if (ran) {
    print_progress(f, &result.tally, result.seconds);
    fputc('\n', stderr);
    summary_add(summary, w, plan, &result, f, total);
    summary_add_fixed(summary, w, fixed_cases);
  }
  json_decref(fixed_cases);
  free(plan->seeds.cases);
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

static void note_not_reached(json_t *summary, const target *t) {
  if (!json_object_get(summary, "not_reached"))
    json_object_set_new(summary, "not_reached", json_array());
  json_array_append_new(json_object_get(summary, "not_reached"), text_to_json(t->name));
}

/* An example with many tensors has the parts NAME, NAME#2 and so on, which share operands. */
static bool are_parts_of_one_example(const target *a, const target *b) {
  const char *mark = strrchr(b->name, '#');
  const size_t stem = mark ? (size_t)(mark - b->name) : 0;
  return a->by_example && b->by_example && stem && strncmp(a->name, b->name, stem) == 0 &&
         (!a->name[stem] || a->name[stem] == '#') && a->line == b->line;
}

static bool has_clang(void) { return program_on_path(compiler_for(BUILD_LIBFUZZER, false)); }

static int fuzz_targets(campaign *w, error *err) {
  const options *o = w->options;
  fuzz_plan plan;
  shard_choice shard;
  run_store store;
  const bool is_sweep = w->collection.program != NULL;
  if (!choose_shard(w, &shard, err) || !make_plan(w, &shard, &plan, err) ||
      (!o->no_corpus && !is_sweep && !campaign_load_corpus(w, err)) ||
      !run_store_open(&store, w, err))
    return EXIT_BAD_INPUT;
  /* A second signal ends the process at once. */
  const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  const int count = is_sweep ? w->parts.count : w->selected_count;
  fprintf(stderr, "fuzzing %d %s%s with engine %s%s, seed %" PRIu64 "\n", count,
          is_sweep ? "operator" : "target", count > 1 ? "s" : "", ENGINE_NAMES[plan.engine],
          w->program.build == BUILD_PLAIN && !w->program.in_python ? " and no sanitizers" : "",
          plan.seed);
  if (w->program.build == BUILD_PLAIN && !w->program.in_python && !o->no_sanitizers && !o->engine &&
      !has_clang())
    fputs("clang is missing, or was when layoutfuzz was built; for libFuzzer and the sanitizers, "
          "install the packages clang and libclang-rt-dev\n",
          stderr);
  json_t *summary = json_pack("{sisssIsbs[]s[]}", "layoutfuzz", 1, "engine",
                              ENGINE_NAMES[plan.engine], "seed", (json_int_t)plan.seed,
                              "sanitizers", w->program.build != BUILD_PLAIN, "targets", "findings");
  if (shard.count) {
    fprintf(stderr, "shard %d/%d\n", shard.index, shard.count);
    json_object_update_new(summary, json_pack("{s[ii]sb}", "shard", shard.index, shard.count,
                                              "seed_drawn", shard.seed < 0));
  }
  bool ran = !is_sweep || sweep(w, &plan, summary, err);
  saving.store = &store;
  saving.summary = summary;
  double seconds_left = plan.seconds;
  related_causes parts = {0};
  const target *previous = NULL;
  for (int i = 0, left = w->selected_count; ran && left; i++) {
    if (!w->selected[i]) continue;
    if (interrupted && left < w->selected_count) { /* a summary needs one target */
      note_not_reached(summary, &w->executor.targets[i]);
      left--;
      continue;
    }
    fuzz_plan own = plan;
    own.seconds = fmax(seconds_left / left--, plan.seconds / w->selected_count / 2);
    const target *t = &w->executor.targets[i];
    if (!previous || !are_parts_of_one_example(previous, t)) parts.count = 0;
    previous = t;
    ran =
        fuzz_target(w, t, &own, &parts, summary, err) && run_store_checkpoint(&store, summary, err);
    seconds_left -= own.seconds;
  }
  free(parts.items);
  summary_finish(summary, interrupted);

  /* What earlier targets gave is kept, even if a later one was in error. */
  error later;
  const bool has_results = json_array_size(json_object_get(summary, "targets")) > 0;
  if (has_results && !run_store_publish(&store, summary, ran ? err : &later)) ran = false;
  saving.store = NULL;
  run_store_close(&store);
  if (has_results && o->json) print_json(json_incref(summary));
  const path stored = path_of("%s/findings", o->out);
  char *accept = count_findings(summary, NULL, false) && !o->no_corpus && is_directory(stored.text)
                     ? next_command(w, "accept", WORDS(stored.text))
                     : NULL;
  if (has_results && !o->json) print_run(summary, accept);
  free(accept);
  const int status = !ran || (!is_sweep && !every_target_ran(summary, err)) ? EXIT_BAD_INPUT
                     : o->strict                            ? strict_status(summary, err)
                     : count_findings(summary, NULL, false) ? EXIT_FINDING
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
  return with_campaign(o, build, fuzz_targets, err);
}
