/* Finds out which layouts a target takes, and the `where` clause that says so. */
#include "fuzz/campaign/steps.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_CASES = 20000, MOST_ROUNDS = 8 };

/* The caller frees what it returns, which is NULL on error. */
static findings *run_round(campaign *job, const target *t, int round, tally *counts, error *err) {
  const settings *o = job->settings;
  fuzz_plan plan;
  if (!make_plan(o, &job->program, &plan, err)) return NULL;
  plan.seed += (uint64_t)round;
  plan.seconds /= 2 * job->chosen.count;
  if (o->cases < 0 && o->seconds <= 0) plan.cases = DEFAULT_CASES;
  findings *f = findings_new(&job->executor, t, NULL);
  fuzz_result result;
  bool ran = supervise(&plan, f, &result, err);
  *counts = result.tally;
  if (ran && counts->skipped == counts->cases)
    ran = FAIL(err, "no case of target '%s' ran: all were skipped", t->name);
  if (ran) return f;
  findings_free(f);
  return NULL;
}

static bool has_clauses(const char *signature_text) {
  for (const char *at = signature_text; (at = strstr(at, "where")); at++)
    if (at > signature_text && strchr("] \t\n)", at[-1]) && strchr(" \t\n*", at[5])) return true;
  return false;
}

/* Fuzzes again under each tighter contract, so that the final clause has been tested. */
static json_t *find_contract(campaign *job, target *t, const findings *first, int variant,
                             uint64_t cases, error *err) {
  AUTO_FREE signature *declared = must(malloc(sizeof *declared));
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
    findings *f = run_round(job, t, round, &counts, err);
    if (!(ran = f != NULL)) break;
    cases = counts.cases;
    tightened = contract_tighten(&c, f, variant);
    findings_free(f);
  }
  t->sig = *declared;
  if (!ran) return NULL;
  return json_pack("{sssbsbsI}", "where", clauses.text, "holds", !tightened && !c.hopeless,
                   "fails_when_contiguous", c.hopeless, "checked_on", (json_int_t)cases);
}

bool campaign_survey(campaign *job, target *t, json_t *surveys, error *err) {
  remark(job->settings->log, "surveying %s\n", t->name);
  tally counts;
  findings *first = run_round(job, t, 0, &counts, err);
  if (!first) return false;

  bool ran = true;
  for (int v = 0; ran && v < t->variant_count; v++) {
    json_t *found = find_contract(job, t, first, v, counts.cases, err);
    if (!(ran = found != NULL)) break;
    json_t *json =
        json_pack("{sososo}", "target", text_to_json(t->name), "variant",
                  text_to_json(t->variants[v].name), "table", survey_json(first, v, &counts.tried));
    json_object_update_new(json, found);
    json_array_append_new(surveys, json);
  }
  findings_free(first);
  return ran;
}
