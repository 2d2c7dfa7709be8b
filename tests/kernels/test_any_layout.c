/* The golden cases' inputs in random layouts, against the reference on a contiguous copy. */
#include "golden_cases.h"
#include "random_layout.h"

#define LAYOUTS_PER_CASE 40
#define ULPS 64

static void lay_out_at_random(host_operand *operand) {
  const DLTensor *tensor = &operand->tensor;
  const dims strides = random_strides(tensor->ndim, tensor->shape, !operand->written);
  const int64_t unit = host_random(8) == 0 ? 1 : tensor->dtype.bits / 8; /* 1 misaligns */
  host_restride(operand, strides.at, (size_t)(host_random(3) * unit));
}

static void expect_reference_outputs(lf_call *call, const char *variant, const char *place) {
  lf_call *expected = host_contiguous_copy(call);
  const lf_status status = host_run(expected, "reference");
  if (host_run(call, variant) != status) fail_msg("%s: %s has another status", place, variant);
  if (status != LF_OK) return;
  const char *wrong = host_difference(call, expected, ULPS);
  if (wrong) fail_msg("%s: %s got %s wrong", place, variant, wrong);
  for (int i = 0; i < call->operand_count; i++) {
    const host_operand *operand = &call->operands[i];
    if (!host_gaps_intact(operand))
      fail_msg("%s: %s wrote beside %s", place, variant, operand->name);
  }
}

static void check_reshape(const golden_case *golden) {
  for (int round = 0; round < LAYOUTS_PER_CASE; round++) {
    lf_call *call = host_contiguous_copy(golden->start);
    for (int i = 0; i < call->operand_count; i++) lay_out_at_random(&call->operands[i]);
    expect_reference_outputs(call, "reshape", golden->place);
  }
}

static void reshape_is_right_on_any_layout(void **state) {
  (void)state;
  golden_for_each(check_reshape);
}

static void check_view(const golden_case *golden) {
  if (host_run(host_contiguous_copy(golden->start), "view") == LF_REFUSED) return;
  for (int round = 0; round < LAYOUTS_PER_CASE; round++) {
    lf_call *call = host_contiguous_copy(golden->start);
    for (int i = 0; i < call->operand_count; i++) {
      if (call->operands[i].written) lay_out_at_random(&call->operands[i]);
    }
    expect_reference_outputs(call, "view", golden->place);
  }
}

static void view_writes_through_any_strides(void **state) {
  (void)state;
  golden_for_each(check_view);
}

int main(void) {
  const struct CMUnitTest tests[] = {HOST_TEST(reshape_is_right_on_any_layout),
                                     HOST_TEST(view_writes_through_any_strides)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
