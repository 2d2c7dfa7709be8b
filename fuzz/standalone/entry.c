/* One target as a plain libFuzzer or AFL++ binary. An input is one case, decoded as everywhere
 * else, so `layoutfuzz replay -t NAME FILE` reads what the engine keeps. */
#include "fuzz/generate/decode.h"
#include "fuzz/standalone/embedded.h"
#include "fuzz/standalone/known.h"
#include "fuzz/standalone/runtime.h"
#include "fuzz/worker/modules.h"
#include "fuzz/worker/server.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most) __attribute__((weak));
#pragma GCC visibility pop

enum { HISTORY = 64 };

/* libFuzzer counts each operand's mix of traits as if it were an edge in the code. */
__attribute__((section("__libfuzzer_extra_counters"), used,
               aligned(64))) static uint8_t features[4096];

static judge *the_judge;
static test_case first_case, history[HISTORY];
static uint64_t case_count;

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
  return modules_load(NULL, 0, &hello->failure) ? "" : NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  if (getenv(WORKER_VARIABLE)) _Exit(serve(SHARED_FD, &(host){.load = load_self, .fork = fork}));
  error err;
  if (!modules_load(NULL, 0, &err)) die("%s", err.text);
  const int chosen = choose_target();
  if (!known_learn(chosen, &err)) die("%s", err.text);
  the_judge = judge_new(registered_target(chosen), sandbox_invoke);
  fprintf(stderr, "layoutfuzz: target %s, known failures: %d\n", the_judge->target->name,
          known_causes().count);
  return 0;
}

/* The first case, on which a kernel may have sized something, and those just before the newest. */
static int list_history(test_case out[HISTORY]) {
  const uint64_t newest = case_count - 1;
  int count = 0;
  if (newest > 0) out[count++] = first_case;
  for (uint64_t n = newest >= HISTORY ? newest - HISTORY + 1 : 1; n < newest; n++)
    out[count++] = history[n % HISTORY];
  return count;
}

static void look_into(const test_case *c, int variant, outcome *out, sandbox_state *sandbox) {
  static sighting seen;
  static test_case earlier[HISTORY];
  case_copy(&the_judge->target->sig, &seen.c, c);
  if (!out->target_bug && filter_explains(the_judge, known_causes(), variant, &seen.c, out)) return;
  if (rests_on_values(out)) {
    judge_load(the_judge, &seen.c);
    judge_pass(the_judge, variant, out->pass, RIGOUR_FULL, out);
  }
  if (!is_failure(out->verdict)) return;
  seen.variant = variant;
  seen.outcome = *out;
  seen.history = earlier;
  seen.history_count = list_history(earlier);
  seen.after_cases = case_count;
  const failure_standing standing = known_investigate(&seen);
  if (standing == FAILURE_NEW) runtime_abort();
  if (standing == FAILURE_UNCONFIRMED && out->verdict == VERDICT_HANG) /* it was only slow */
    sandbox->limits.soft_limit = fmin(4 * sandbox->limits.soft_limit, HANG_SECONDS);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const target *t = the_judge->target;
  test_case *c = &history[case_count++ % HISTORY];
  decode_case(&t->sig, bytes, size, NULL, c);
  if (case_count == 1) first_case = *c;
  for (int i = 0; i < t->sig.operand_count; i++)
    features[hash_add((uint64_t)i, c->tensors[i].traits) % sizeof features] = 1;

  sandbox_state *sandbox = runtime_begin_case(t, c);
  bool needs_load = true;
  for (int v = 0; v < t->variant_count; v++) {
    if (is_bound_to_be_costly(known_causes(), &t->sig, c, v)) continue;
    if (needs_load) judge_load(the_judge, c);
    outcome out;
    judge_pass(the_judge, v, first_pass_of(c), RIGOUR_GLANCE, &out);
    needs_load = is_failure(out.verdict);
    if (needs_load) look_into(c, v, &out, sandbox);
  }
  return 0;
}

/* Fresh draws are mixed in, since most layout faults add no coverage until they strike. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
  rng r = {hash_add(seed, case_count)};
  if (size > 0 && rng_one_in(&r, 3)) {
    size = LLVMFuzzerMutate(bytes, size, most);
    /* Long loops look like new coverage, so the corpus leans to large cases. Its mutants must not.
     */
    if (size > SIZE_BYTE && !rng_one_in(&r, 16)) bytes[SIZE_BYTE] = (uint8_t)rng_next(&r);
    return size;
  }
  const size_t whole = decode_size(&the_judge->target->sig), drawn = whole < most ? whole : most;
  random_bytes(&r, bytes, drawn);
  return drawn;
}
