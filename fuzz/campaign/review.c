#include "fuzz/campaign/review.h"

#include "fuzz/engine/snapshot.h"

#include <math.h>
#include <stdlib.h>

static double *target_cost(const review *r) {
  return executor_cost(r->findings->executor, r->findings->target);
}

/* After a real hang, calls get less time. After a call that was only slow, they get more. */
static void adjust_limits(review *r, bool hang_was_real) {
  for (int i = 0; i < r->run->slot_count; i++) {
    call_limits *seen = &r->trusted[i]->sandbox.limits;
    call_limits *shared = &r->run->slots[i].sandbox.limits;
    const double next = hang_was_real ? 2 * HANG_PROBE_SECONDS : 4 * seen->soft_limit;
    shared->soft_limit = seen->soft_limit = fmin(next, seen->timeout);
    shared->cost = seen->cost = fmax(seen->cost, *target_cost(r));
  }
}

/* A probe of a hang may turn out to be only slow, which raises the kernel's known cost. The hang is
 * then investigated again, with the longer limits that follow from that cost. */
static sighting_kind investigate_hang(review *r, const sandbox_state *sandbox, const sighting *seen,
                                      bool *tainted, error *err) {
  const double began = seconds_now(), waited = call_limit(&sandbox->limits, false);
  sighting_kind kind;
  double cost;
  do {
    cost = *target_cost(r);
    kind = findings_investigate(r->findings, seen, tainted, err);
  } while (kind == SIGHTING_UNCONFIRMED && *target_cost(r) > 1.5 * cost);

  if (kind == SIGHTING_FIRST) r->hang_seconds += seconds_now() - began;
  const bool unexplained = kind == SIGHTING_UNCONFIRMED && *target_cost(r) < waited / 2;
  /* A lock that an earlier call left held would explain it, so such calls end the process now. */
  if (unexplained && sandbox->was_tainted && !sandbox->irreplaceable &&
      !r->run->needs_restart_after_cut) {
    r->run->needs_restart_after_cut = true;
    return kind;
  }
  r->findings->unconfirmed += unexplained && waited >= sandbox->limits.timeout;
  if (kind != SIGHTING_REPEAT) adjust_limits(r, kind == SIGHTING_FIRST);
  return kind;
}

void publish_causes(const review *r) {
  const findings *f = r->findings;
  for (int i = 0; i < f->seen_count; i++) {
    if (i >= r->run->cause_count) r->run->causes[i] = f->seen[i];
    r->run->causes[i].costly |= r->run->needs_restart_after_cut && f->seen[i].cut_short;
  }
  r->run->cause_count = f->seen_count;
}

sighting_kind review_sighting(review *r, int slot_index, sighting *seen, bool *tainted,
                              error *err) {
  AUTO_FREE test_case *history = must(malloc(HISTORY * sizeof *history));
  const worker_slot *own = r->trusted[slot_index];
  seen->history = history;
  seen->history_count = copy_history(own, &r->run->slots[slot_index], &r->run->sig, history);
  seen->after_cases = 0;
  for (int i = 0; i < r->run->slot_count; i++) seen->after_cases += r->trusted[i]->tally.cases;
  *target_cost(r) = fmax(*target_cost(r), own->sandbox.limits.cost);
  const int unconfirmed = r->findings->unconfirmed;
  const sighting_kind kind = seen->outcome.verdict == VERDICT_HANG
                                 ? investigate_hang(r, &own->sandbox, seen, tainted, err)
                                 : findings_investigate(r->findings, seen, tainted, err);
  /* What a refusal left half done would explain the failure, so refusals end the process now. */
  if (r->findings->unconfirmed > unconfirmed && own->sandbox.outlived_refusal &&
      !own->sandbox.irreplaceable) {
    r->run->needs_restart_after_cut = true;
    r->findings->unconfirmed = unconfirmed;
  }
  publish_causes(r);
  return kind;
}
