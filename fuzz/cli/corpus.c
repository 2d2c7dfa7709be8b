/* The command `corpus`, and its actions `merge` and `prune`. */
#include "fuzz/cli/commands.h"
#include "fuzz/corpus/pool.h"
#include "fuzz/corpus/upkeep.h"

#include <string.h>

/* `sign` is that of the change in the counts. */
static void print_upkeep(const options *o, const upkeep *u, int sign) {
  const char *key = sign > 0 ? "added" : "removed";
  const int changed = (int)json_array_size(u->changed_cases);
  const int cases = u->cases + sign * changed, inputs = u->inputs + sign * u->changed_inputs;
  if (o->json) {
    print_json(json_pack("{sisbs{sisisO}s{sisi}}", "layoutfuzz", 1, "dry_run", o->dry_run, "cases",
                         "before", u->cases, "after", cases, key, u->changed_cases, "inputs",
                         "before", u->inputs, "after", inputs));
    return;
  }
  const char *verb = !o->dry_run ? key : sign > 0 ? "would add" : "would remove";
  for (int i = 0; i < changed; i++)
    printf("%s %s\n", verb, json_string_value(json_array_get(u->changed_cases, (size_t)i)));
  printf("cases in %s: %s %d, making %d\n", u->corpus, verb, changed, cases);
  printf("inputs in %s: %s %d, making %d\n", u->out, verb, u->changed_inputs, inputs);
}

/* It changes only a corpus that is named, or lies here: never the one that is installed. */
static bool keep_up(const options *o, campaign *job, bool merges, error *err) {
  const settings *run = &o->run;
  const char *corpus = corpus_folder(run);
  if (!run->no_corpus && is_directory(corpus) && !campaign_load(job, corpus, err)) return false;
  const int own_cases = job->cases.count;
  for (int i = 0; i < run->paths.count; i++) {
    const char *folder = run->paths.items[i];
    if (!is_directory(folder)) return FAIL(err, "there is no folder %s", folder);
    if (!run->no_corpus && !is_output_folder(folder) && !campaign_load(job, folder, err))
      return false;
  }
  upkeep u = {&job->executor,
              job->program.measured.count ? &job->meter : NULL,
              &job->cases,
              own_cases,
              corpus,
              run->out,
              &run->paths,
              o->dry_run,
              .changed_cases = json_array()};
  const bool done = merges ? upkeep_merge(&u, err) : upkeep_prune(&u, err);
  if (done) print_upkeep(o, &u, merges ? 1 : -1);
  json_decref(u.changed_cases);
  return done;
}

static bool prune(const options *o, campaign *job, error *err) {
  const settings *run = &o->run;
  if (run->paths.count)
    return FAIL(err, "corpus prune takes its folders as --corpus DIR and --out DIR, not as '%s'",
                run->paths.items[0]);
  if (run->corpus && !is_directory(run->corpus))
    return FAIL(err, "there is no corpus folder %s", run->corpus);
  if (!is_directory(corpus_folder(run)) && !is_directory(run->out))
    return FAIL(err, "there is nothing to prune: no folder %s, and no folder %s",
                corpus_folder(run), run->out);
  return keep_up(o, job, false, err);
}

static bool merge(const options *o, campaign *job, error *err) {
  return o->run.paths.count
             ? keep_up(o, job, true, err)
             : FAIL(err, "corpus merge needs output folders or corpora to take from");
}

typedef bool (*corpus_action)(const options *o, campaign *job, error *err);

static bool find_action(const string_list *words, corpus_action *action, error *err) {
  static const struct {
    const char *name;
    corpus_action action;
  } actions[] = {{"merge", merge}, {"prune", prune}, {"coverage", corpus_coverage}};
  if (!words->count) return FAIL(err, "corpus needs merge, prune or coverage after it");
  name_hint hint = {.typed = words->items[0]};
  for (int i = 0; i < COUNT_OF(actions); i++) {
    *action = actions[i].action;
    if (strcmp(hint.typed, actions[i].name) == 0) return true;
    hint_consider(&hint, actions[i].name);
  }
  return FAIL(err, "unknown command 'corpus %s'; %s", hint.typed, hint_text(&hint).text);
}

int run_corpus(const options *o, campaign *job, error *err) {
  const string_list *words = &o->run.paths;
  corpus_action action;
  if (!find_action(words, &action, err)) return EXIT_BAD_INPUT;
  options rest = *o;
  rest.run.paths = (string_list){words->items + 1, words->count - 1};
  const string_list *names = &o->run.source.names;
  bool can_measure = names->count == 0;
  for (int i = 0; i < names->count; i++) can_measure |= is_code_name(names->items[i]);
  if (!can_measure && action != merge) {
    error_set(err, "corpus %s measures the code that it compiles, so it needs a .c or .cpp SOURCE",
              words->items[0]);
    return EXIT_BAD_INPUT;
  }
  job = &(campaign){0};
  const bool done = campaign_open(job, &rest.run, TO_MEASURE, err) && action(&rest, job, err);
  campaign_close(job);
  return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
