/* The command `replay`. */
#include "fuzz/campaign/replay.h"

#include "fuzz/campaign/suggest.h"
#include "fuzz/cli/commands.h"
#include "fuzz/explain/explain.h"

#include <stdlib.h>

static void print_values(const char *label, json_t *tensors) {
  const char *name;
  json_t *values;
  json_object_foreach(tensors, name, values) {
    printf("  %-10s %s = ", label, name);
    json_dumpf(values, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
  }
}

static phrase expectation_text(const case_file *file, int variant) {
  phrase out;
  PRINT_TO(out.text, "%s", VERDICT_NAMES[file->expect[variant]]);
  if (is_failure(file->expect[variant]) && file->symptoms[variant] != SYMPTOM_UNKNOWN)
    APPEND(out.text, ", with the symptom %s", SYMPTOM_NAMES[file->symptoms[variant]]);
  return out;
}

static void print_result(const named_case *c, const json_t *result) {
  const target *t = c->file.target;
  printf("%s:", c->name);
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name;
    printf("%s %s %s", v ? "," : "", name, text_at(json_object_get(result, "verdicts"), name));
    if (lists(json_object_get(result, "unexpected"), name))
      printf(" (FAILS; expected %s)", expectation_text(&c->file, v).text);
    else if (lists(json_object_get(result, "unjudged"), name))
      printf(" (not judged, so not known to be fixed; expected %s)",
             VERDICT_NAMES[c->file.expect[v]]);
    else if (lists(json_object_get(result, "fixed"), name))
      printf(" (fixed; expected %s)", VERDICT_NAMES[c->file.expect[v]]);
    else if (is_failure(c->file.expect[v]))
      printf(" (known)");
  }
  putchar('\n');
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name,
               *detail = text_at(json_object_get(result, "details"), name);
    if (*detail &&
        (!is_failure(c->file.expect[v]) || lists(json_object_get(result, "unexpected"), name) ||
         lists(json_object_get(result, "unjudged"), name)))
      print_field(stdout, name, "%s", detail);
  }
  print_values("input", json_object_get(result, "inputs"));
  for (int v = 0; v < t->variant_count; v++)
    print_values(t->variants[v].name,
                 json_object_get(json_object_get(result, "outputs"), t->variants[v].name));
  fflush(stdout);
}

/* Counts the variants that the results list under `key`, and names the first case that has one. */
static int count_listed(const json_t *results, const char *key, const char **first_case) {
  int count = 0;
  for (size_t i = json_array_size(results); i-- > 0;) {
    const json_t *result = json_array_get(results, i);
    const int listed = (int)json_array_size(json_object_get(result, key));
    if (listed) *first_case = text_at(result, "case");
    count += listed;
  }
  return count;
}

static void print_next(const char *lead, const campaign *job, const char *name,
                       const char *argument) {
  char *line = next_command(job, name, WORDS(argument));
  printf("%s: %s\n", lead, line);
  free(line);
}

int run_replay(const options *o, campaign *job, error *err) {
  json_t *all = campaign_replay(job, o->json ? NULL : print_result, err);
  if (!all) return EXIT_BAD_INPUT;
  const json_t *results = json_object_get(all, "results");
  const char *first_unexpected = NULL, *first_fixed = NULL, *unused;
  const int unexpected = count_listed(results, "unexpected", &first_unexpected);
  const int fixed = count_listed(results, "fixed", &first_fixed);
  const int unjudged = count_listed(results, "unjudged", &unused);
  if (o->json) {
    print_json(json_incref(all));
  } else {
    printf("%d case%s: %d unexpected failure%s, %d fixed", job->cases.count,
           job->cases.count > 1 ? "s" : "", unexpected, unexpected == 1 ? "" : "s", fixed);
    if (unjudged) printf(", %d not judged", unjudged);
    putchar('\n');
    if (unexpected) print_next("Next", job, "explain", first_unexpected);
    /* Cases that were named need not be the corpus's, so --fixed might not reach them. */
    if (fixed)
      print_next("To expect a fixed case to pass", job, "accept",
                 o->run.paths.count ? first_fixed : "--fixed");
  }
  json_decref(all);
  return unexpected || (o->strict && fixed) ? EXIT_FINDING : EXIT_NOTHING_NEW;
}
