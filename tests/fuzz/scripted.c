#include "tests/fuzz/scripted.h"

#include "fuzz/engine/shared_run.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MOST_TARGETS = 8 };

static void judge_by_script(executor *ex, const case_file *file, const query *q, outcome *out) {
  scripted *s = ex->state;
  s->judged++;
  s->judged_fresh += q->fresh;
  outcome_clear(out);
  if (q->variant != NONE) s->verdicts(file, out);
}

/* It runs its whole quota at once. */
static bool start_worker(executor *ex, const worker_order *order, worker_process *started,
                         error *err) {
  (void)err;
  scripted *s = ex->state;
  s->workers_started++;
  *started = (worker_process){.pid = fork()};
  assert_true(started->pid >= 0);
  setpgid(started->pid, started->pid);
  if (started->pid) return true;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  shared_run *run = shared_run_map(order->run_fd);
  worker_slot *slot = &run->slots[order->slot];
  slot->tally.cases = slot->quota;
  if (s->worker_sees) {
    slot->sighting = sighting_of(s, &ex->targets[run->target], s->worker_sees);
    post_sighting(run, slot);
  }
  slot->done = true;
  wake_supervisor(run);
  for (;;) pause();
}

scripted *scripted_start(const char *const *names, const char *signature_text, script verdicts) {
  static const executor_kind kind = {.judge = judge_by_script, .start_worker = start_worker};
  static target targets[MOST_TARGETS];
  static double costs[MOST_TARGETS];
  static scripted s;
  s = (scripted){{&kind, &s, .targets = targets, .costs = costs, .timeout = 10},
                 .verdicts = verdicts};
  for (; *names; names++) {
    target *t = &targets[s.executor.target_count++];
    *t = *target_of(signature_text, does_nothing);
    t->number = (int)(t - targets);
    PRINT_TO(t->name, "%s", *names);
  }
  return &s;
}

scripted *scripted_target(const char *signature_text, script verdicts) {
  return scripted_start((const char *[]){"t", NULL}, signature_text, verdicts);
}

sighting sighting_of(const scripted *s, const target *t, const char *members) {
  const case_file file = case_of(t, members);
  sighting seen = {.c = file.c, .after_cases = 1};
  outcome_clear(&seen.outcome);
  s->verdicts(&file, &seen.outcome);
  if (!is_failure(seen.outcome.verdict)) give_wrong_value(&file, &seen.outcome);
  return seen;
}

sighting_kind report_case(scripted *s, findings *f, const char *members) {
  const sighting seen = sighting_of(s, f->target, members);
  bool tainted;
  error err;
  return findings_investigate(f, &seen, &tainted, &err);
}

void give_wrong_value(const case_file *file, outcome *out) {
  outcome_raise(out, VERDICT_WRONG_VALUE, file->target->sig.operand_count - 1, 0, "a wrong value");
}
