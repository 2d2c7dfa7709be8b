#include "fuzz/worker/sandbox_state.h"

#include "fuzz/worker/soundness.h"
#include "oracle/tensor/poison.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define COST_MARGIN 3

double call_limit(const call_limits *limits, bool excused) {
  const double soft_limit = excused ? limits->excused_soft_limit : limits->soft_limit;
  if (soft_limit == 0 || limits->cost == 0) return limits->timeout;
  return fmin(limits->timeout, fmax(soft_limit, COST_MARGIN * limits->cost));
}

static bool limits_are_sound(const call_limits *limits) {
  return limits->timeout > 0 && limits->soft_limit >= 0 && limits->excused_soft_limit >= 0 &&
         limits->cost >= 0 && limits->cost <= limits->timeout;
}

bool sandbox_state_is_sound(const sandbox_state *s) {
  return canaries_intact(s) && limits_are_sound(&s->limits) && is_bool(&s->wants_stack) &&
         is_bool(&s->fuzzing) && is_bool(&s->irreplaceable) && is_bool(&s->in_call) &&
         is_bool(&s->excused) && is_bool(&s->on_plain_layouts) && is_bool(&s->tainted) &&
         is_bool(&s->was_tainted) && s->excused_skips <= MOST_EXCUSED_SKIPS &&
         is_bool(&s->refusals_end_process) && is_bool(&s->outlived_refusal) &&
         is_bool(&s->refusals.ended_process) && is_index(s->refusals.count, MOST_LOGGED_CALLS + 1);
}

const char *signal_name(int number) {
  switch (number) {
  case SIGSEGV: return "a segmentation fault (SIGSEGV)";
  case SIGBUS: return "a bus error (SIGBUS)";
  case SIGFPE: return "an arithmetic fault, such as a division by zero (SIGFPE)";
  case SIGILL: return "an illegal instruction (SIGILL)";
  case SIGTRAP: return "a trap (SIGTRAP)";
  case SIGABRT: return "an abort (SIGABRT)";
  default: return strsignal(number);
  }
}

void sandbox_cause_of_death(const sandbox_state *s, int status, outcome *out) {
  if (!sandbox_state_is_sound(s)) {
    outcome_of_wild_writes(out);
    return;
  }
  if (s->excused) {
    outcome_clear(out);
    outcome_raise(out, VERDICT_SKIPPED, NONE, 0,
                  "with these values the run on plain layouts dies too");
    out->excused = VERDICT_CRASH;
    return;
  }
  *out = s->fatal_outcome;
  outcome_distrust(out, NULL, NULL, INT32_MAX);
  out->sanitized = can_poison();
  if (out->fatal && is_failure(out->verdict)) return;
  outcome_clear(out);
  out->fatal = true;
  if (WIFSIGNALED(status))
    outcome_raise(out, VERDICT_CRASH, NONE, 0, "the process died: %s",
                  signal_name(WTERMSIG(status)));
  else
    outcome_raise(out, VERDICT_CRASH, NONE, 0, "the process exited with status %d",
                  WEXITSTATUS(status));
  out->aborted = WIFEXITED(status) || WTERMSIG(status) == SIGABRT;
  /* Outside a call only die() exits, having said why; that is no fault of the kernel. */
  out->target_bug = WIFEXITED(status) && !s->in_call;
}
