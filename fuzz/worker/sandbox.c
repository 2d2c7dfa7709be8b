/* The first thread to fault ends the call, and any others stop where they are. It jumps out of the
 * kernel if it is the calling thread and the kernel has started no other; else the process ends.
 * An abort that refuses the case ends the call in the same ways, but is no fault.
 * Whatever steers this is kept in private memory, and only mirrored in the shared state. */
#include "fuzz/worker/sandbox.h"

#include "fuzz/worker/capture.h"
#include "fuzz/worker/device.h"
#include "fuzz/worker/emulator.h"
#include "fuzz/worker/fault_log.h"
#include "fuzz/worker/held_mutexes.h"
#include "fuzz/worker/refusal_message.h"
#include "fuzz/worker/registers.h"
#include "fuzz/worker/runtimes.h"
#include "fuzz/worker/soundness.h"
#include "oracle/tensor/poison.h"
#include "support/plain_locale.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LEAVE_SIGNAL (SIGRTMIN + 3) /* to the calling thread, when it must leave the kernel */
#define BLOCKED_SECONDS 0.5         /* after which the kernel must have blocked that signal */
#define STUCK_SECONDS 3.0           /* after which the thread that ends a call must be stuck */
#define OTHER_FAULTS_SECONDS 0.005  /* in which other threads' faults count as simultaneous */
#define SETTLE_SECONDS 0.2          /* for threads to finish, if the process goes on beside them */

enum { FREE_EXCUSED_LOSSES = 8 };

static sandbox_state *state;
static sandbox_state settings; /* as it was at the start */
static sandbox_hooks hooks;
static pthread_t calling_thread;
static locale_t kernels_locale; /* that thread has it during a call only */
static pid_t calling_process, calling_thread_id;
static nlink_t own_threads;
static int task_folder = -1; /* kept open, as finding it takes longer than a small case */
static void (*libc_siglongjmp)(sigjmp_buf escape, int value);

enum { BETWEEN_CALLS, IN_CALL, ENDING };
static atomic_int stage;
static atomic_uintptr_t ending_thread; /* the thread that took the stage to ENDING */
static atomic_uint steps;              /* of the clock */
static volatile uint64_t overdue_call;
static bool skips_all_excused;

static volatile struct {
  lf_call *call;
  uint64_t number;
  uintptr_t frame; /* the kernel's frames lie below it */
  unsigned began;  /* in steps */
  double limit, timeout;
  bool excused, cut_short;
  bool never_escapes; /* an interpreter cannot go on once its frames have been left by force */
  bool must_leave;    /* another thread has ended the call, and the process is to go on */
  bool skipped;       /* an emulator has given the call up */
  bool refused;       /* a thread has aborted with a message that matches */
  nlink_t threads;    /* when the call began, if refusals are expected */
  int openmp_level;   /* likewise; if not 0, a region was abandoned and later ones are serial */
} current;

static struct {
  bool expected;
  int calls;           /* of this case so far */
  bool is_unlogged;    /* the last call was one */
  atomic_bool any;     /* in this process */
  atomic_flag reading; /* a thread is reading its message */
  char reason[MAX_DETAIL];
} refusals = {.reading = ATOMIC_FLAG_INIT};

static void sleep_for(double seconds) {
  nanosleep(&(struct timespec){0, (long)(seconds * 1e9)}, NULL);
}

static _Noreturn void wait_for_ever(void) {
  for (;;) pause();
}

static bool on_calling_thread(void) {
  return !state || pthread_equal(pthread_self(), calling_thread);
}

/* The count is too high by a constant, which comparisons cancel. */
static nlink_t count_threads(void) {
  struct stat folder;
  return fstat(task_folder, &folder) == 0 ? folder.st_nlink : 0;
}

/* An idle thread of a pool cannot be told from one that waits in the midst of the call. */
static bool kernel_has_threads(void) { return count_threads() > own_threads; }

/* For the latest call. False if the log has no room for it. */
static bool log_refusal(void) {
  const int call = refusals.calls - 1;
  refusals.is_unlogged = false;
  if (!is_index(call, MOST_LOGGED_CALLS)) return false;
  state->refusals.calls[call / 64] |= UINT64_C(1) << call % 64;
  state->refusals.count++;
  memcpy(state->refusals.reason, refusals.reason, MAX_DETAIL);
  return true;
}

static _Noreturn void end_process(void) {
  if (!state) _Exit(1);
  openmp_remove_file(calling_process);
  capture_end(true);
  if (current.refused && canaries_intact(state) && !settings.irreplaceable && log_refusal()) {
    state->refusals.ended_process = true;
    state->excused = false; /* it is no loss to be made up for */
    _Exit(1);
  }
  if (!canaries_intact(state)) {
    if (hooks.on_overwrite) hooks.on_overwrite();
    *state = settings;
  }
  outcome cause = {.operand = NONE, .fatal = true};
  fault_log_take(&cause);
  state->excused = current.excused;
  state->was_tainted = state->tainted;
  state->fatal_outcome = cause;
  if (hooks.on_end) hooks.on_end(&cause);
  _Exit(1);
}

/* ASan's siglongjmp() clears the poison of the frames that it leaves, but from a signal handler it
 * first reads /proc/self/maps, which takes as long as a hundred cases. So clear it here. */
static void jump_past_asan(uintptr_t stack_pointer) {
  enum { RED_ZONE = 128, MOST_STACK = 1 << 26 };
  const uintptr_t deepest = stack_pointer - RED_ZONE;
  if (!libc_siglongjmp || !stack_pointer || current.frame - deepest > MOST_STACK) return;
  unpoison((const void *)deepest, (int64_t)(current.frame - deepest));
  libc_siglongjmp(current.call->escape, 1);
}

/* `stack_pointer` is the kernel's when a signal came, if known. */
static _Noreturn void escape(uintptr_t stack_pointer) {
  state->was_tainted = state->tainted;
  state->tainted = true;
  current.cut_short = !current.refused;
  current.must_leave = false;
  ending_thread = 0;
  stage = BETWEEN_CALLS;
  if (can_poison()) jump_past_asan(stack_pointer);
  siglongjmp(current.call->escape, 1);
}

/* For an excused or refused call whose threads cannot be ended with the process, as an engine would
 * take that for a crash. They are left behind, and no excused call is risked again. */
static _Noreturn void abandon_threads(uintptr_t stack_pointer) {
  sleep_for(SETTLE_SECONDS);
  own_threads = count_threads();
  skips_all_excused |= !current.refused;
  if (on_calling_thread()) escape(stack_pointer);
  current.must_leave = true;
  pthread_kill(calling_thread, LEAVE_SIGNAL);
  wait_for_ever();
}

static bool begin_ending(void) {
  int expected = IN_CALL;
  if (!atomic_compare_exchange_strong(&stage, &expected, ENDING)) return false;
  ending_thread = (uintptr_t)pthread_self();
  return true;
}

typedef struct {
  uintptr_t instruction, stack_pointer; /* each 0 if it is not known */
  bool is_final;                        /* the process cannot go on */
} fault_site;

/* Threads that were there before the call are taken to be idle. If that is wrong, a failure follows
 * that no new process confirms, and `refusals_end_process` is set. */
static _Noreturn void end_refused_call(fault_site site) {
  if (!begin_ending()) wait_for_ever();
  if (current.never_escapes || site.is_final || !canaries_intact(state) ||
      state->refusals_end_process)
    end_process();
  if (on_calling_thread() && current.threads && count_threads() <= current.threads &&
      (current.openmp_level || !openmp_level()))
    escape(site.stack_pointer);
  if (settings.irreplaceable) abandon_threads(site.stack_pointer);
  end_process();
}

/* Ends this thread alone, so that a kernel which joins it can return. If the kernel waits for the
 * thread in another way, its time soon runs out. */
static _Noreturn void end_refusing_thread(void) {
  current.limit = (steps - current.began + 2) * CLOCK_STEP + state->limits.cost;
  current.threads = 0; /* none can be taken to be idle now */
  pthread_exit(NULL);
}

/* For an abort. Returns if it is no refusal. A stray access before it remains a fault. */
static void end_if_refusal(fault_site site) {
  static _Thread_local bool is_exiting;
  if (!refusals.expected || stage != IN_CALL || worst_fault != VERDICT_OK ||
      getpid() != calling_process)
    return;
  while (atomic_flag_test_and_set(&refusals.reading)) sleep_for(0.0001);
  if (!current.refused) current.refused = refusal_matches(capture_text(), refusals.reason);
  atomic_flag_clear(&refusals.reading);
  if (!current.refused) return;
  if (on_calling_thread() || is_exiting || current.never_escapes || state->refusals_end_process ||
      openmp_level())
    end_refused_call(site);
  is_exiting = true;
  end_refusing_thread();
}

static _Noreturn void end_call(const outcome *fault, fault_site site) {
  /* Outside the sandbox, nothing would have come after the abort. */
  if (current.refused && stage != BETWEEN_CALLS) end_refused_call(site);
  /* A thread that faults between calls waits for the next, or no case would answer for it. */
  while (!begin_ending() && stage != ENDING && !on_calling_thread()) sleep_for(0.001);
  fault_log_add(fault, true, site.instruction);
  if (stage == BETWEEN_CALLS && on_calling_thread()) end_process();
  if (ending_thread != (uintptr_t)pthread_self()) wait_for_ever();

  if (current.never_escapes || !canaries_intact(state)) end_process();
  site.is_final |= attached_emulator && !attached_emulator->can_be_left();
  const bool alone = on_calling_thread() && !kernel_has_threads();
  if (alone && !site.is_final) escape(site.stack_pointer);
  if (settings.irreplaceable && current.excused && !site.is_final)
    abandon_threads(site.stack_pointer);
  if (!alone && !current.excused) sleep_for(OTHER_FAULTS_SECONDS);
  end_process();
}

/* Each raises `fault`, which starts cleared. */
static bool describe_access(uintptr_t address, bool is_write, outcome *fault) {
  int index;
  int64_t position;
  return storage_locate(address, &index, &position) &&
         outcome_raise(fault, is_write ? VERDICT_STRAY_WRITE : VERDICT_STRAY_READ, index, position,
                       "%s memory outside a tensor's elements", is_write ? "wrote to" : "read");
}

static void describe_hang(outcome *fault) {
  outcome_raise(fault, VERDICT_HANG, NONE, 0, "no answer within %g s", current.limit);
}

bool sandbox_note_access(uintptr_t address, bool is_write) {
  int index;
  int64_t position;
  if (stage == BETWEEN_CALLS || current.refused ||
      worst_fault >= (is_write ? VERDICT_STRAY_WRITE : VERDICT_STRAY_READ))
    return storage_locate(address, &index, &position);
  outcome fault;
  outcome_clear(&fault);
  if (!describe_access(address, is_write, &fault)) return false;
  fault_log_add(&fault, settings.wants_stack, 0);
  return true;
}

void sandbox_crash(crash_kind kind, const char *format, ...) {
  outcome fault = {.verdict = VERDICT_CRASH, .operand = NONE, .overflowed = kind == CRASH_OVERFLOW};
  va_list args;
  va_start(args, format);
  vsnprintf(fault.detail, sizeof fault.detail, format, args);
  va_end(args);
  end_call(&fault, (fault_site){0});
}

static void on_signal(int number, siginfo_t *info, void *context) {
  const registers saved = read_registers(context);
  const fault_site site = {saved.instruction, saved.stack_pointer, false};
  if (number == SIGABRT) end_if_refusal(site);
  outcome fault;
  outcome_clear(&fault);
  if (number == LEAVE_SIGNAL) {
    if (!on_calling_thread() || fault_log_is_interrupted()) return;
    if (current.must_leave) escape(site.stack_pointer);
    if (stage != IN_CALL || current.number != overdue_call) return;
    describe_hang(&fault);
  } else if (number != SIGSEGV ||
             !describe_access((uintptr_t)info->si_addr, saved.is_write, &fault)) {
    const bool misaligned = number == SIGSEGV && info->si_code == SI_KERNEL;
    outcome_raise(&fault, VERDICT_CRASH, NONE, 0, "%s%s", signal_name(number),
                  misaligned ? " from a misaligned vector access or a wild address" : "");
    if (number == SIGSEGV)
      emulator_name_access((uintptr_t)info->si_addr, saved.is_write, fault.detail);
    fault.aborted = number == SIGABRT;
    fault.overflowed = number == SIGFPE;
  }
  end_call(&fault, site);
}

static void interrupt_if_overdue(void) {
  const uint64_t number = current.number;
  const unsigned began = current.began;
  const double waited = (int)(steps - began) * CLOCK_STEP;
  if (refusals.any && waited > 0) unlock_awaited_mutex(calling_thread_id);
  if (waited <= current.limit || stage != IN_CALL || number != current.number) return;
  /* A process that cannot be replaced is not ended on a mere suspicion. */
  const bool may_end = !settings.irreplaceable || waited > current.timeout;
  if (!may_end && !current.excused && !current.refused && kernel_has_threads()) return;
  /* With no call to go by, each probe of a kernel that never returns would take this long. */
  if (state->limits.cost == 0) state->limits.cost = fmin(CLOCK_STEP, current.timeout);
  overdue_call = number;
  pthread_kill(calling_thread, LEAVE_SIGNAL);
  const double asked_since = settings.irreplaceable ? current.timeout : current.limit;
  if (waited < asked_since + BLOCKED_SECONDS || !begin_ending()) return;
  outcome fault = {.operand = NONE};
  describe_hang(&fault);
  fault_log_add(&fault, false, 0);
  end_process();
}

#define MOST_PAUSE_SECONDS 300.0

static volatile double paused_for; /* seconds; 0 while the clock runs */

void sandbox_pause_clock(bool paused) { paused_for = paused ? CLOCK_STEP : 0; }

void sandbox_restart_clock(void) {
  current.began = steps;
  if (state) state->calls++; /* which tells the supervisor that this process is not stuck */
}

void sandbox_skip(const char *reason) {
  if (stage != IN_CALL) die("%s", reason);
  PRINT_TO(current.call->message, "%s", reason);
  current.skipped = true;
  if (!on_calling_thread()) pthread_exit(NULL);
  siglongjmp(current.call->escape, 1);
}

/* Counts its own sleeps and reads no clock, so a suspended process is not taken for a hung one. It
 * is a thread because timer signals would cut a kernel's sleep short. */
static void *time_calls(void *unused) {
  uint64_t watched = 0;
  for (double ending_for = 0;; steps++) {
    if (paused_for > 0 && paused_for < MOST_PAUSE_SECONDS) {
      paused_for += CLOCK_STEP;
      current.began++;
    } else if (stage == IN_CALL) {
      interrupt_if_overdue();
    }
    ending_for = stage == ENDING && current.number == watched ? ending_for + CLOCK_STEP : 0;
    watched = current.number;
    if ((steps & (steps - 1)) == 0) openmp_remove_file(calling_process); /* it may be killed */
    if (ending_for > STUCK_SECONDS) end_process();
    sleep_for(CLOCK_STEP);
  }
  return unused;
}

/* An excused call that hangs or costs a process takes as long as thousands of others. After the
 * first few, each is made up for by skipping more and more excused calls. */
static void count_excused_loss(void) {
  const int64_t over = clamp64((int64_t)++state->excused_losses - FREE_EXCUSED_LOSSES, 0, 1 << 15);
  state->excused_skips = (unsigned)min64(over * over, MOST_EXCUSED_SKIPS);
}

void sandbox_start(sandbox_state *shared) {
  static char signal_stack[1 << 18];
  state = shared;
  if (state->fuzzing && state->excused && (state->in_call || state->tainted)) count_excused_loss();
  state->canary = state->end_canary = CANARY;
  state->in_call = state->tainted = state->was_tainted = state->excused = false;
  state->outlived_refusal = state->refusals.ended_process = false;
  outcome_clear(&state->fatal_outcome);
  settings = *state;
  stage = BETWEEN_CALLS;
  calling_thread = pthread_self();
  const locale_t so_far = use_plain_locale();
  if (!kernels_locale) kernels_locale = so_far;
  calling_process = getpid();
  calling_thread_id = gettid();
  void *first_use[1]; /* loads the unwinder, which a signal handler must not do */
  backtrace(first_use, 1);
  void *found = dlsym(RTLD_NEXT, "siglongjmp");
  memcpy(&libc_siglongjmp, &found, sizeof found);

  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  /* Not deferred, so that leaving a handler needs no system call to restore the mask. */
  const struct sigaction action = {.sa_sigaction = on_signal,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
  const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, LEAVE_SIGNAL};
  for (int i = 0; i < COUNT_OF(signals); i++) sigaction(signals[i], &action, NULL);

  static pid_t timed_process;
  pthread_t timer;
  if (timed_process != calling_process && pthread_create(&timer, NULL, time_calls, NULL) != 0)
    die("cannot start a thread");
  timed_process = calling_process;
  if (task_folder >= 0) close(task_folder);
  task_folder = open("/proc/self/task", O_PATH | O_CLOEXEC);
  own_threads = count_threads();
}

void sandbox_set_hooks(sandbox_hooks given) { hooks = given; }

void sandbox_expect_refusals(const char *regex) {
  refusals.expected = *regex;
  if (!refusals.expected) return;
  refusal_use_pattern(regex);
  runtimes_prepare();
}

void sandbox_begin_case(void) {
  refusals.calls = 0;
  refusals.is_unlogged = false;
}

void sandbox_stop(void) {
  stage = BETWEEN_CALLS;
  capture_end(true);
}

/* Counts the call, and tells whether an earlier process has found that it refuses. */
static bool is_logged_refusal(lf_call *call) {
  /* Only now, so that what the last call of a case did before it aborted still counts. */
  if (refusals.is_unlogged) log_refusal();
  const int number = refusals.calls;
  if (number <= MOST_LOGGED_CALLS) refusals.calls++;
  if (number >= MOST_LOGGED_CALLS || !(state->refusals.calls[number / 64] >> number % 64 & 1))
    return false;
  PRINT_TO(call->message, "%.*s", MAX_DETAIL - 1, state->refusals.reason);
  return true;
}

static void watch_for_refusal(void) {
  state->outlived_refusal |= refusals.any;
  current.threads = count_threads();
  current.openmp_level = refusals.any ? openmp_level() : 0;
  capture_begin();
}

static lf_status note_refusal(lf_call *call, lf_status status) {
  /* Text that stayed in the buffer would seem to be a later call's. */
  if (__fpending(stderr)) fflush(stderr);
  capture_end(!current.refused || !settings.fuzzing);
  if (!current.refused) return status;
  current.refused = false;
  refusals.any = refusals.is_unlogged = state->tainted = true;
  if (!current.threads) { /* the call has gone on after the abort */
    state->outlived_refusal = true;
    log_refusal();
  }
  unlock_known_mutexes(calling_thread_id);
  memcpy(call->message, refusals.reason, MAX_DETAIL);
  return LF_SKIP;
}

static bool skip_to_save_time(lf_call *call) {
  if (!settings.fuzzing || !(state->excused_skips || skips_all_excused)) return false;
  state->excused_skips -= state->excused_skips > 0;
  PRINT_TO(call->message, "values like these keep hanging or ending the run on plain layouts");
  return true;
}

/* Excused values can make a kernel as slow as its limit allows, which would then grow without end.
 * So while fuzzing, no call on such values adds to a cost that is known. */
static void note_cost(const lf_call *call) {
  static uint64_t excused_seed;
  if (call->excused) excused_seed = call->c->seed;
  const double seconds = (int)(steps - current.began + 1) * CLOCK_STEP, known = state->limits.cost;
  if (seconds > known && !(settings.fuzzing && known > 0 && call->c->seed == excused_seed))
    state->limits.cost = fmin(seconds, current.timeout);
}

static void enter_call(lf_call *call) {
  current.call = call;
  current.excused = state->excused = call->excused;
  state->on_plain_layouts = call->on_plain_layouts;
  current.never_escapes = call->sig->rules.crash_ends_process;
  current.cut_short = current.skipped = false;
  current.timeout = state->limits.timeout;
  const bool loads_device_code = attached_device && current.number == 0;
  current.limit = loads_device_code ? current.timeout : call_limit(&state->limits, call->excused);
  paused_for = 0;
  current.began = steps;
  current.number++;
  state->calls++;
  state->in_call = true;
}

static void leave_call(outcome *seen) {
  if (!canaries_intact(state)) {
    outcome fault;
    outcome_of_wild_writes(&fault);
    fault_log_add(&fault, false, 0);
    end_process();
  }
  int expected = IN_CALL;
  if (!atomic_compare_exchange_strong(&stage, &expected, BETWEEN_CALLS) && expected == ENDING)
    wait_for_ever();
  state->in_call = false;
  if (worst_fault != VERDICT_OK) fault_log_take(seen);
  seen->cut_short |= current.cut_short;
  if (current.refused) return;
  if (!current.cut_short)
    note_cost(current.call);
  else if (current.excused && seen->verdict == VERDICT_HANG)
    count_excused_loss();
}

lf_status sandbox_invoke(lf_kernel kernel, lf_call *call, outcome *seen) {
  if (refusals.expected && is_logged_refusal(call)) return LF_SKIP;
  if (call->excused && skip_to_save_time(call)) {
    seen->excused = VERDICT_HANG;
    return LF_SKIP;
  }
  volatile lf_status status = LF_REFUSED;
  current.frame = (uintptr_t)__builtin_frame_address(0);
  enter_call(call);
  if (refusals.expected) watch_for_refusal();
  uselocale(kernels_locale);
  if (sigsetjmp(call->escape, 0) == 0) {
    atomic_store_explicit(&stage, IN_CALL, memory_order_release);
    status = call_kernel(kernel, call);
    const char *fault = attached_device ? attached_device->finish(call) : NULL;
    if (fault) sandbox_crash(CRASH_OTHER, "%s", fault);
  }
  kernels_locale = use_plain_locale();
  leave_call(seen);
  if (attached_emulator) attached_emulator->end_call();
  if (current.skipped) status = LF_SKIP;
  return refusals.expected ? note_refusal(call, status) : status;
}

#pragma GCC visibility push(default)

/* Takes the place of libc's in the whole process. */
void exit(int status) {
  if (stage != BETWEEN_CALLS && getpid() == calling_process) {
    outcome fault = {.verdict = VERDICT_CRASH, .operand = NONE, .aborted = true};
    PRINT_TO(fault.detail, "exit(%d)", status);
    end_call(&fault, (fault_site){0});
  }
  void (*libc_exit)(int);
  void *found = dlsym(RTLD_NEXT, "exit");
  memcpy(&libc_exit, &found, sizeof found);
  libc_exit(status);
  _Exit(status);
}

void __sanitizer_on_print(const char *text);

/* A sanitizer may end the process unseen, so its report is not held back. An abort that follows
 * then has no message, and is no refusal. */
void __sanitizer_on_print(const char *text) {
  if (!strstr(text, "WARNING")) capture_end(true);
}

void __asan_on_error(void);
const char *__asan_get_report_description(void) __attribute__((weak));
void *__asan_get_report_address(void) __attribute__((weak));
int __asan_get_report_access_type(void) __attribute__((weak));

/* For the reports that sanitizer_hooks.c does not take over. ASan holds its locks by now, so the
 * process cannot go on. */
void __asan_on_error(void) {
  if (hooks.on_asan_report) {
    hooks.on_asan_report();
    return;
  }
  outcome fault = {.operand = NONE};
  if (!describe_access((uintptr_t)INDIRECTLY(__asan_get_report_address)(),
                       INDIRECTLY(__asan_get_report_access_type)(), &fault))
    outcome_raise(&fault, VERDICT_CRASH, NONE, 0, "AddressSanitizer: %s",
                  INDIRECTLY(__asan_get_report_description)());
  end_call(&fault, (fault_site){.is_final = true});
}

#pragma GCC visibility pop
