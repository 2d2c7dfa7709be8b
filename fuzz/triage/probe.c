/* Runs one simpler case, and keeps it if it fails in the same way. */
#include "fuzz/triage/probe.h"

#include <math.h>

void judge_in_full(executor *ex, const case_file *file, query q, outcome *out) {
  executor_judge(ex, file, q, out);
  if (out->verdict != VERDICT_STRAY_READ || !out->cut_short || out->values == VALUES_WRONG) return;
  /* The next pass puts the guard page on the storage's other side. */
  outcome next;
  q.first_pass = (out->pass + 1) % PASS_COUNT;
  q.values = NULL;
  executor_judge(ex, file, q, &next);
  if (next.target_bug || symptom_of(&next) != SYMPTOM_WRONG) return;
  if (next.verdict != VERDICT_STRAY_READ) *out = next;
  out->values = VALUES_WRONG;
}

/* Whether the process ended, although the sandbox can outlive a crash of this kind of target. */
static bool is_uncontained(const prober *p, const outcome *out) {
  return out->fatal && out->verdict != VERDICT_HANG &&
         !p->file->target->sig.rules.crash_ends_process;
}

/* When several threads fault, the process may end on any one's fault. */
static bool fails_alike(const prober *p, const outcome *out) {
  if (!is_failure(out->verdict) || out->target_bug) return false;
  /* It must not turn into a milder failure, which may be a known one. */
  return (failure_kind(out) == p->kind &&
          symptom_covers(symptom_of(out), symptom_of(&p->outcome))) ||
         (is_uncontained(p, out) && is_uncontained(p, &p->outcome));
}

bool is_outside_contract(executor *ex, const target *t, int variant, outcome *why) {
  if (!t->is_varied) return false;
  case_file plain = {.target = t};
  case_make_simplest(&t->sig, &plain.c);
  executor_judge(ex, &plain, (query){variant, 0, RIGOUR_FULL, .is_needed = true}, why);
  /* A reference, or a fake kernel, shows that a call which the function takes has a wrong result.
   */
  const bool is_shown_wrong =
      why->verdict == VERDICT_WRONG_VALUE && (t->reference || why->fake_strides);
  return is_failure(why->verdict) && !is_shown_wrong;
}

bool probe_adopt(prober *p, const test_case *candidate) {
  /* A slow kernel gets a few more seconds, so that it has time for some probes. */
  const double extra = fmin(30 * *executor_cost(p->executor, p->file->target), 3);
  if (seconds_now() > p->deadline + extra || !executor_has_time(p->executor)) return false;
  const test_case kept = *p->subject;
  *p->subject = *candidate;
  p->query.first_pass = p->outcome.pass;
  p->query.is_probe = true;
  p->query.one_pass = p->outcome.verdict == VERDICT_HANG;
  outcome out;
  judge_in_full(p->executor, p->file, p->query, &out);
  const bool adopted = fails_alike(p, &out);
  if (adopted)
    p->outcome = out;
  else
    *p->subject = kept;
  return adopted;
}
