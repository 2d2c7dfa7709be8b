#include "fuzz/cli/corpus.h"

#include "fuzz/report/run_file.h"

#include <string.h>

/* It is what a CI cache keeps of an output folder. */
static bool holds_pools(const char *folder) {
  const path slashed = path_of("/%s%s", folder, text_ends_with(folder, "/") ? "" : "/");
  return text_ends_with(slashed.text, "/" POOLS_NAME "/");
}

bool is_output_folder(const char *folder) {
  return holds_pools(folder) || is_directory(path_of("%s/" POOLS_NAME, folder).text) ||
         is_directory(path_of("%s/" OTHER_RUNS_NAME, folder).text) ||
         is_directory(path_of("%s/findings", folder).text);
}

string_list list_inputs(const char *out_folder, const target *t) {
  const path pool = pool_folder(out_folder, t->name);
  if (is_directory(pool.text) || !holds_pools(out_folder)) return list_folder(pool.text);
  return list_folder(path_of("%s/%s", out_folder, safe_file_name(t->name).text).text);
}

bool decode_input(const char *name, const target *t, engine_input *input, case_file *file) {
  if (!input_read(name, input)) return false;
  *file = (case_file){.target = t};
  decode_case(&t->sig, input->bytes, input->size, NULL, &file->c);
  return true;
}

typedef bool (*corpus_action)(campaign *w, coverage_meter *g, error *err);

static bool find_action(const options *o, corpus_action *action, error *err) {
  static const struct {
    const char *name;
    corpus_action action;
  } actions[] = {{"merge", corpus_merge}, {"prune", corpus_prune}, {"coverage", corpus_coverage}};
  if (!o->paths.count) return FAIL(err, "corpus needs merge, prune or coverage after it");
  name_hint hint = {.typed = o->paths.items[0]};
  for (int i = 0; i < COUNT_OF(actions); i++) {
    *action = actions[i].action;
    if (strcmp(hint.typed, actions[i].name) == 0) return true;
    hint_consider(&hint, actions[i].name);
  }
  return FAIL(err, "unknown command 'corpus %s'; %s", hint.typed, hint_text(&hint).text);
}

int run_corpus(const options *given, error *err) {
  corpus_action action;
  if (!find_action(given, &action, err)) return EXIT_BAD_INPUT;
  options o = *given;
  o.paths = (string_list){given->paths.items + 1, given->paths.count - 1};
  const bool measured = can_measure(&o.sources);
  if (!measured && action != corpus_merge) {
    error_set(err, "corpus %s measures the code that it compiles, so it needs a .c or .cpp SOURCE",
              given->paths.items[0]);
    return EXIT_BAD_INPUT;
  }
  campaign w = {.options = &o};
  coverage_meter g = {0};
  const bool built =
      measured ? meter_open(&g, &w.program, &o.sources, &o.compiler_flags, err)
               : program_prepare(&w.program, &o.sources, &o.compiler_flags, BUILD_ANY, err);
  const bool done = built && campaign_start(&w, err) && action(&w, measured ? &g : NULL, err);
  campaign_stop(&w);
  meter_close(&g);
  return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
