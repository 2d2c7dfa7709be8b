#include "fuzz/campaign/run_summary.h"

#include "fuzz/campaign/cause_group.h"
#include "fuzz/campaign/suggest.h"
#include "fuzz/explain/explain.h"
#include "fuzz/explain/repro.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LONGEST_FOR_A_REPORT = 6000 }; /* characters of a reproducer */

json_t *target_json(const target *t) {
  json_t *variants = json_array();
  for (int v = 0; v < t->variant_count; v++)
    json_array_append_new(variants, text_to_json(t->variants[v].name));
  json_t *json = json_pack("{sosososbsosi}", "name", text_to_json(t->name), "signature",
                           text_to_json(t->sig.text), "variants", variants, "reference",
                           t->reference != NULL, "file", text_to_json(t->file), "line", t->line);
  if (may_rule_out_row_major(&t->sig)) json_object_set_new(json, "restricts_strides", json_true());
  return json;
}

/* What layoutfuzz.check() shows. Both are made now, since its worker ends with the run. */
static void add_screen_and_script(json_t *json, executor *c, const witness *shown) {
  AUTO_FREE char *screen = NULL;
  size_t size;
  FILE *to = must(open_memstream(&screen, &size));
  print_explanation(to, json_object_get(json, "explanation"));
  fclose(to);
  error err;
  AUTO_FREE char *script = repro_in_python(c, shown, NULL, false, &err);
  json_object_set_new(json, "screen", text_to_json(screen));
  json_object_set_new(json, "reproducer", text_to_json(script ? script : err.text));
  AUTO_FREE char *plain = script ? repro_in_python(c, shown, NULL, true, &err) : NULL;
  if (plain && strlen(plain) <= LONGEST_FOR_A_REPORT)
    json_object_set_new(json, "short_reproducer", text_to_json(plain));
}

static json_t *finding_json(campaign *job, const finding *group) {
  const finding_entry *first = group->witnesses[0];
  const witness *shown = &first->witness;
  json_t *json = witness_json(shown), *witnesses = json_array();
  for (int i = 0; i < group->count; i++) {
    const finding_entry *e = group->witnesses[i];
    json_t *one = witness_json(&e->witness);
    json_object_del(one, "target");
    json_object_del(one, "variant");
    json_object_set_new(one, "known", json_boolean(e->known));
    json_object_set_new(one, "case", text_to_json(e->case_path));
    json_array_append_new(witnesses, one);
  }
  const uint64_t key =
      hash_add(hash_add(shown->cause.kind, cause_operands(&shown->cause)), (uint64_t)group->label);
  const uint64_t id = hash_name(hash_name(key, text_at(json, "target")), text_at(json, "variant"));
  json_t *next = next_command_json(job, "explain", WORDS(first->case_path));
  json_object_update_new(
      json, json_pack("{sbsIsosososo}", "known", first->known, "found_after",
                      (json_int_t)group->found_after, "case", text_to_json(first->case_path), "id",
                      json_sprintf("%016" PRIx64, id), "next", next, "witnesses", witnesses));
  return json;
}

static void add_counts(json_t *json, const tally *counts, double seconds) {
  json_object_update_new(
      json, json_pack("{sIsIsIsIsf}", "cases", (json_int_t)counts->cases, "skipped",
                      (json_int_t)counts->skipped, "unstable", (json_int_t)counts->unstable,
                      "empty", (json_int_t)counts->empty, "seconds", round(seconds * 64) / 64));
}

static void explain_finding(json_t *json, campaign *job, const finding *found, double ends_at) {
  const witness *shown = &found->witnesses[0]->witness;
  executor *ex = &job->executor;
  ex->deadline = fmin(seconds_now() + job->settings->triage_seconds / 2, ends_at);
  json_t *explanation = explain_json(ex, shown, shown);
  json_object_set_new(json, "explanation", explanation);
  json_object_set_new(json, "group", cause_group(found, json_object_get(explanation, "origin")));
  ex->deadline = 0;
  if (job->program.kind->describes_calls) add_screen_and_script(json, ex, shown);
}

/* They are explained unless `ends_at` is NULL. */
static void add_findings(json_t *summary, campaign *job, const findings *f, const double *ends_at) {
  int count;
  AUTO_FREE finding *groups = findings_group(f, &count);
  for (int i = 0; i < count; i++) {
    json_t *json = finding_json(job, &groups[i]);
    if (ends_at) explain_finding(json, job, &groups[i], *ends_at);
    json_array_append_new(json_object_get(summary, "findings"), json);
  }
}

json_t *summary_so_far(const json_t *summary, campaign *job, const findings *f,
                       const tally *counts) {
  json_t *copy = json_copy((json_t *)summary), *json = target_json(f->target);
  json_object_set_new(copy, "targets", json_copy(json_object_get(summary, "targets")));
  json_object_set_new(copy, "findings", json_copy(json_object_get(summary, "findings")));
  add_counts(json, counts, 0);
  json_array_append_new(json_object_get(copy, "targets"), json);
  add_findings(copy, job, f, NULL);
  return copy;
}

/* The reason that the simplest case gives for not being judged. */
static json_t *why_unjudged(executor *c, const target *t) {
  case_file simplest = {.target = t};
  outcome out;
  decode_case(&t->sig, NULL, 0, NULL, &simplest.c);
  executor_judge(c, &simplest, (query){.how = RIGOUR_FULL}, &out);
  return text_to_json(out.detail[0] ? out.detail : "its cases were skipped or unstable");
}

/* The facts from which fuzz/report/warnings.c words the target's warnings. */
static void add_what_was_judged(json_t *json, campaign *job, const findings *f,
                                const tally *counts) {
  const target *t = f->target;
  json_object_set_new(json, "traits", exercised_json(&t->sig, &counts->tried));
  json_object_set_new(json, "unconfirmed", json_integer(f->unconfirmed));
  AUTO_LIST not_checked = {0};
  list_split(&not_checked, t->warnings, "\n");
  if (job->program.lost_sanitizers)
    list_addf(&not_checked,
              "It ran without the sanitizers, as %s. If that is intended, give --no-sanitizers.",
              job->program.why_no_sanitizers.text);
  json_object_set_new(json, "not_checked", list_to_json(&not_checked));
  json_object_update_new(json, judged_json(t, counts));
  if (counts->cases == counts->skipped + counts->unstable && counts->cases &&
      seconds_now() < job->settings->ends_at)
    json_object_set_new(json, "unjudged_because", why_unjudged(&job->executor, t));
}

static void add_search(json_t *json, const fuzz_plan *plan, const fuzz_result *result,
                       int64_t total) {
  json_object_set_new(json, "digest", json_sprintf("%016" PRIx64, result->tally.digest));
  if (is_guided(plan->engine))
    json_object_set_new(
        json, "started_from",
        json_pack("{sisi}", "inputs", result->seeded, "cases", plan->seeds.case_count));
  if (plan->engine == ENGINE_EXHAUSTIVE)
    json_object_set_new(json, "exhaustive",
                        json_pack("{sisIsIsIsIsb}", "max_rank", plan->bounds.rank, "max_extent",
                                  (json_int_t)plan->bounds.extent, "max_stride",
                                  (json_int_t)plan->bounds.stride, "max_offset",
                                  (json_int_t)plan->bounds.offset, "total", (json_int_t)total,
                                  "complete", (int64_t)result->tally.cases == total));
}

void summary_add_findings(json_t *summary, campaign *job, const findings *f, double ends_at) {
  add_findings(summary, job, f, &ends_at);
}

json_t *summary_add(json_t *summary, campaign *job, const fuzz_plan *plan,
                    const fuzz_result *result, const findings *f, int64_t total,
                    json_t *fixed_cases) {
  const target *t = f->target;
  const tally *counts = &result->tally;
  json_t *json = target_json(t), *survey = json_object();
  for (int v = 0; v < t->variant_count; v++)
    json_object_set_new(survey, t->variants[v].name, survey_json(f, v, &counts->tried));
  add_counts(json, counts, result->seconds);
  add_what_was_judged(json, job, f, counts);
  json_object_update_new(json, json_pack("{siso}", "fixed", f->fixed, "survey", survey));
  add_search(json, plan, result, total);
  json_object_set(json, "fixed_cases", fixed_cases);
  json_array_append_new(json_object_get(summary, "targets"), json);
  if (json_array_size(fixed_cases))
    json_object_set_new(summary, "accept_fixed",
                        next_command_json(job, "accept", WORDS("--fixed")));
  return json;
}
