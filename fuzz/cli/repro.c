#include "fuzz/explain/repro.h"

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/suggest.h"

#include <stdlib.h>
#include <string.h>

static bool deliver(const campaign *w, const char *language, const char *text,
                    const char *how_to_run, error *err) {
  const options *o = w->options;
  if (o->output && !write_file(o->output, text, strlen(text), err)) return false;
  if (o->json)
    print_json(json_pack("{sisssoso}", "layoutfuzz", 1, "lang", language, "run",
                         text_to_json(how_to_run), "program", text_to_json(text)));
  else if (o->output)
    printf("Wrote %s\nNext: %s\n", o->output, how_to_run);
  else
    fputs(text, stdout);
  return true;
}

static int write_reproducer(campaign *w, error *err) {
  const options *o = w->options;
  const named_case *given = campaign_only_case(w, err);
  if (!given) return EXIT_BAD_INPUT;
  const target *t = given->file.target;
  const char *language = t->framework[0] ? t->framework : o->lang ? o->lang : "c";
  if (o->lang && strcmp(o->lang, language) != 0) {
    error_set(err, "'%s' takes %s tensors, so its reproducer is --lang %s", t->name, language,
              language);
    return EXIT_BAD_INPUT;
  }
  const bool is_c = strcmp(language, "c") == 0;
  witness found;
  bool done = campaign_first_failure(w, given, &found, err);
  if (done && !is_failure(found.outcome.verdict))
    fprintf(stderr, "%s does not fail (%s), so this program should pass\n", given->name,
            VERDICT_NAMES[found.outcome.verdict]);
  const char *file_name = o->output ? o->output : is_c ? "repro.c" : "repro.py";
  char *how_to_run = is_c ? build_command(w, file_name, found.outcome.verdict)
                          : must(strdup(path_of("python3 %s", shell_quoted(file_name).text).text));
  char *text = !done             ? NULL
               : t->framework[0] ? repro_of_python_target(&w->executor, &found, err)
               : is_c            ? repro_in_c(&w->executor, &found, how_to_run, err)
                      : repro_in_python(&w->executor, &found, strcmp(language, "torch") == 0, err);
  done = text && deliver(w, language, text, how_to_run, err);
  free(text);
  free(how_to_run);
  witness_free(&found);
  return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}

int run_repro(const options *o, error *err) {
  if (!o->lang || (o->sources.count && is_python_source(o->sources.items[0])) ||
      !strcmp(o->lang, "c") || !strcmp(o->lang, "numpy") || !strcmp(o->lang, "torch"))
    return with_campaign(o, BUILD_ANY, write_reproducer, err);
  error_set(err, "--lang is c, numpy or torch, not '%s'", o->lang);
  return EXIT_BAD_INPUT;
}
