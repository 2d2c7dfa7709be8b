#include "fuzz/triage/probe.h"

static bool judge_candidate(prober *p, const test_case *candidate, outcome *out) {
  if (seconds_now() > p->deadline) return false;
  const test_case kept = *p->subject;
  *p->subject = *candidate;
  p->query.first_pass = p->outcome.pass;
  client_judge(p->client, p->file, p->query, out);
  *p->subject = kept;
  return is_failure(out->verdict) && !out->target_bug && failure_kind(out) == p->kind;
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
