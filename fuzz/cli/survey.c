#include "fuzz/triage/survey.h"

#include "fuzz/campaign/campaign.h"
#include "fuzz/explain/explain.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_CASES = 20000, MOST_ROUNDS = 8 };

static void no_progress(const findings *f, const tally *so_far, double seconds) {
  (void)f, (void)so_far, (void)seconds;
}

/* The caller frees what it returns, which is NULL on error. */
static findings *run_round(campaign *w, const target *t, int round, tally *counts, error *err) {
  static const volatile sig_atomic_t never;
  const options *o = w->options;
  const double share = (o->seconds > 0 ? o->seconds : 30) / w->selected_count / 2;
  const fuzz_plan plan = {.engine = default_engine(&w->program),
                          .seed = (uint64_t)max64(o->seed, 0) + (uint64_t)round,
                          .jobs = (int)o->jobs,
                          .shard_count = 1,
                          .opening = true,
                          .seconds = o->cases < 0 || o->seconds > 0 ? share : (double)INFINITY,
                          .cases = o->cases >= 0    ? (uint64_t)o->cases
                                   : o->seconds > 0 ? UINT64_MAX
                                                    : DEFAULT_CASES,
                          .interrupted = &never,
                          .on_progress = no_progress};
  findings *f = must(calloc(1, sizeof *f));
  f->executor = &w->executor;
  f->target = t;
  fuzz_result result;
  bool ran = supervise(&plan, f, &result, err);
  *counts = result.tally;
  if (ran && counts->skipped == counts->cases)
    ran = FAIL(err, "no case of target '%s' ran: all were skipped", t->name);
  if (ran) return f;
  findings_free(f);
  free(f);
  return NULL;
}

static bool has_clauses(const char *signature_text) {
  for (const char *at = signature_text; (at = strstr(at, "where")); at++)
    if (at > signature_text && strchr("] \t\n)", at[-1]) && strchr(" \t\n*", at[5])) return true;
  return false;
}

/* Fuzzes again under each tighter contract, so that the clause it ends with has been put to the
 * test. */
static json_t *find_contract(campaign *w, target *t, const findings *first, int variant,
                             uint64_t cases, error *err) {
  signature *declared = must(malloc(sizeof *declared));
  *declared = t->sig;
  contract c = {0};
  path clauses = {""};
  bool tightened = contract_tighten(&c, first, variant), ran = true;
  for (int round = 1; tightened && round <= MOST_ROUNDS; round++) {
    clauses = contract_text(&c, declared);
    const char *joint = !clauses.text[0] ? "" : has_clauses(declared->text) ? ", " : " where ";
    tally counts;
    error unmet;
    if (!signature_parse_under(&t->sig, path_of("%s%s%s", declared->text, joint, clauses.text).text,
                               &declared->rules, &unmet))
      break;
    findings *f = run_round(w, t, round, &counts, err);
    if (!(ran = f != NULL)) break;
    cases = counts.cases;
    tightened = contract_tighten(&c, f, variant);
    findings_free(f);
    free(f);
  }
  t->sig = *declared;
  free(declared);
  if (!ran) return NULL;
  return json_pack("{sssbsbsI}", "where", clauses.text, "holds", !tightened && !c.hopeless,
                   "fails_when_contiguous", c.hopeless, "checked_on", (json_int_t)cases);
}

static void print_table(json_t *table) {
  json_t *cells;
  const char *name;
  int width = 0;
  traits shown = 0;
  bool any_starred = false;
  json_object_foreach(table, name, cells) {
    width = (int)max64(width, (int64_t)strlen(name));
    for (int bit = 0; bit < TRAIT_COUNT; bit++)
      shown |= (traits)(json_object_get(cells, TRAIT_NAMES[bit]) != NULL) << bit;
  }
  printf("  %*s", width, "");
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (shown >> bit & 1) printf(shown >> bit > 1 ? "  %-8s" : "  %s", TRAIT_NAMES[bit]);
  json_object_foreach(table, name, cells) {
    printf("\n  %-*s", width, name);
    for (int bit = 0; bit < TRAIT_COUNT; bit++) {
      const char *cell = text_at(cells, TRAIT_NAMES[bit]);
      any_starred |= text_ends_with(cell, "*");
      if (shown >> bit & 1)
        printf("  %-*s", shown >> bit > 1 ? (int)max64(8, (int64_t)strlen(TRAIT_NAMES[bit])) : 0,
               *cell ? cell : "-");
    }
  }
  printf("\n  (-: not allowed, or not possible%s)\n",
         any_starred ? "; *: only together with another trait or operand" : "");
}

static void print_survey(const json_t *json) {
  const char *clauses = text_at(json, "where");
  const int64_t cases = json_integer_value(json_object_get(json, "checked_on"));
  printf("%s, variant %s\n", text_at(json, "target"), text_at(json, "variant"));
  print_table(json_object_get(json, "table"));
  if (*clauses) printf("  where %s\n", clauses);
  if (json_is_true(json_object_get(json, "fails_when_contiguous")))
    puts("  It also fails with contiguous operands, which no clause on layouts rules out.\n");
  else if (!json_is_true(json_object_get(json, "holds")))
    puts("  It still fails under that clause; `fuzz` shows how.\n");
  else
    printf("  %s, it passed %" PRId64 " cases.\n\n", *clauses ? "With that clause" : "As declared",
           cases);
}

static bool survey_target(campaign *w, target *t, json_t *surveys, error *err) {
  fprintf(stderr, "surveying %s\n", t->name);
  tally counts;
  findings *first = run_round(w, t, 0, &counts, err);
  if (!first) return false;

  bool ran = true;
  for (int v = 0; ran && v < t->variant_count; v++) {
    json_t *found = find_contract(w, t, first, v, counts.cases, err);
    if (!(ran = found != NULL)) break;
    json_t *json =
        json_pack("{sososo}", "target", text_to_json(t->name), "variant",
                  text_to_json(t->variants[v].name), "table", survey_json(first, v, &counts.tried));
    json_object_update_new(json, found);
    json_array_append_new(surveys, json);
    if (!w->options->json) print_survey(json);
    fflush(stdout);
  }
  findings_free(first);
  free(first);
  return ran;
}

static int survey_targets(campaign *w, error *err) {
  json_t *surveys = json_array();
  bool ran = true;
  for (int i = 0; ran && i < w->executor.target_count; i++)
    if (w->selected[i]) ran = survey_target(w, &w->executor.targets[i], surveys, err);
  if (ran && w->options->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "surveys", surveys));
  json_decref(surveys);
  return ran ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}

int run_survey(const options *o, error *err) {
  return with_campaign(o, BUILD_ANY, survey_targets, err);
}
