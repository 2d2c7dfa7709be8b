/* Judges cases for the front end. The process that loaded the modules never runs a kernel: it forks
 * a child for that, so a fresh process costs one fork, and it answers for a child that dies. */
#include "fuzz/worker/server.h"

#include "fuzz/worker/capture.h"
#include "fuzz/worker/runtimes.h"
#include "fuzz/worker/sandbox.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum { CHILD_IDLE, CHILD_TALKING, CHILD_JUDGING, CHILD_RETIRED } child_phase;

static const host *own_host;

/* Shared with the child that judges. Each has a mapping of its own, as the phase is read-only while
 * a kernel runs. */
static sandbox_state *sandbox;
static child_phase *phase;

static void *map_shared(size_t bytes) {
  void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) die("out of memory");
  return start;
}

static void enter_phase(child_phase next) {
  if (*phase == CHILD_JUDGING) mprotect(phase, sizeof *phase, PROT_READ | PROT_WRITE);
  *phase = next;
  if (next == CHILD_JUDGING) mprotect(phase, sizeof *phase, PROT_READ);
}

/* Lays the case out, and has the host describe the call in place of making it. */
static void describe_call(judge *j, const test_case *c, lf_kernel describe) {
  const conditions under = conditions_for(0);
  outcome ignored;
  judge_load(j, c);
  trial_run(&j->trials, describe, c, &under, &j->inputs, &j->actual, &ignored);
}

/* Reads all the cases before it runs any, so that a death leaves no request half read. */
static bool judge_request(int socket, judge *j, const request *asked, reply *answer) {
  const query *q = &asked->query;
  const signature *sig = &j->target->sig;
  static struct {
    test_case c;
    value_set values;
  } cases[MAX_BEFORE + 1];
  for (int i = 0; i <= asked->before_count; i++)
    if (!receive_case(socket, sig, &cases[i].c, &cases[i].values)) return false;

  enter_phase(CHILD_JUDGING);
  if (q->script) {
    describe_call(j, &cases[asked->before_count].c,
                  q->locates ? own_host->locate_fault : own_host->describe_call);
    answer->script_bytes = strlen(own_host->last_plan());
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
  if (q->alone)
    judge_run_alone(j, q->variant, q->first_pass, &answer->outcome);
  else if (q->one_pass)
    judge_pass(j, q->variant, q->first_pass, q->how, &answer->outcome);
  else if (q->variant != NONE)
    judge_all_passes(j, q->variant, q->first_pass, q->how, &answer->outcome);
  answer->has_inputs = q->values != NULL;
  answer->has_actual = q->values && j->ran_variant;
  answer->has_expected = answer->has_actual && !q->alone && j->oracle_outcome.verdict == VERDICT_OK;
  return true;
}

static bool send_reply(int socket, const judge *j, const reply *answer) {
  const signature *sig = &j->target->sig;
  return send_all(socket, answer, sizeof *answer) &&
         (!answer->has_inputs || send_values(socket, &j->copy, sig->inputs, &j->inputs)) &&
         (!answer->has_expected || send_values(socket, &j->copy, sig->outputs, &j->expected)) &&
         (!answer->has_actual || send_values(socket, &j->copy, sig->outputs, &j->actual)) &&
         (!answer->script_bytes || send_all(socket, own_host->last_plan(), answer->script_bytes));
}

/* The target with the signature that follows the request, or NULL if the socket has closed. */
static const target *receive_narrowed(int socket, const target *registered, bool *changed) {
  static target narrowed;
  static signature sig;
  if (!receive_all(socket, &sig, sizeof sig)) return NULL;
  *changed =
      strcmp(narrowed.name, registered->name) != 0 || strcmp(narrowed.sig.text, sig.text) != 0;
  if (*changed) {
    narrowed = *registered;
    narrowed.sig = sig;
  }
  return &narrowed;
}

/* Until the child must retire, or the socket closes. */
static _Noreturn void answer_requests(int socket) {
  sandbox_start(sandbox);
  judge *j = NULL;
  for (request asked; receive_all(socket, &asked, sizeof asked);) {
    enter_phase(asked.retire ? CHILD_RETIRED : CHILD_TALKING);
    if (asked.retire) break;
    sandbox->limits = asked.limits;
    const target *t = registered_target(asked.target);
    bool changed = false;
    if (asked.has_signature && !(t = receive_narrowed(socket, t, &changed))) break;
    if (!j || j->target != t || changed) {
      judge_free(j);
      j = judge_new(t, sandbox_invoke);
      sandbox_expect_refusals(t->refusal);
    }
    sandbox->refusals_end_process = asked.refusals_end_process;
    sandbox->refusals = asked.refusals;
    sandbox_begin_case();
    reply answer = {0};
    if (!judge_request(socket, j, &asked, &answer)) break;
    fflush(NULL);
    const sandbox_state after = *sandbox;
    /* The parent answers for a child that ends here. */
    if (!sandbox_state_is_sound(&after)) _exit(1);
    answer.retiring = after.tainted;
    answer.cost = after.limits.cost;
    answer.outlived_refusal = after.outlived_refusal;
    answer.refusals = after.refusals;
    enter_phase(CHILD_TALKING);
    if (!send_reply(socket, j, &answer)) break;
    enter_phase(answer.retiring ? CHILD_RETIRED : CHILD_IDLE);
    if (answer.retiring) break;
  }
  _exit(0);
}

static bool greet(int socket, const char *wanted_parts) {
  static greeting hello;
  const char *parts = own_host->load(wanted_parts, &hello);
  hello.target_count = parts ? registered_count() : NONE;
  AUTO_LIST threads = list_folder("/proc/self/task");
  hello.has_threads = threads.count != 1;
  hello.parts_bytes = parts ? strlen(parts) : 0;
  bool sent = send_all(socket, &hello, sizeof hello);
  for (int i = 0; sent && i < hello.target_count; i++)
    sent = send_target(socket, registered_target(i));
  return parts && sent && send_all(socket, parts, hello.parts_bytes);
}

static pid_t fork_child(void) {
  const pid_t parent = getpid(), pid = own_host->fork();
  if (pid < 0) die("cannot fork: %s", strerror(errno));
  if (pid == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (pid == 0 && getppid() != parent) _exit(1);
  return pid;
}

/* Until a child has retired or died on a case. False once the socket has closed. */
static bool judge_in_child(int socket) {
  int status;
  do {
    *phase = CHILD_IDLE;
    *sandbox = (sandbox_state){.wants_stack = true};
    const pid_t pid = fork_child();
    if (pid == 0) answer_requests(socket);
    status = process_wait(pid);
    capture_pass_on();
    openmp_remove_file(pid);
  } while (*phase == CHILD_IDLE && status != 0);
  if (*phase != CHILD_JUDGING) return *phase == CHILD_RETIRED;
  const sandbox_state last = *sandbox;
  reply answer = {.retiring = true};
  if (sandbox_state_is_sound(&last)) {
    answer.cost = last.limits.cost;
    answer.outlived_refusal = last.outlived_refusal;
    answer.refusals = last.refusals;
  }
  sandbox_cause_of_death(&last, status, &answer.outcome);
  return send_all(socket, &answer, sizeof answer);
}

static int serve_parts(int socket, const char *parts);

static void fuzz_quietly(int run_fd, int slot, int orders, const char *variables) {
  const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nothing, STDOUT_FILENO);
  dup2(nothing, STDERR_FILENO);
  static string_list entries; /* the environment borrows them */
  list_split(&entries, variables, "\n");
  for (int i = 0; i < entries.count; i++) putenv(entries.items[i]);
  own_host->run_worker(run_fd, slot, orders);
}

/* Starts a child that fuzzes or serves parts, in its own process group, and does not wait for it.
 */
static bool detach_child(int socket, const server_order *given) {
  AUTO_FREE char *text = receive_text(socket, given->text_bytes);
  const int channel = receive_descriptor(socket);
  const int exit_notice = given->kind == ORDER_FUZZ ? receive_descriptor(socket) : channel;
  if (!text || channel < 0 || exit_notice < 0) _exit(0);
  while (waitpid(-1, NULL, WNOHANG) > 0) continue;
  const pid_t pid = fork_child();
  setpgid(pid, pid);
  if (pid == 0) {
    close(socket);
    if (given->kind == ORDER_FUZZ) fuzz_quietly(channel, given->slot, exit_notice, text);
    _exit(serve_parts(channel, text));
  }
  close(channel);
  if (exit_notice != channel) close(exit_notice);
  return send_all(socket, &pid, sizeof pid);
}

static bool add_variations(int socket, const server_order *given) {
  AUTO_FREE char *asked = receive_text(socket, given->text_bytes);
  if (!asked) return false;
  unregister_from(given->keep);
  const char *answer = own_host->vary(asked);
  const int count = registered_count();
  bool sent = send_all(socket, &count, sizeof count);
  for (int i = given->keep; sent && i < count; i++)
    sent = send_target(socket, registered_target(i));
  return sent && send_sized_text(socket, answer);
}

static bool carry_out(int socket, const server_order *given) {
  if (given->kind == ORDER_VARY) return add_variations(socket, given);
  return given->kind == ORDER_JUDGE ? judge_in_child(socket) : detach_child(socket, given);
}

static int serve_parts(int socket, const char *parts) {
  if (!greet(socket, parts)) return 2;
  sandbox = map_shared(sizeof *sandbox);
  phase = map_shared(sizeof *phase);
  capture_open();
  void *first_use[1]; /* loads the unwinder once for all children */
  backtrace(first_use, 1);
  for (server_order given; receive_all(socket, &given, sizeof given);)
    if (!carry_out(socket, &given)) break;
  return 0;
}

int serve(int socket, const host *h) {
  own_host = h;
  setvbuf(stdout, NULL, _IOLBF, 0);
  return serve_parts(socket, NULL);
}
