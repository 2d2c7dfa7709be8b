/* Judges cases for the front end. The process that loaded the modules never runs a kernel: it forks
 * a child for that, so a fresh process costs one fork, and it answers for a child that dies. */
#include "fuzz/worker/modules.h"
#include "fuzz/worker/process.h"
#include "fuzz/worker/protocol.h"
#include "fuzz/worker/sandbox.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
  sandbox_state sandbox;
  volatile enum { CHILD_IDLE, CHILD_TALKING, CHILD_JUDGING, CHILD_RETIRED } phase;
} shared_state;

typedef struct {
  int socket;
  shared_state *shared;
  judge *judge;
} child;

/* Reads all the cases before it runs any, so that a death leaves no request half read. */
static bool judge_request(child *self, const request *asked, reply *answer) {
  judge *j = self->judge;
  const signature *sig = &j->target->sig;
  static struct {
    test_case c;
    value_set values;
  } cases[MAX_BEFORE + 1];
  for (int i = 0; i <= asked->before_count; i++)
    if (!receive_case(self->socket, sig, &cases[i].c, &cases[i].values)) return false;

  self->shared->phase = CHILD_JUDGING;
  for (int i = 0; i < asked->before_count; i++) {
    judge_load(j, &cases[i].c);
    for (int v = 0; v < j->target->variant_count; v++) {
      judge_pass(j, v, first_pass_of(&cases[i].c), RIGOUR_GLANCE, &answer->outcome);
      if (!answer->outcome.cut_short) continue;
      /* Outside the sandbox that call would have been the last, so what follows proves nothing. */
      outcome_clear(&answer->outcome);
      return outcome_raise(&answer->outcome, VERDICT_SKIPPED, NONE, 0,
                           "an earlier case did not return");
    }
  }
  judge_load(j, &cases[asked->before_count].c);
  answer->outcome = j->prepared;
  if (asked->alone)
    judge_run_alone(j, asked->variant, asked->first_pass, &answer->outcome);
  else if (asked->variant != NONE)
    judge_all_passes(j, asked->variant, asked->first_pass, asked->how, &answer->outcome);
  answer->has_inputs = asked->wants_values;
  answer->has_actual = asked->wants_values && j->ran_variant;
  answer->has_expected =
      answer->has_actual && !asked->alone && j->oracle_outcome.verdict == VERDICT_OK;
  return true;
}

static _Noreturn void answer_requests(int socket, shared_state *shared) {
  child self = {.socket = socket, .shared = shared};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sandbox_start(&shared->sandbox);
  request asked;
  while (receive_all(socket, &asked, sizeof asked)) {
    reply answer = {.retiring = asked.retire};
    if (!asked.retire) {
      shared->phase = CHILD_TALKING;
      shared->sandbox.timeout = asked.timeout;
      const target *t = registered_target(asked.target);
      if (!self.judge || self.judge->target != t) {
        judge_free(self.judge);
        self.judge = judge_new(t, sandbox_invoke);
      }
      if (!judge_request(&self, &asked, &answer)) break;
      fflush(NULL);
      const judge *j = self.judge;
      answer.retiring = shared->sandbox.spoilt;
      shared->phase = CHILD_TALKING;
      if (!send_all(socket, &answer, sizeof answer) ||
          (answer.has_inputs && !send_values(socket, &t->sig, &j->copy, &j->inputs, false)) ||
          (answer.has_expected && !send_values(socket, &t->sig, &j->copy, &j->expected, true)) ||
          (answer.has_actual && !send_values(socket, &t->sig, &j->copy, &j->actual, true)))
        break;
    }
    shared->phase = answer.retiring ? CHILD_RETIRED : CHILD_IDLE;
    if (answer.retiring) break;
  }
  _exit(0);
}

static bool greet(int socket, char *const *modules, int module_count) {
  static greeting hello;
  const bool loaded = modules_load(modules, module_count, &hello.failure);
  hello.target_count = loaded ? registered_count() : NONE;
  bool sent = send_all(socket, &hello, sizeof hello);
  for (int i = 0; sent && i < hello.target_count; i++)
    sent = send_all(socket, registered_target(i), sizeof(target));
  return loaded && sent;
}

int serve(int socket, char *const *modules, int module_count) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (!greet(socket, modules, module_count)) return 2;
  shared_state *shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) die("out of memory");
  shared->sandbox.wants_stack = true;
  void *first_use[1]; /* loads the unwinder once for all children */
  backtrace(first_use, 1);
  for (;;) {
    shared->phase = CHILD_IDLE;
    const pid_t pid = fork();
    if (pid < 0) die("cannot fork: %s", strerror(errno));
    if (pid == 0) answer_requests(socket, shared);
    const int status = process_wait(pid);
    if (shared->phase == CHILD_TALKING || (shared->phase == CHILD_IDLE && status == 0)) return 0;
    if (shared->phase != CHILD_JUDGING) continue;
    reply answer = {.retiring = true};
    sandbox_autopsy(&shared->sandbox, status, &answer.outcome);
    if (!send_all(socket, &answer, sizeof answer)) return 0;
  }
}
