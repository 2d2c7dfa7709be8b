/* Excused calls, the limits on a call, and the checks on what a kernel may have written over. */
#include "fuzz/worker/sandbox.h"
#include "fuzz/worker/soundness.h"
#include "tests/harness.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

typedef enum { RETURNS, ABORTS, DIVIDES, HANGS, ABORTS_IN_A_THREAD } conduct;
static conduct behaviour;
static sandbox_state shared;

static void *abort_here(void *unused) {
  (void)unused;
  abort();
}

static lf_status kernel(lf_call *call) {
  (void)call;
  pthread_t other;
  if (behaviour == ABORTS) abort();
  if (behaviour == DIVIDES) raise(SIGFPE);
  if (behaviour == HANGS)
    for (;;) pause();
  if (behaviour == ABORTS_IN_A_THREAD && pthread_create(&other, NULL, abort_here, NULL) == 0)
    pthread_join(other, NULL);
  return LF_OK;
}

static verdict verdict_of(conduct how, bool excused) {
  static trial_state trials = {.invoke = sandbox_invoke};
  static value_set inputs, results;
  const target *t = target_of("-> y: f32[N]", kernel);
  test_case c;
  random_case(&t->sig, &(rng){1}, &c);
  conditions under = conditions_for(0);
  outcome out;
  behaviour = how;
  trials.sig = &t->sig;
  under.excused = excused;
  trial_run(&trials, kernel, &c, &under, &inputs, &results, &out);
  return out.verdict;
}

/* Not a setup function: cmocka sets its own handlers after those. */
static void start_fuzzing(void) {
  shared = (sandbox_state){
      .limits = {600, 600, CLOCK_STEP, CLOCK_STEP}, .fuzzing = true, .irreplaceable = true};
  sandbox_start(&shared);
}

static void limits_follow_the_cost_of_a_call(void **state) {
  (void)state;
  assert_true(call_limit(&(call_limits){10, 0.5, 0.1, 0}, false) == 10);
  assert_true(call_limit(&(call_limits){10, 0.5, 0.1, 0.01}, false) == 0.5);
  assert_true(call_limit(&(call_limits){10, 0.5, 0.1, 0.01}, true) == 0.1);
  assert_true(call_limit(&(call_limits){10, 0.5, 0.1, 2}, true) == 6);
  assert_true(call_limit(&(call_limits){10, 0.5, 0.1, 4}, false) == 10);
  assert_true(call_limit(&(call_limits){10, 0, 0.1, 0.01}, false) == 10);
}

static void excused_crashes_cost_nothing_and_hangs_are_rationed(void **state) {
  (void)state;
  start_fuzzing();
  for (int i = 0; i < 100; i++)
    assert_int_equal(verdict_of(i % 2 ? ABORTS : DIVIDES, true), VERDICT_CRASH);
  int hangs = 0;
  for (int i = 0; i < 100; i++) hangs += verdict_of(HANGS, true) == VERDICT_HANG;
  assert_in_range(hangs, 9, 20);
  assert_int_equal(verdict_of(RETURNS, true), VERDICT_SKIPPED);
  assert_int_equal(verdict_of(RETURNS, false), VERDICT_OK);
}

static void an_irreplaceable_process_outlives_an_excused_thread(void **state) {
  (void)state;
  start_fuzzing();
  shared.limits.excused_soft_limit = 0;
  assert_int_equal(verdict_of(ABORTS_IN_A_THREAD, true), VERDICT_CRASH);
  assert_int_equal(verdict_of(RETURNS, false), VERDICT_OK);
  assert_int_equal(verdict_of(ABORTS, false), VERDICT_CRASH);
}

static void drawn_cases_are_sound_and_spoilt_ones_are_told(void **state) {
  (void)state;
  const signature *sig =
      &target_of("x: float[*B, N], k: 1..4 -> y: float[*B, N+k] where y may alias x", kernel)->sig;
  rng r = {2};
  for (int i = 0; i < 5000; i++) {
    test_case c;
    random_case(sig, &r, &c);
    assert_true(case_is_sound(sig, &c));
    case_tensor *t = &c.tensors[i % 2];
    void *fields[] = {&t->type,  &t->layout.rank,         t->layout.shape,
                      &t->alias, (void *)&t->values,      &t->traits,
                      &t->conj,  &c.bound.groups[0].count};
    memset(fields[rng_below(&r, (int64_t)(sizeof fields / sizeof(void *)))], 0x7f, 4);
    assert_false(case_is_sound(sig, &c));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(limits_follow_the_cost_of_a_call),
      cmocka_unit_test(excused_crashes_cost_nothing_and_hangs_are_rationed),
      cmocka_unit_test(an_irreplaceable_process_outlives_an_excused_thread),
      cmocka_unit_test(drawn_cases_are_sound_and_spoilt_ones_are_told),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
