#include "fuzz/campaign/variation_plan.h"

#include "fuzz/explain/json_lists.h"
#include "fuzz/generate/range_ends.h"
#include "fuzz/worker/variations.h"
#include "oracle/model/relayout.h"

#include <math.h>
#include <stdlib.h>

/* The example itself gets the largest share, since most faults show on any shape. */
#define OWN_SHARE 0.4
/* Of the time, at most. Exploring is a fixed amount of work, so it may take most of a short turn.
 */
#define EXPLORING_SHARE 0.6
#define MOST_EXPLORING_SECONDS 10.0
enum { LEAST_OWN_CASES = 100 };

static void add_one(json_t *counts, const char *key) {
  json_object_set_new(counts, key, json_integer(integer_at(counts, key) + 1));
}

static json_t *explore(executor *ex, const turn *next, uint64_t seed, uint64_t spare_cases) {
  const double seconds = fmin(next->seconds * EXPLORING_SHARE, MOST_EXPLORING_SECONDS);
  json_t *request = json_pack("{sIsf}", "seed", (json_int_t)seed, "seconds", seconds);
  if (spare_cases <= INT64_MAX)
    json_object_set_new(request, "cases", json_integer((json_int_t)spare_cases));
  if (ex->no_variations) json_object_set_new(request, "own_size_only", json_true());
  /* A turn that only the clock ends has time for more of them. */
  if (next->cases == UINT64_MAX && isfinite(next->seconds))
    json_object_set_new(request, "fuzzing_seconds", json_real(next->seconds));
  return ask_for_variations(ex, next->target, "explore", request);
}

/* In units of a small case. The example at its real size has few cases, but they take long. */
static double work_of(const executor *ex, const json_t *entry) {
  enum { ELEMENTS_A_UNIT = 2000 };
  const signature *sig = &variation_named(ex, entry)->sig;
  test_case c;
  case_make_simplest(sig, &c);
  return (double)integer_at(entry, "cases") *
         (1 + (double)case_elements(sig, &c) / ELEMENTS_A_UNIT);
}

variation_plan plan_variations(executor *ex, const turn *next, uint64_t seed, bool explores,
                               bool cases_are_own) {
  variation_plan plan = {0};
  *LIST_PUSH(plan.items, plan.count) = (planned_variation){next->target, next->cases, 1, 0};
  if (!next->target->explores || !explores) return plan;
  const bool is_divided = !cases_are_own && next->cases != UINT64_MAX;
  const double own_cases = fmax(OWN_SHARE * (double)next->cases, LEAST_OWN_CASES);
  const double spare = fmax((double)next->cases - own_cases, 0);
  json_auto_t *reply = explore(ex, next, seed, is_divided ? (uint64_t)spare : UINT64_MAX);
  if (ex->no_variations && !length_at(reply, "targets") && !integer_at(reply, "untried"))
    return plan;
  double asked = 0, work = 0;
  EACH_AT(entry, reply, "targets") {
    asked += (double)integer_at(entry, "cases");
    work += work_of(ex, entry);
  }
  EACH_AT(entry, reply, "targets") {
    const double part = (double)integer_at(entry, "cases") / asked;
    const uint64_t cases = is_divided      ? (uint64_t)(spare * part)
                           : cases_are_own ? (uint64_t)integer_at(entry, "cases")
                                           : UINT64_MAX;
    *LIST_PUSH(plan.items, plan.count) = (planned_variation){
        variation_named(ex, entry), cases, (1 - OWN_SHARE) * work_of(ex, entry) / work,
        (uint64_t)integer_at(entry, "cases")};
    plan.items->share = OWN_SHARE;
    if (is_divided) plan.items->cases -= cases;
  }
  plan.summary = json_pack("{s[]sOsOsO}", "tried", "dropped_because",
                           json_object_get(reply, "dropped_because"), "untried",
                           json_object_get(reply, "untried"), "out_of_time",
                           json_object_get(reply, "out_of_time"));
  plan.warnings = json_incref(json_object_get(reply, "warnings"));
  return plan;
}

void note_tried(variation_plan *plan, const target *t, uint64_t cases) {
  json_auto_t *origin = t->origin ? json_loads(t->origin, 0, NULL) : NULL;
  json_array_append_new(json_object_get(plan->summary, "tried"),
                        json_pack("{sosO*sI}", "signature", text_to_json(t->sig.text), "values",
                                  json_object_get(origin, "values"), "cases", (json_int_t)cases));
}

void note_dropped(variation_plan *plan, const outcome *on_plain_layouts) {
  add_one(json_object_get(plan->summary, "dropped_because"),
          path_of("%s on plain layouts", VERDICT_NAMES[on_plain_layouts->verdict]).text);
}

void note_cut_short(variation_plan *plan) {
  json_object_set_new(plan->summary, "out_of_time", json_true());
}

void note_untried(variation_plan *plan) {
  add_one(plan->summary, "untried");
  note_cut_short(plan);
}

void variation_plan_free(variation_plan *plan) {
  free(plan->items);
  json_decref(plan->summary);
  json_decref(plan->warnings);
}
