/* The command `replay`: runs stored cases, and compares each verdict with the expected one. */
#include "fuzz/campaign/suggest.h"
#include "fuzz/cli/commands.h"

static void print_values(const char *label, json_t *tensors) {
  EACH_MEMBER(name, values, tensors) {
    printf("  %-10s %s = ", label, name);
    json_dumpf(values, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
  }
}

static void print_result(const named_case *c, const json_t *result) {
  const target *t = c->file.target;
  bool shows_detail[MAX_VARIANTS];
  printf("%s:", c->name);
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name, *expected = VERDICT_NAMES[c->file.expect[v]];
    const bool is_known = is_failure(c->file.expect[v]);
    const bool unexpected = lists(json_object_get(result, "unexpected"), name);
    const bool unjudged = lists(json_object_get(result, "unjudged"), name);
    shows_detail[v] = !is_known || unexpected || unjudged;
    printf("%s %s %s", v ? "," : "", name, text_at(json_object_get(result, "verdicts"), name));
    if (unexpected && is_known && c->file.symptoms[v] != SYMPTOM_UNKNOWN)
      printf(" (FAILS; expected %s, with the symptom %s)", expected,
             SYMPTOM_NAMES[c->file.symptoms[v]]);
    else if (unexpected)
      printf(" (FAILS; expected %s)", expected);
    else if (unjudged && !strcmp(text_at(json_object_get(result, "verdicts"), name), "ok"))
      printf(" (without the sanitizers, so not known to be fixed; expected %s)", expected);
    else if (unjudged)
      printf(" (not judged, so not known to be fixed; expected %s)", expected);
    else if (lists(json_object_get(result, "fixed"), name))
      printf(" (fixed; expected %s)", expected);
    else if (is_known)
      printf(" (known)");
  }
  putchar('\n');
  for (int v = 0; v < t->variant_count; v++) {
    const char *detail = text_at(json_object_get(result, "details"), t->variants[v].name);
    if (*detail && shows_detail[v]) print_field(stdout, t->variants[v].name, "%s", detail);
  }
  print_values("input", json_object_get(result, "inputs"));
  for (int v = 0; v < t->variant_count; v++)
    print_values(t->variants[v].name,
                 json_object_get(json_object_get(result, "outputs"), t->variants[v].name));
  fflush(stdout);
}

/* Counts the variants that the results list under `key`. If there are any, `*first_case` is the
 * first case that has one. */
static int count_listed(const json_t *results, const char *key, const char **first_case) {
  int count = 0;
  EACH_ITEM(result, results) {
    if (!count) *first_case = text_at(result, "case");
    count += (int)length_at(result, key);
  }
  return count;
}

static void print_next(const char *lead, const campaign *job, const char *name, const char *word) {
  AUTO_FREE char *line = next_command(job, name, WORDS(word));
  printf("%s: %s\n", lead, line);
}

int run_replay(const options *o, campaign *job, error *err) {
  json_auto_t *all = campaign_replay(job, o->json ? NULL : print_result, err);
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
           job->cases.count > 1 ? "s" : "", unexpected, plural(unexpected), fixed);
    if (unjudged) printf(", %d not judged", unjudged);
    putchar('\n');
    if (unexpected) print_next("Next", job, "explain", first_unexpected);
    /* Cases that were named need not be the corpus's, so --fixed might not reach them. */
    if (fixed)
      print_next("To expect a fixed case to pass", job, "accept",
                 o->run.paths.count ? first_fixed : "--fixed");
  }
  return unexpected || (o->strict && fixed) ? EXIT_FINDING : EXIT_NOTHING_NEW;
}
