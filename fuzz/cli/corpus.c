/* The command `corpus`, and its actions `merge` and `prune`. */
#include "fuzz/cli/commands.h"
#include "fuzz/corpus/pool.h"
#include "fuzz/corpus/upkeep.h"
#include "fuzz/source/cuda.h"

static void print_upkeep(const options *o, const upkeep *u) {
  const int sign = u->merges ? 1 : -1;
  const char *key = u->merges ? "added" : "removed";
  const int changed = (int)json_array_size(u->changed_cases);
  const int cases = u->cases + sign * changed, inputs = u->inputs + sign * u->changed_inputs;
  if (o->json) {
    print_json(json_pack("{sisbs{sisisO}s{sisi}}", "layoutfuzz", 1, "dry_run", o->dry_run, "cases",
                         "before", u->cases, "after", cases, key, u->changed_cases, "inputs",
                         "before", u->inputs, "after", inputs));
    return;
  }
  const char *verb = !o->dry_run ? key : u->merges ? "would add" : "would remove";
  EACH_ITEM(name, u->changed_cases) printf("%s %s\n", verb, json_string_value(name));
  printf("cases in %s: %s %d, making %d\n", u->corpus, verb, changed, cases);
  printf("inputs in %s: %s %d, making %d\n", u->out, verb, u->changed_inputs, inputs);
}

static bool can_prune(const settings *run, error *err) {
  if (run->paths.count)
    return FAIL(err, "corpus prune takes its folders as --corpus DIR and --out DIR, not as '%s'",
                run->paths.items[0]);
  if (run->corpus && !is_directory(run->corpus))
    return FAIL(err, "there is no corpus folder %s", run->corpus);
  return is_directory(corpus_folder(run)) || is_directory(run->out) ||
         FAIL(err, "there is nothing to prune: no folder %s, and no folder %s", corpus_folder(run),
              run->out);
}

/* Changes only the corpus that --corpus names or that lies in the working folder, never the
 * installed one. */
static bool merge_or_prune(const options *o, campaign *job, bool merges, error *err) {
  const settings *run = &o->run;
  if (merges && !run->paths.count)
    return FAIL(err, "corpus merge needs output folders or corpora to take from");
  if (!merges && !can_prune(run, err)) return false;
  const char *corpus = corpus_folder(run);
  if (!run->no_corpus && is_directory(corpus) && !campaign_load(job, corpus, err)) return false;
  const int own_cases = job->cases.count;
  for (int i = 0; i < run->paths.count; i++) {
    const char *folder = run->paths.items[i];
    if (!is_directory(folder)) return FAIL(err, "there is no folder %s", folder);
    if (!run->no_corpus && !is_output_folder(folder) && !campaign_load(job, folder, err))
      return false;
  }
  json_auto_t *changed = json_array();
  coverage_meter *meter = job->program.measured.count ? &job->meter : NULL;
  upkeep u = {&job->executor, meter,       &job->cases, own_cases,  corpus,
              run->out,       &run->paths, merges,      o->dry_run, .changed_cases = changed};
  if (!upkeep_run(&u, err)) return false;
  print_upkeep(o, &u);
  return true;
}

int run_corpus(const options *o, campaign *job, error *err) {
  enum { MERGE, PRUNE, COVERAGE };
  static const char *const actions[] = {"merge", "prune", "coverage"};
  const string_list *words = &o->run.paths;
  if (!words->count) return BAD_INPUT(err, "corpus needs merge, prune or coverage after it");
  const int action = name_index(words->items[0], actions, COUNT_OF(actions));
  if (action == NONE)
    return BAD_INPUT(err, "unknown command 'corpus %s'; %s", words->items[0],
                     hint_among(words->items[0], actions, COUNT_OF(actions)).text);
  options rest = *o;
  rest.run.paths = (string_list){words->items + 1, words->count - 1};
  const string_list *names = &o->run.source.names;
  bool can_measure = names->count == 0;
  for (int i = 0; i < names->count; i++) can_measure |= is_code_name(names->items[i]);
  if (!can_measure && action != MERGE)
    return BAD_INPUT(
        err, "corpus %s measures the code that it compiles, so it needs a .c or .cpp SOURCE",
        words->items[0]);
  for (int i = 0; i < names->count && action == COVERAGE; i++)
    if (is_cuda_name(names->items[i]))
      return BAD_INPUT(err, "corpus coverage cannot count the lines of %s, or of any .cu SOURCE",
                       names->items[i]);
  job = &(campaign){0};
  const bool done = campaign_open(job, &rest.run, TO_MEASURE, err) &&
                    (action == COVERAGE ? corpus_coverage(&rest, job, err)
                                        : merge_or_prune(&rest, job, action == MERGE, err));
  campaign_close(job);
  return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
