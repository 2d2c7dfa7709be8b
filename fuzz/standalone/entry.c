/* One target as a plain libFuzzer or AFL++ binary. An input is one case, decoded as everywhere
 * else, so `layoutfuzz replay -t NAME FILE` reads what the engine keeps. */
#include "fuzz/engine/guided.h"
#include "fuzz/standalone/embedded.h"
#include "fuzz/standalone/known.h"
#include "fuzz/standalone/runtime.h"
#include "fuzz/worker/modules.h"
#include "fuzz/worker/runtimes.h"
#include "fuzz/worker/server.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
#pragma GCC visibility pop

static loop own;

static int choose_target(void) {
  const char *wanted = getenv("LAYOUTFUZZ_TARGET");
  if (!wanted || !*wanted) wanted = lf_embedded_target;
  if (registered_count() == 0) die("this binary has no targets; add an LF_TARGET line");
  if (!wanted && registered_count() == 1) return 0;
  name_hint hint = {.typed = wanted ? wanted : ""};
  for (int i = 0; i < registered_count(); i++) {
    if (strcmp(hint.typed, registered_target(i)->name) == 0) return i;
    hint_consider(&hint, registered_target(i)->name);
  }
  if (wanted) die("this binary has no target '%.200s'; %s", wanted, hint_text(&hint).text);
  die("this binary has several targets (%s); name one in LAYOUTFUZZ_TARGET, or under TARGETS in "
      "layoutfuzz_add_target()",
      hint.all.text);
}

static const char *load_self(const char *parts, greeting *hello) {
  (void)parts;
  if (!modules_load(NULL, 0, &hello->failure)) return NULL;
  openmp_end_threads();
  return "";
}

static void abort_if_new(const shared_run *run, worker_slot *slot) {
  (void)run;
  if (is_new_finding(slot)) runtime_abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  if (getenv(WORKER_VARIABLE)) _Exit(serve(SHARED_FD, &(host){.load = load_self, .fork = fork}));
  error err;
  int run_fd;
  if (!modules_load(NULL, 0, &err) || !known_learn(choose_target(), &run_fd, &err))
    die("%s", err.text);
  loop_open(&own, run_fd, 0);
  own.hand_over = abort_if_new;
  own.keeps_styles = true; /* the engine's copy of an input must give the very same case */
  runtime_open(&own);
  libfuzzer_attach(&own, 5);
  fprintf(stderr, "layoutfuzz: target %s, known failures: %d\n", own.target->name,
          own.run->cause_count);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  runtime_begin();
  own.count_feature(0); /* libFuzzer gives up on a first input without any */
  run_bytes(&own, bytes, size);
  return 0;
}
