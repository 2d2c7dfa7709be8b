/* Judges cases for the front end. The process that loaded the modules never runs a kernel: it forks
 * a child for that, so a fresh process costs one fork, and it answers for a child that dies. */
#include "fuzz/worker/server.h"

#include "fuzz/worker/sandbox.h"
#include "support/process.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum { CHILD_IDLE, CHILD_TALKING, CHILD_JUDGING, CHILD_RETIRED } child_phase;

/* Each has a mapping of its own, as the phase is read-only while a kernel runs. */
typedef struct {
  sandbox_state *sandbox;
  child_phase *phase;
} shared_state;

typedef struct {
  int socket;
  const shared_state *shared;
  const host *host;
  judge *judge;
  const char *script;
} child;

static void *map_shared(size_t bytes) {
  void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) die("out of memory");
  return start;
}

static void enter_phase(const shared_state *shared, child_phase next) {
  child_phase *phase = shared->phase;
  if (*phase == CHILD_JUDGING) mprotect(phase, sizeof *phase, PROT_READ | PROT_WRITE);
  *phase = next;
  if (next == CHILD_JUDGING) mprotect(phase, sizeof *phase, PROT_READ);
}

/* Lays the case out, and has the host describe the call in place of making it. */
static const char *describe_call(child *self, const test_case *c) {
  judge *j = self->judge;
  const conditions under = conditions_for(0);
  outcome ignored;
  judge_load(j, c);
  trial_run(&j->trials, self->host->describe_call, c, &under, &j->inputs, &j->actual, &ignored);
  return self->host->last_plan();
}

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

  enter_phase(self->shared, CHILD_JUDGING);
  if (asked->wants_script) {
    self->script = describe_call(self, &cases[asked->before_count].c);
    answer->script_bytes = strlen(self->script);
    return true;
  }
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
  else if (asked->one_pass)
    judge_pass(j, asked->variant, asked->first_pass, asked->how, &answer->outcome);
  else if (asked->variant != NONE)
    judge_all_passes(j, asked->variant, asked->first_pass, asked->how, &answer->outcome);
  answer->has_inputs = asked->wants_values;
  answer->has_actual = asked->wants_values && j->ran_variant;
  answer->has_expected =
      answer->has_actual && !asked->alone && j->oracle_outcome.verdict == VERDICT_OK;
  return true;
}

static _Noreturn void answer_requests(int socket, const host *h, const shared_state *shared) {
  child self = {.socket = socket, .shared = shared, .host = h};
  sandbox_start(shared->sandbox);
  request asked;
  while (receive_all(socket, &asked, sizeof asked)) {
    reply answer = {.retiring = asked.retire};
    if (!asked.retire) {
      enter_phase(shared, CHILD_TALKING);
      shared->sandbox->limits = asked.limits;
      const target *t = registered_target(asked.target);
      if (!self.judge || self.judge->target != t) {
        judge_free(self.judge);
        self.judge = judge_new(t, sandbox_invoke);
      }
      if (!judge_request(&self, &asked, &answer)) break;
      fflush(NULL);
      const judge *j = self.judge;
      const sandbox_state after = *shared->sandbox;
      /* The parent answers for a child that ends here. */
      if (!sandbox_state_is_sound(&after)) _exit(1);
      answer.retiring = after.tainted;
      answer.cost = after.limits.cost;
      enter_phase(shared, CHILD_TALKING);
      if (!send_all(socket, &answer, sizeof answer) ||
          (answer.has_inputs && !send_values(socket, &t->sig, &j->copy, &j->inputs, false)) ||
          (answer.has_expected && !send_values(socket, &t->sig, &j->copy, &j->expected, true)) ||
          (answer.has_actual && !send_values(socket, &t->sig, &j->copy, &j->actual, true)) ||
          !send_all(socket, self.script, answer.script_bytes))
        break;
    }
    enter_phase(shared, answer.retiring ? CHILD_RETIRED : CHILD_IDLE);
    if (answer.retiring) break;
  }
  _exit(0);
}

static bool greet(int socket, const host *h, const char *wanted_parts) {
  static greeting hello;
  const char *parts = h->load(wanted_parts, &hello);
  hello.target_count = parts ? registered_count() : NONE;
  hello.parts_bytes = parts ? strlen(parts) : 0;
  bool sent = send_all(socket, &hello, sizeof hello);
  for (int i = 0; sent && i < hello.target_count; i++)
    sent = send_all(socket, registered_target(i), sizeof(target));
  return parts && sent && send_all(socket, parts, hello.parts_bytes);
}

static pid_t fork_child(const host *h) {
  const pid_t parent = getpid(), pid = h->fork();
  if (pid < 0) die("cannot fork: %s", strerror(errno));
  if (pid == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (pid == 0 && getppid() != parent) _exit(1);
  return pid;
}

/* Until a child has retired or died on a case. False once the socket has closed. */
static bool judge_in_child(int socket, const host *h, const shared_state *shared) {
  int status;
  do {
    *shared->phase = CHILD_IDLE;
    *shared->sandbox = (sandbox_state){.wants_stack = true};
    const pid_t pid = fork_child(h);
    if (pid == 0) answer_requests(socket, h, shared);
    status = process_wait(pid);
  } while (*shared->phase == CHILD_IDLE && status != 0);
  if (*shared->phase != CHILD_JUDGING) return *shared->phase == CHILD_RETIRED;
  const sandbox_state last = *shared->sandbox;
  reply answer = {.retiring = true, .cost = sandbox_state_is_sound(&last) ? last.limits.cost : 0};
  sandbox_cause_of_death(&last, status, &answer.outcome);
  return send_all(socket, &answer, sizeof answer);
}

static int serve_parts(int socket, const host *h, const char *parts);

/* Starts a child that goes its own way, in its own process group. */
static bool detach_child(int socket, const host *h, const server_order *given) {
  char *parts = receive_text(socket, given->parts_bytes);
  const int channel = receive_descriptor(socket);
  const int exit_notice = given->kind == ORDER_FUZZ ? receive_descriptor(socket) : channel;
  if (!parts || channel < 0 || exit_notice < 0) _exit(0);
  while (waitpid(-1, NULL, WNOHANG) > 0) continue;
  const pid_t pid = fork_child(h);
  setpgid(pid, pid);
  if (pid == 0) {
    close(socket);
    if (given->kind == ORDER_FUZZ) h->run_worker(channel, given->slot);
    _exit(serve_parts(channel, h, parts));
  }
  free(parts);
  close(channel);
  if (exit_notice != channel) close(exit_notice);
  return send_all(socket, &pid, sizeof pid);
}

static int serve_parts(int socket, const host *h, const char *parts) {
  if (!greet(socket, h, parts)) return 2;
  const shared_state shared = {map_shared(sizeof(sandbox_state)), map_shared(sizeof(child_phase))};
  void *first_use[1]; /* loads the unwinder once for all children */
  backtrace(first_use, 1);
  for (server_order given; receive_all(socket, &given, sizeof given);)
    if (!(given.kind == ORDER_JUDGE ? judge_in_child(socket, h, &shared)
                                    : detach_child(socket, h, &given)))
      break;
  return 0;
}

int serve(int socket, const host *h) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  return serve_parts(socket, h, NULL);
}
