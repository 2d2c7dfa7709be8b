#include "fuzz/standalone/runtime.h"

#include "fuzz/standalone/known.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_SOFT_LIMIT 1.0 /* a call that takes longer is looked into, with the whole timeout */

static sandbox_state sandbox;
static pid_t fuzzing_process;
static const target *current_target;
static const test_case *current_case;
static struct sigaction engines_abort_action;

sandbox_state *runtime_begin_case(const target *t, const test_case *c) {
  current_target = t;
  current_case = c;
  /* Not sooner: libFuzzer sets its handlers, and AFL++ forks, after LLVMFuzzerInitialize(). */
  if (fuzzing_process == getpid()) return &sandbox;
  if (!fuzzing_process) sigaction(SIGABRT, NULL, &engines_abort_action);
  fuzzing_process = getpid();
  sandbox.limits = (call_limits){HANG_SECONDS, FIRST_SOFT_LIMIT, EXCUSED_SOFT_LIMIT, 0};
  sandbox.fuzzing = sandbox.irreplaceable = true;
  sandbox_start(&sandbox);
  return &sandbox;
}

void print_case(const char *heading, json_t *json) {
  char *text = json_for_people(json);
  fprintf(stderr, "layoutfuzz: %s:\n%s", heading, text);
  free(text);
  json_decref(json);
}

static void hand_over_to_engine(void) {
  fuzzing_process = 0;
  sandbox_stop();
  sigaction(SIGABRT, &engines_abort_action, NULL);
  const case_file decoded = {.target = current_target, .c = *current_case};
  print_case("the input's case", case_to_json(&decoded, NULL));
}

void runtime_abort(void) {
  hand_over_to_engine();
  abort();
}

void sandbox_on_asan_error(void); /* the sandbox's __asan_on_error(); see cmake/prelink */

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Takes the place of libc's. An engine would take a plain exit for the end of its run. */
void _exit(int status) {
  if (fuzzing_process != getpid() || !(sandbox.in_call || sandbox.fatal_outcome.fatal))
    _Exit(status);
  if (sandbox.fatal_outcome.fatal)
    fprintf(stderr, "\nlayoutfuzz: the process cannot go on after %s: %s\n",
            VERDICT_NAMES[sandbox.fatal_outcome.verdict], sandbox.fatal_outcome.detail);
  else
    fprintf(stderr, "\nlayoutfuzz: the process cannot go on after _exit(%d)\n", status);
  runtime_abort();
}

/* ASan goes on to print its report and to tell the engine, which ignores an abort from here. */
void __asan_on_error(void) {
  if (getenv(WORKER_VARIABLE)) sandbox_on_asan_error();
  if (fuzzing_process == getpid()) hand_over_to_engine();
}

/* The harness reads poisoned memory through libc. */
const char *__asan_default_options(void) {
  return "abort_on_error=1:allocator_may_return_null=1:replace_intrin=0:intercept_memcmp=0:"
         "intercept_strlen=0:detect_stack_use_after_return=0:quarantine_size_mb=8";
}

/* A call that is cut short leaks, through no fault of the kernel. */
int __lsan_is_turned_off(void) { return 1; }

#pragma GCC visibility pop
