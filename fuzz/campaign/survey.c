/* Finds out which layouts a target takes, and the `where` clause that says so. It first forbids the
 * traits that its findings need. A search then looks for other clauses, where those do not hold or
 * might be gentler. Either way, a round of fuzzing has the last word. */
#include "fuzz/campaign/steps.h"

#include "fuzz/triage/proposal_search.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_CASES = 20000, MOST_ROUNDS = 8 };

/* The state of one variant's survey. */
typedef struct {
  campaign *job;
  target *target;
  const signature *declared;
  fuzz_plan plan;  /* of a round */
  double deadline; /* INFINITY without --time */
  int round;
  int64_t cases_left; /* for rounds and the search together */
  proposal_tester tester;
} surveyor;

typedef struct {
  path clauses;
  bool holds, hopeless;
  uint64_t cases, skipped; /* of the last round */
} conclusion;

/* The caller frees what it returns, which is NULL on error. */
static findings *run_round(surveyor *s, tally *counts, error *err) {
  fuzz_plan plan = s->plan;
  plan.seed += (uint64_t)s->round++;
  if (isfinite(s->deadline)) plan.seconds = (s->deadline - seconds_now()) / 3;
  findings *f = findings_new(&s->job->executor, s->target, NULL);
  fuzz_result result;
  const bool ran = supervise(&plan, f, &result, err);
  *counts = result.tally;
  s->deadline += result.hang_seconds;
  s->cases_left -= (int64_t)counts->cases;
  if (ran) return f;
  findings_free(f);
  return NULL;
}

static bool has_round_left(const surveyor *s) {
  return s->round <= MOST_ROUNDS && seconds_now() < s->deadline && !*s->plan.interrupted &&
         (s->plan.cases == UINT64_MAX || s->cases_left >= (int64_t)s->plan.cases);
}

/* Keeps the variant's witnesses for the search, and tells whether there are any. */
static bool keep_witnesses(surveyor *s, const findings *f) {
  const int before = s->tester.example_count;
  for (const finding_entry *e = f->entries; e < f->entries + f->entry_count; e++)
    if (e->witness.cause.variant == s->tester.variant)
      tester_add_example(&s->tester, &e->witness.file.c);
  return s->tester.example_count > before;
}

/* Lends the tester what is left, less enough for a round. */
static void open_tester(surveyor *s) {
  const double now = seconds_now();
  const int64_t kept = s->plan.cases == UINT64_MAX ? 0 : (int64_t)s->plan.cases;
  s->tester.deadline =
      now + (isfinite(s->deadline) ? (s->deadline - now) * 0.8 : 2 * s->plan.seconds);
  s->tester.cases_left = s->cases_left - kept;
  s->cases_left = kept;
}

static void close_tester(surveyor *s) { s->cases_left += s->tester.cases_left; }

/* A round only counts its skipped cases, and some of those are not the kernel's doing. So this
 * looks for one, under the target's present signature. */
static bool finds_skip(surveyor *s, const tally *counts) {
  if (!counts->skipped) return false;
  const int64_t cases = (int64_t)counts->cases;
  open_tester(s);
  const test_result result = test_drawn_cases(
      &s->tester, min64(16 * cases / (int64_t)counts->skipped, max64(cases / 4, 16)), NONE);
  close_tester(s);
  return result == TEST_DECLINED;
}

/* Fuzzes again under each tighter contract, so that the final clause has been tested. */
static bool forbid_traits(surveyor *s, contract *c, bool tightened, conclusion *out, error *err) {
  while (tightened && has_round_left(s)) {
    const proposal p = proposal_of(c, s->declared);
    out->clauses = proposal_text(&p, s->declared);
    if (!tester_narrow(&s->tester, &p)) break;
    tally counts;
    findings *f = run_round(s, &counts, err);
    if (!f) return false;
    out->cases = counts.cases;
    out->skipped = counts.skipped;
    keep_witnesses(s, f);
    tightened = contract_tighten(c, f, s->tester.variant);
    findings_free(f);
  }
  out->holds = !tightened && !c->hopeless && out->skipped < out->cases;
  out->hopeless = c->hopeless;
  return true;
}

/* Forbidden traits that hold give way only to other clauses that allow as much, and more. */
static bool improves_on(proposal_tester *t, const proposal *p, const proposal *start) {
  return !is_about_traits_only(p, t->declared) && proposal_covers(t, p, start);
}

/* Replaces `out` if it finds a proposal that holds. `start` is that of `out` if that holds. */
static bool search_clauses(surveyor *s, const proposal *start, conclusion *out, string_list *notes,
                           error *err) {
  proposal_tester *t = &s->tester;
  while (has_round_left(s)) {
    proposal p;
    AUTO_LIST doubts = {0};
    open_tester(s);
    const bool found = search_proposal(t, start, &p) && (!start || improves_on(t, &p, start));
    const bool is_contract = found && review_proposal(t, &p, &doubts);
    close_tester(s);
    if (t->ran_out) break;
    if (!found || note_guesses(&p, s->declared, notes)) return true;
    const path clauses = proposal_text(&p, s->declared);
    if (!is_contract) {
      list_addf(
          notes,
          "Short tests pass under `%s`, but that leaves only tiny shapes, and is no contract.",
          clauses.text);
      return true;
    }
    tester_narrow(t, &p);
    tally counts;
    findings *f = run_round(s, &counts, err);
    if (!f) return false;
    const bool fails = keep_witnesses(s, f);
    findings_free(f);
    if (fails || finds_skip(s, &counts) || counts.skipped == counts.cases) continue;
    *out = (conclusion){clauses, true, false, counts.cases, counts.skipped};
    list_extend(notes, &doubts);
    return true;
  }
  if (!start)
    list_add(notes,
             "The search for other clauses did not finish; it may with more --time or --cases.");
  return true;
}

static bool conclude(surveyor *s, const findings *first, const tally *counts, conclusion *out,
                     string_list *notes, error *err) {
  *out = (conclusion){.cases = counts->cases, .skipped = counts->skipped};
  contract c = {0};
  const bool tightened = contract_tighten(&c, first, s->tester.variant);
  keep_witnesses(s, first);
  const bool beyond_traits = c.hopeless || finds_skip(s, counts);
  if (beyond_traits && !search_clauses(s, NULL, out, notes, err)) return false;
  if (out->holds) return true;
  if (!forbid_traits(s, &c, tightened, out, err)) return false;
  if (beyond_traits || !tightened) return true;
  const proposal start = proposal_of(&c, s->declared);
  return search_clauses(s, out->holds ? &start : NULL, out, notes, err);
}

/* `s` is a copy for this variant. */
static json_t *survey_variant(surveyor s, int variant, const findings *first, const tally *counts,
                              error *err) {
  const int64_t round_cases = (int64_t)(s.plan.cases == UINT64_MAX ? counts->cases : s.plan.cases);
  s.cases_left = s.plan.cases == UINT64_MAX ? INT64_MAX : capped_product(MOST_ROUNDS, round_cases);
  s.tester = (proposal_tester){.executor = &s.job->executor,
                               .target = s.target,
                               .declared = s.declared,
                               .variant = variant,
                               .random = {s.plan.seed},
                               .cases_a_test = clamp64(round_cases / 40, 40, 160),
                               .interrupted = s.plan.interrupted};
  conclusion found;
  AUTO_LIST notes = {0};
  const bool ran = conclude(&s, first, counts, &found, &notes, err);
  tester_free(&s.tester);
  s.target->sig = *s.declared;
  s.job->executor.narrowed = false;
  if (!ran) return NULL;
  if (!found.holds && counts->skipped == counts->cases) {
    error_set(err, "no case of target '%s' ran: all were skipped", s.target->name);
    return NULL;
  }
  json_t *sentences = json_array();
  for (int n = 0; n < notes.count; n++)
    json_array_append_new(sentences, text_to_json(notes.items[n]));
  return json_pack("{sosososssbsbsIsIso}", "target", text_to_json(s.target->name), "variant",
                   text_to_json(s.target->variants[variant].name), "table",
                   survey_json(first, variant, &counts->tried), "where", found.clauses.text,
                   "holds", found.holds, "fails_when_contiguous", found.hopeless, "checked_on",
                   (json_int_t)found.cases, "skipped", (json_int_t)found.skipped, "notes",
                   sentences);
}

bool campaign_survey(campaign *job, target *t, json_t *surveys, error *err) {
  const settings *o = job->settings;
  remark(o->log, "surveying %s\n", t->name);
  AUTO_FREE signature *declared = must(malloc(sizeof *declared));
  *declared = t->sig;
  surveyor s = {.job = job, .target = t, .declared = declared, .deadline = INFINITY};
  if (!make_plan(o, &job->program, &s.plan, err)) return false;
  if (o->seconds > 0) s.deadline = seconds_now() + o->seconds / job->chosen.count;
  s.plan.seconds /= 2 * job->chosen.count;
  if (o->cases < 0 && o->seconds <= 0) s.plan.cases = DEFAULT_CASES;
  tally counts;
  findings *first = run_round(&s, &counts, err);
  if (!first) return false;

  const double end = s.deadline;
  bool ran = true;
  for (int v = 0; ran && v < t->variant_count; v++) {
    s.deadline = seconds_now() + (end - seconds_now()) / (t->variant_count - v);
    json_t *json = survey_variant(s, v, first, &counts, err);
    if ((ran = json != NULL)) json_array_append_new(surveys, json);
  }
  findings_free(first);
  return ran;
}
