/* The hooks that shape generated values, and the skips for values that have no result. */
#include "calls.h"

#include <math.h>

#define ROUNDS 300

static bool hook_accepts(const lf_call *call) {
  lf_call *shaped = host_contiguous_copy(call);
  assert_int_equal(host_run(shaped, "shape_inputs"), LF_OK);
  for (int i = 0; i < shaped->operand_count; i++) shaped->operands[i].written = false;
  return host_difference(call, shaped, 0) == NULL;
}

static void expect_status(const lf_call *call, lf_status status) {
  assert_int_equal(host_run(host_contiguous_copy(call), "reference"), status);
  assert_int_equal(host_run(host_contiguous_copy(call), "view"), status);
  assert_int_equal(host_run(host_contiguous_copy(call), "reshape"), status);
}

/* The largest value of 1/a's impulse response from sample `from` on, as a share of the first. */
static double impulse_peak(const lf_call *filter, int64_t from) {
  lf_call *call = host_contiguous_copy(filter);
  const DLTensor *x = lf_tensor(call, "x");
  const DLTensor *b = lf_tensor(call, "b");
  const DLTensor *y = lf_tensor(call, "y");
  for (int64_t t = 0; t < host_count(x); t++) host_set(x, t, t == 0);
  for (int64_t k = 0; k < host_count(b); k++) host_set(b, k, k == 0);
  assert_int_equal(host_run(call, "reference"), LF_OK);
  double peak = 0;
  for (int64_t t = from; t < host_count(y); t++) peak = fmax(peak, fabs(host_get(y, t)));
  return peak / fabs(host_get(y, 0));
}

static void shaped_filters_die_away(void **state) {
  (void)state;
  for (int round = 0; round < ROUNDS; round++) {
    const lf_call *call = lfilter_call("lfilter", DIMS(1, 600), 1 + host_random(6));
    assert_true(hook_accepts(call));
    assert_true(impulse_peak(call, 580) < 1e-3);
  }
}

static void broadcast_filters_are_accepted_and_bounded(void **state) {
  (void)state;
  lf_call *call = lfilter_call("lfilter", DIMS(3, 4), 5);
  host_restride(host_find(call, "a"), DIMS(0, 1).at, 0);
  assert_true(hook_accepts(call));

  call = lfilter_call("lfilter", DIMS(1, 600), 5);
  host_restride(host_find(call, "a"), DIMS(0, 0).at, 0);
  assert_true(hook_accepts(call));
  assert_true(impulse_peak(call, 0) < 1.001);
}

static bool is_on_grid(double value) { return value >= 0 && value * 256 == floor(value * 256); }

static void shaped_draws_are_on_the_grid(void **state) {
  (void)state;
  int zeros = 0;
  for (int round = 0; round < ROUNDS; round++) {
    lf_call *call = categorical_call(DIMS(2, 1 + host_random(4)), DIMS(3, 2));
    const DLTensor *probs = lf_tensor(call, "probs");
    const DLTensor *u = lf_tensor(call, "u");
    for (int64_t i = 0; i < host_count(probs); i++) {
      assert_true(is_on_grid(host_get(probs, i)));
      zeros += host_get(probs, i) == 0;
    }
    for (int64_t i = 0; i < host_count(u); i++) {
      assert_true(is_on_grid(host_get(u, i)) && host_get(u, i) < 1);
    }
    assert_true(hook_accepts(call));
    expect_status(call, LF_OK);
  }
  assert_true(zeros > 0);
}

static void a_filter_without_a_leading_tap_is_skipped(void **state) {
  (void)state;
  static const char *const targets[] = {"lfilter", "lfilter_backward"};
  for (int i = 0; i < 2; i++) {
    lf_call *call = lfilter_call(targets[i], DIMS(1, 2, 3), 2);
    host_set(lf_tensor(call, "a"), 2, 0);
    expect_status(call, LF_SKIP);
    assert_false(hook_accepts(call));
  }
}

static void training_on_one_value_is_skipped(void **state) {
  (void)state;
  static const char *const targets[] = {"batchnorm", "batchnorm_backward"};
  for (int i = 0; i < 2; i++) {
    lf_call *call = batchnorm_call(targets[i], DIMS(1, 3, 1));
    expect_status(call, LF_OK);
    host_set_int(call, "training", 1);
    expect_status(call, LF_SKIP);
  }
}

static void a_draw_without_an_answer_is_skipped(void **state) {
  (void)state;
  static const struct {
    double prob, u;
  } draws[] = {{0, 0.5}, {1, 1}, {-1, 2}, {NAN, 0.5}, {1, NAN}};
  for (size_t i = 0; i < sizeof draws / sizeof *draws; i++) {
    lf_call *call = categorical_call(DIMS(1), DIMS(1));
    host_set(lf_tensor(call, "probs"), 0, draws[i].prob);
    host_set(lf_tensor(call, "u"), 0, draws[i].u);
    expect_status(call, LF_SKIP);
  }
}

static void a_label_out_of_range_is_skipped_unless_masked(void **state) {
  (void)state;
  static const double labels[] = {-1, 3};
  for (int i = 0; i < 2; i++) {
    lf_call *call = logits_loss_call(1, 2, 2, 3);
    host_set(lf_tensor(call, "labels"), 1, labels[i]);
    host_set(lf_tensor(call, "mask"), 1, 0);
    expect_status(call, LF_SKIP);
    host_set_int(call, "masked", 1);
    expect_status(call, LF_OK);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {HOST_TEST(shaped_filters_die_away),
                                     HOST_TEST(broadcast_filters_are_accepted_and_bounded),
                                     HOST_TEST(shaped_draws_are_on_the_grid),
                                     HOST_TEST(a_filter_without_a_leading_tap_is_skipped),
                                     HOST_TEST(training_on_one_value_is_skipped),
                                     HOST_TEST(a_draw_without_an_answer_is_skipped),
                                     HOST_TEST(a_label_out_of_range_is_skipped_unless_masked)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
