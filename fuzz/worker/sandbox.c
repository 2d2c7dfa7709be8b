#include "fuzz/worker/sandbox.h"

#include "fuzz/worker/modules.h"
#include "oracle/model/poison.h"
#include "oracle/storage.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define HANG_SIGNAL (SIGRTMIN + 3)

static sandbox_state *state;
static pthread_t kernel_thread;
static pid_t kernel_process;
static lf_call *current_call;
static outcome *current_outcome;
static volatile uint64_t overdue_call;
static volatile bool unwinding;
static uintptr_t call_frame; /* the kernel's frames lie below it */
static void (*libc_siglongjmp)(sigjmp_buf escape, int value);

static bool can_escape(void) {
  return state && state->in_call && pthread_equal(pthread_self(), kernel_thread);
}

/* `exact` is the faulting instruction, if known; the other addresses lie just after their calls. */
static void record_stack(outcome *out, uintptr_t exact) {
  if (unwinding) return; /* the stack is so broken that walking it faulted */
  unwinding = true;
  void *stack[48];
  const int depth = backtrace(stack, COUNT_OF(stack));
  for (int i = 0; i < depth; i++) {
    const uintptr_t address = (uintptr_t)stack[i];
    modules_add_frame(address - (address != exact), out);
  }
  unwinding = false;
}

static _Noreturn void die_with(const outcome *cause) {
  if (state) {
    state->last_words = *cause;
    state->last_words.fatal = true;
  }
  _exit(1);
}

/* Faults can come from any thread and at any time, but only a call on ours has an outcome. */
static outcome *outcome_for_fault(void) {
  static outcome outside_a_call;
  if (state && state->in_call) return current_outcome;
  outcome_clear(&outside_a_call);
  return &outside_a_call;
}

/* ASan's siglongjmp() clears the poison of the frames that it leaves, but from a signal handler it
 * first reads /proc/self/maps, which takes as long as a hundred cases. So clear it here. */
static void jump_past_asan(uintptr_t stack_pointer) {
  enum { RED_ZONE = 128, MOST_STACK = 1 << 26 };
  const uintptr_t deepest = stack_pointer - RED_ZONE;
  if (!libc_siglongjmp || !stack_pointer || call_frame - deepest > MOST_STACK) return;
  unpoison((const void *)deepest, (int64_t)(call_frame - deepest));
  libc_siglongjmp(current_call->escape, 1);
}

/* `stack_pointer` is the kernel's when a signal came, if known. */
static _Noreturn void leave(const outcome *cause, uintptr_t stack_pointer) {
  if (!can_escape() || state->never_escapes) die_with(cause);
  unwinding = false;
  current_outcome->cut_short = state->spoilt = true;
  if (can_poison()) jump_past_asan(stack_pointer);
  siglongjmp(current_call->escape, 1);
}

static bool note_access(outcome *out, uintptr_t address, bool is_write, uintptr_t exact) {
  int index;
  int64_t position;
  if (!storage_locate(address, &index, &position)) return false;
  const verdict v = is_write ? VERDICT_STRAY_WRITE : VERDICT_STRAY_READ;
  if (outcome_raise(out, v, index, position, "%s memory outside a tensor's elements",
                    is_write ? "wrote to" : "read") &&
      state && state->wants_stack)
    record_stack(out, exact);
  return true;
}

bool sandbox_note_access(uintptr_t address, bool is_write) {
  return note_access(outcome_for_fault(), address, is_write, 0);
}

void sandbox_crash(const char *format, ...) {
  char text[MAX_DETAIL];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  outcome *out = outcome_for_fault();
  if (outcome_raise(out, VERDICT_CRASH, NONE, 0, "%s", text)) record_stack(out, 0);
  leave(out, 0);
}

static const char *signal_name(int number) {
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

static void on_signal(int number, siginfo_t *info, void *context) {
  uintptr_t instruction = 0, stack_pointer = 0;
  bool is_write = false;
#ifdef __x86_64__
  const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
  instruction = (uintptr_t)registers[REG_RIP];
  stack_pointer = (uintptr_t)registers[REG_RSP];
  is_write = registers[REG_ERR] & 2;
#else
  (void)context;
#endif
  outcome *out = outcome_for_fault();
  if (number == HANG_SIGNAL) {
    if (!can_escape() || state->calls != overdue_call) return;
    if (outcome_raise(out, VERDICT_HANG, NONE, 0, "no answer within %g s", state->timeout))
      record_stack(out, instruction);
  } else if (number != SIGSEGV ||
             !note_access(out, (uintptr_t)info->si_addr, is_write, instruction)) {
    const bool misaligned = number == SIGSEGV && info->si_code == SI_KERNEL;
    if (outcome_raise(out, VERDICT_CRASH, NONE, 0, "%s%s", signal_name(number),
                      misaligned ? " from a misaligned vector access or a wild address" : ""))
      record_stack(out, instruction);
  }
  leave(out, stack_pointer);
}

/* Counts its own naps and reads no clock, so a suspended process is not taken for a hung one. It is
 * a thread because timer signals would cut a kernel's sleep short. */
static void *watch(void *unused) {
  const double nap = 0.01;
  uint64_t watched = 0;
  for (double waited = 0;; nanosleep(&(struct timespec){0, (long)(nap * 1e9)}, NULL)) {
    waited = state->in_call && state->calls == watched ? waited + nap : 0;
    watched = state->calls;
    if (waited == 0 || waited < state->timeout) continue;
    overdue_call = watched;
    pthread_kill(kernel_thread, HANG_SIGNAL);
    if (waited < state->timeout + 0.5) continue;
    outcome deaf; /* the kernel has blocked the signal */
    outcome_clear(&deaf);
    outcome_raise(&deaf, VERDICT_HANG, NONE, 0, "no answer within %g s", state->timeout);
    die_with(&deaf);
  }
  return unused;
}

void sandbox_start(sandbox_state *shared) {
  static char signal_stack[1 << 18];
  state = shared;
  state->in_call = state->spoilt = state->excused = false;

  outcome_clear(&state->last_words);
  kernel_thread = pthread_self();
  kernel_process = getpid();
  void *first_use[1]; /* loads the unwinder, which a signal handler must not do */
  backtrace(first_use, 1);
  void *found = dlsym(RTLD_NEXT, "siglongjmp");
  memcpy(&libc_siglongjmp, &found, sizeof found);

  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  /* Not deferred, so that leaving a handler needs no system call to restore the mask. */
  const struct sigaction action = {.sa_sigaction = on_signal,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
  const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, HANG_SIGNAL};
  for (int i = 0; i < COUNT_OF(signals); i++) sigaction(signals[i], &action, NULL);

  static pid_t watched_process;
  pthread_t watchdog;
  if (watched_process != kernel_process && pthread_create(&watchdog, NULL, watch, NULL) != 0)
    die("cannot start a thread");
  watched_process = kernel_process;
}

lf_status sandbox_invoke(lf_kernel kernel, lf_call *call, outcome *seen) {
  volatile lf_status status = LF_REFUSED;
  current_call = call;
  current_outcome = seen;
  call_frame = (uintptr_t)__builtin_frame_address(0);
  state->excused = call->excused;
  state->never_escapes = call->sig->rules.in_python;
  state->calls++;
  if (sigsetjmp(call->escape, 0) == 0) {
    state->in_call = true;
    status = call_kernel(kernel, call);
  }
  state->in_call = false;
  return status;
}

void sandbox_autopsy(const sandbox_state *shared, int status, outcome *out) {
  if (shared->excused) {
    outcome_clear(out);
    outcome_raise(out, VERDICT_SKIPPED, NONE, 0, "with these values the contiguous run dies too");
    return;
  }
  *out = shared->last_words;
  if (out->fatal && is_failure(out->verdict)) return;
  outcome_clear(out);
  out->fatal = true;
  if (WIFSIGNALED(status))
    outcome_raise(out, VERDICT_CRASH, NONE, 0, "the process died: %s",
                  signal_name(WTERMSIG(status)));
  else
    outcome_raise(out, VERDICT_CRASH, NONE, 0, "the process exited with status %d",
                  WEXITSTATUS(status));
  /* Outside a call only die() exits, having said why; that is no fault of the kernel. */
  out->target_bug = WIFEXITED(status) && !shared->in_call;
}

#pragma GCC visibility push(default)

/* Takes the place of libc's in the whole process. */
void exit(int status) {
  if (state && state->in_call && getpid() == kernel_process) sandbox_crash("exit(%d)", status);
  void (*libc_exit)(int);
  void *found = dlsym(RTLD_NEXT, "exit");
  memcpy(&libc_exit, &found, sizeof found);
  libc_exit(status);
  _exit(status);
}

void __asan_on_error(void);
const char *__asan_get_report_description(void) __attribute__((weak));
void *__asan_get_report_address(void) __attribute__((weak));
int __asan_get_report_access_type(void) __attribute__((weak));

/* For the reports that sanitizer_hooks.c does not take over. ASan holds its locks by now, so the
 * process cannot go on. */
void __asan_on_error(void) {
  outcome *out = outcome_for_fault();
  if (!note_access(out, (uintptr_t)__asan_get_report_address(), __asan_get_report_access_type(),
                   0) &&
      outcome_raise(out, VERDICT_CRASH, NONE, 0, "AddressSanitizer: %s",
                    __asan_get_report_description()))
    record_stack(out, 0);
  die_with(out);
}

#pragma GCC visibility pop
