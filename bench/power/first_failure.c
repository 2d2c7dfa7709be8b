/* Linked into a copy of the layoutfuzz program, this ends each target's run at its first failure
 * and prints "first-failure TARGET CASES SECONDS". The power plot has thousands of such runs, and
 * shrinking and explaining would take most of their time.
 *
 *   BENCH_SECONDS  the time for each target, and only a failure that triage confirms counts
 *   BENCH_WORKER   a worker to take the place of the usual one */
#include "fuzz/campaign/supervisor.h"
#include "fuzz/source/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define WRAP(function) __typeof__(function) __real_##function, __wrap_##function
WRAP(program_prepare);
WRAP(supervise);
WRAP(findings_investigate);

static volatile sig_atomic_t has_failed;
static double began;

bool __wrap_program_prepare(program *p, const source_request *asked, error *err) {
  const char *worker = getenv("BENCH_WORKER");
  if (!__real_program_prepare(p, asked, err)) return false;
  if (worker) p->worker = path_of("%s", worker);
  return true;
}

bool __wrap_supervise(const fuzz_plan *plan, findings *f, fuzz_result *result, error *err) {
  const char *seconds = getenv("BENCH_SECONDS");
  fuzz_plan own = *plan;
  own.interrupted = &has_failed;
  if (seconds) own.seconds = strtod(seconds, NULL);
  has_failed = 0;
  began = seconds_now();
  return __real_supervise(&own, f, result, err);
}

sighting_kind __wrap_findings_investigate(findings *f, const sighting *s, bool *tainted,
                                          error *err) {
  const double seconds = seconds_now() - began;
  const bool confirms = getenv("BENCH_SECONDS") || s->outcome.target_bug;
  const sighting_kind kind =
      confirms ? __real_findings_investigate(f, s, tainted, err) : SIGHTING_FIRST;
  if (kind == SIGHTING_FIRST && !has_failed) {
    printf("first-failure %s %" PRIu64 " %f\n", f->target->name, s->after_cases, seconds);
    has_failed = 1;
  }
  return kind;
}
