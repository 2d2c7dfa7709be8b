/* Keeps an executor's queries within its deadline. */
#include "fuzz/worker/executor.h"

bool executor_has_time(executor *ex) {
  const bool has_time = ex->deadline == 0 || seconds_now() + 2 * ex->last_seconds < ex->deadline;
  ex->ran_out_of_time |= !has_time;
  return has_time;
}

void executor_judge(executor *ex, const case_file *file, query q, outcome *out) {
  if (!q.is_needed && !executor_has_time(ex)) {
    outcome_clear(out);
    outcome_raise(out, VERDICT_SKIPPED, NONE, 0, "the time was up");
    return;
  }
  const double began = seconds_now();
  ex->kind->judge(ex, file, &q, out);
  /* The wait for a hang says nothing of the next query, which has a shorter timeout. */
  if (out->verdict != VERDICT_HANG) ex->last_seconds = seconds_now() - began;
}
