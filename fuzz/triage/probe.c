#include "fuzz/triage/probe.h"

#include "fuzz/triage/witness.h"

#include <math.h>

/* A slow kernel gets a few more seconds, so that it has time for some probes. */
static bool is_out_of_time(const prober *p) {
  return seconds_now() > p->deadline + fmin(30 * *executor_cost(p->executor, p->file->target), 3);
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

static bool judge_candidate(prober *p, const test_case *candidate, outcome *out) {
  if (is_out_of_time(p)) return false;
  const test_case kept = *p->subject;
  *p->subject = *candidate;
  p->query.first_pass = p->outcome.pass;
  p->query.is_probe = true;
  p->query.one_pass = p->outcome.verdict == VERDICT_HANG;
  judge_in_full(p->executor, p->file, p->query, out);
  *p->subject = kept;
  return fails_alike(p, out);
}

bool probe_fails(prober *p, const test_case *candidate) {
  outcome out;
  return judge_candidate(p, candidate, &out);
}

bool probe_adopt(prober *p, const test_case *candidate) {
  outcome out;
  if (!judge_candidate(p, candidate, &out)) return false;
  *p->subject = *candidate;
  p->outcome = out;
  return true;
}
