#include "fuzz/standalone/runtime.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static loop *running;
static pid_t fuzzing_process;
static struct sigaction engines_abort_action;

void print_case(const char *heading, json_t *json) {
  AUTO_FREE char *text = json_for_people(json);
  fprintf(stderr, "layoutfuzz: %s:\n%s", heading, text);
  json_decref(json);
}

static void hand_over_to_engine(void) {
  if (fuzzing_process != getpid()) return;
  fuzzing_process = 0;
  sandbox_stop();
  sigaction(SIGABRT, &engines_abort_action, NULL);
  const worker_slot *slot = running->slot;
  const case_file decoded = {.target = running->target,
                             .c = slot->history[(slot->history_count - 1) % HISTORY]};
  print_case("the input's case", case_to_json(&decoded, NULL));
}

void runtime_abort(void) {
  hand_over_to_engine();
  abort();
}

/* An engine would take a plain exit for the end of its run. */
static void abort_in_place_of_exit(const outcome *why) {
  if (fuzzing_process != getpid()) return;
  fprintf(stderr, "\nlayoutfuzz: the process cannot go on after %s: %s\n",
          VERDICT_NAMES[why->verdict], why->detail);
  runtime_abort();
}

void runtime_open(loop *l) {
  running = l;
  /* ASan goes on to print its report and to tell the engine, which ignores an abort from here. */
  sandbox_set_hooks(
      (sandbox_hooks){.on_end = abort_in_place_of_exit, .on_asan_report = hand_over_to_engine});
}

/* Not sooner: libFuzzer sets its handlers, and AFL++ forks, after LLVMFuzzerInitialize(). */
void runtime_begin(void) {
  if (fuzzing_process == getpid()) return;
  if (!fuzzing_process) sigaction(SIGABRT, NULL, &engines_abort_action);
  fuzzing_process = getpid();
  running->slot->running = false; /* the engine has dealt with the input that ended the last one */
  loop_begin(running);
}

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Takes the place of libc's, for a kernel that calls it. */
void _exit(int status) {
  if (fuzzing_process != getpid() || !running->slot->sandbox.in_call) _Exit(status);
  fprintf(stderr, "\nlayoutfuzz: the process cannot go on after _exit(%d)\n", status);
  runtime_abort();
}

/* The harness reads poisoned memory through libc. */
const char *__asan_default_options(void) {
  return "abort_on_error=1:allocator_may_return_null=1:replace_intrin=0:intercept_memcmp=0:"
         "detect_odr_violation=0:intercept_strlen=0:detect_stack_use_after_return=0:quarantine_"
         "size_mb=8";
}

/* A call that is cut short leaks, through no fault of the kernel. */
int __lsan_is_turned_off(void) { return 1; }

#pragma GCC visibility pop
