/* The layouts on which each view variant fails, and their neighbours on which it does not. */
#include "calls.h"

#define ULPS 4

typedef enum outcome { RIGHT, WRONG, REFUSED } outcome;

static outcome outcome_of(lf_call *call, const char *variant) {
  for (int i = 0; i < call->operand_count; i++) { /* forget what an earlier variant wrote */
    const host_operand *operand = &call->operands[i];
    if (!operand->written) continue;
    for (int64_t j = 0; j < host_count(&operand->tensor); j++) host_set(&operand->tensor, j, 3);
  }
  lf_call *expected = host_contiguous_copy(call);
  assert_int_equal(host_run(expected, "reference"), LF_OK);
  const lf_status status = host_run(call, variant);
  assert_int_not_equal(status, LF_SKIP);
  if (status == LF_REFUSED) {
    assert_string_not_equal(call->refusal, "");
    return REFUSED;
  }
  return host_difference(call, expected, ULPS) ? WRONG : RIGHT;
}

/* Also insists that the reshape variant is right. */
static outcome view_outcome(lf_call *call) {
  assert_int_equal(outcome_of(call, "reshape"), RIGHT);
  return outcome_of(call, "view");
}

static outcome view_with(lf_call *call, const char *operand, dims strides) {
  host_restride(host_find(call, operand), strides.at, 0);
  return view_outcome(call);
}

static void lfilter_backward_cannot_merge_batch_and_channel(void **state) {
  (void)state;
  lf_call *reported = lfilter_call("lfilter_backward", DIMS(32, 10, 1000), 1);
  assert_int_equal(view_with(reported, "dy", DIMS(10000, 1, 10)), REFUSED);

  lf_call *smallest = lfilter_call("lfilter_backward", DIMS(2, 2, 1), 1);
  assert_int_equal(view_with(smallest, "dy", DIMS(1, 2, 1)), REFUSED);
  assert_int_equal(view_with(smallest, "dy", DIMS(4, 2, 1)), RIGHT);
  assert_int_equal(view_with(smallest, "x", DIMS(1, 2, 1)), RIGHT);
}

static void lfilter_forward_has_no_fault(void **state) {
  (void)state;
  assert_int_equal(view_with(lfilter_call("lfilter", DIMS(2, 2, 2, 3), 2), "x", DIMS(1, 2, 4, 8)),
                   RIGHT);
}

static void logits_loss_cannot_merge_batch_and_sequence(void **state) {
  (void)state;
  lf_call *call = logits_loss_call(2, 3, 4, 5);
  assert_int_equal(view_with(call, "x", DIMS(4, 8, 1)), REFUSED);
  assert_int_equal(view_with(call, "x", DIMS(24, 8, 1)), RIGHT);
  assert_int_equal(view_with(call, "labels", DIMS(1, 2)), REFUSED);
  assert_int_equal(view_with(call, "labels", DIMS(6, 2)), RIGHT);
  assert_int_equal(view_with(call, "mask", DIMS(1, 2)), RIGHT);
  host_set_int(call, "masked", 1);
  assert_int_equal(view_outcome(call), REFUSED);
}

static void sampling_cannot_view_its_own_expand(void **state) {
  (void)state;
  const dims reported = DIMS(1, 2, 1, 3, 1, 2);
  assert_int_equal(view_outcome(categorical_call(reported, DIMS(4, 1, 2, 1, 3, 1))), REFUSED);
  assert_int_equal(view_outcome(categorical_call(reported, DIMS(1, 1, 2, 1, 3, 1))), RIGHT);
  assert_int_equal(view_outcome(categorical_call(DIMS(2, 1, 2), DIMS(4, 2, 1))), RIGHT);
  assert_int_equal(view_outcome(categorical_call(DIMS(1, 1, 2), DIMS(4, 1, 1))), RIGHT);

  lf_call *unexpanded = categorical_call(DIMS(1, 2, 3, 2), DIMS(1, 2, 3));
  assert_int_equal(view_with(unexpanded, "probs", DIMS(12, 2, 4, 1)), REFUSED);
}

static void batchnorm_reads_channels_last_as_contiguous(void **state) {
  (void)state;
  for (int training = 0; training <= 1; training++) {
    lf_call *call = batchnorm_call("batchnorm", DIMS(1, 2, 3, 1));
    host_set_int(call, "training", training);
    assert_int_equal(view_with(call, "x", DIMS(6, 1, 2, 2)), RIGHT);
    assert_int_equal(view_with(call, "x", DIMS(6, 1, 2, 1)), WRONG);
    /* A strided parameter turns the normalisation off its fast path, but not the statistics. */
    assert_int_equal(view_with(call, "bias", DIMS(2)), training ? WRONG : RIGHT);
  }
}

static void batchnorm_backward_trusts_equal_suggestions(void **state) {
  (void)state;
  lf_call *call = batchnorm_call("batchnorm_backward", DIMS(1, 2, 3, 1));
  assert_int_equal(view_with(call, "dy", DIMS(6, 1, 2, 1)), WRONG);
  assert_int_equal(view_with(call, "dy", DIMS(6, 1, 2, 2)), RIGHT);
  assert_int_equal(view_with(call, "x", DIMS(6, 1, 2, 2)), RIGHT);
  assert_int_equal(view_with(call, "x", DIMS(6, 1, 2, 1)), RIGHT); /* the suggestions differ */
  assert_int_equal(view_with(call, "dy", DIMS(6, 3, 1, 1)), WRONG);
}

static void batchnorm_has_no_path_for_a_3d_suggestion(void **state) {
  (void)state;
  lf_call *call = batchnorm_call("batchnorm", DIMS(2, 1, 2, 1, 1));
  assert_int_equal(view_outcome(call), RIGHT);
  assert_int_equal(view_with(call, "x", DIMS(2, 1, 1, 1, 1)), REFUSED);
}

static void overlap_add_ignores_its_inputs_strides(void **state) {
  (void)state;
  lf_call *call = overlap_add_call("overlap_add", DIMS(2, 2, 3), DIMS(2, 4));
  assert_int_equal(view_with(call, "x", DIMS(6, 1, 2)), WRONG);
  call = overlap_add_call("overlap_add_axis0", DIMS(3, 2, 2), DIMS(4, 2));
  assert_int_equal(view_with(call, "x", DIMS(1, 3, 6)), WRONG);
  call = overlap_add_call("overlap_add_backward", DIMS(2, 3), DIMS(4));
  assert_int_equal(view_with(call, "dy", DIMS(2)), WRONG);
  call = overlap_add_call("overlap_add_axis0_backward", DIMS(3, 2, 2), DIMS(4, 2));
  assert_int_equal(view_with(call, "dy", DIMS(1, 4)), WRONG);
  call = overlap_add_call("overlap_add", DIMS(1, 2, 3), DIMS(1, 4));
  assert_int_equal(view_with(call, "x", DIMS(-7, 3, 1)), RIGHT);
}

int main(void) {
  const struct CMUnitTest tests[] = {HOST_TEST(lfilter_backward_cannot_merge_batch_and_channel),
                                     HOST_TEST(lfilter_forward_has_no_fault),
                                     HOST_TEST(logits_loss_cannot_merge_batch_and_sequence),
                                     HOST_TEST(sampling_cannot_view_its_own_expand),
                                     HOST_TEST(batchnorm_reads_channels_last_as_contiguous),
                                     HOST_TEST(batchnorm_backward_trusts_equal_suggestions),
                                     HOST_TEST(batchnorm_has_no_path_for_a_3d_suggestion),
                                     HOST_TEST(overlap_add_ignores_its_inputs_strides)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
