/* A witness becomes as small as its fault allows, and stays the same fault. */
#include "tests/fuzz/scripted.h"

#define MATRIX "x: f32[M, N], k: 0..50 -> y: f32[M, N]"
#define LARGE_TRANSPOSED                                                                           \
  "'scalars': {'k': 40}, 'tensors': {'x': {'shape': [23, 31], 'strides': [3, 90], 'offset': 17}}"

static const layout *first_layout(const case_file *file) { return &file->c.tensors[0].layout; }

/* The caller frees it. */
static witness shrunk(const char *signature_text, script verdicts, const char *members) {
  executor *ex = &scripted_target(signature_text, verdicts)->executor;
  const case_file file = case_of(ex->targets, members);
  witness w;
  assert_true(witness_begin(ex, &file, 0, 0, 0, &w));
  witness_reduce(ex, &w);
  assert_true(witness_shrink(ex, &w, 0));
  return w;
}

static void assert_shape(witness *w, const char *expected) {
  const layout *l = first_layout(&w->file);
  assert_string_equal(tuple_text(l->shape, l->rank, 1).text, expected);
  witness_free(w);
}

static int64_t scalar_k(const case_file *file) {
  return file->c.bound.values[signature_symbol(&file->target->sig, "k")].integer;
}

static void fails_if_permuted(const case_file *file, outcome *out) {
  if (has_traits(file, 0, TRAIT_PERMUTED)) give_wrong_value(file, out);
}

static void a_plain_fault_shrinks_to_the_least_case_with_its_trait(void **state) {
  (void)state;
  witness w = shrunk(MATRIX, fails_if_permuted, LARGE_TRANSPOSED);
  assert_int_equal(w.file.c.tensors[0].traits, TRAIT_PERMUTED);
  assert_int_equal(first_layout(&w.file)->offset, 0);
  assert_int_equal(scalar_k(&w.file), 0);
  assert_shape(&w, "(2, 2)");
}

static void fails_past_thresholds(const case_file *file, outcome *out) {
  if (first_layout(file)->shape[1] >= 17 && scalar_k(file) >= 9) fails_if_permuted(file, out);
}

static void thresholds_are_found_exactly(void **state) {
  (void)state;
  witness w = shrunk(MATRIX, fails_past_thresholds, LARGE_TRANSPOSED);
  assert_int_equal(scalar_k(&w.file), 9);
  assert_shape(&w, "(2, 17)");
}

static void fails_if_square(const case_file *file, outcome *out) {
  if (first_layout(file)->shape[0] == first_layout(file)->shape[1]) fails_if_permuted(file, out);
}

static void equal_dims_shrink_together(void **state) {
  (void)state;
  witness w =
      shrunk(MATRIX, fails_if_square, "'tensors': {'x': {'shape': [19, 19], 'strides': [1, 19]}}");
  assert_shape(&w, "(2, 2)");
}

static void dims_that_the_fault_does_not_need_are_dropped(void **state) {
  (void)state;
  witness w = shrunk("x: f32[*D] -> y: f32[*D]", fails_if_permuted,
                     "'tensors': {'x': {'shape': [2, 3, 4, 5], 'strides': [60, 20, 1, 4]}}");
  assert_shape(&w, "(2, 2)");
}

static void refuses_small_cases(const case_file *file, outcome *out) {
  if (first_layout(file)->shape[0] >= 6)
    fails_if_permuted(file, out);
  else if (has_traits(file, 0, TRAIT_PERMUTED))
    outcome_raise(out, VERDICT_REFUSED, NONE, 0, "too small");
}

static void it_does_not_slide_to_another_failure(void **state) {
  (void)state;
  witness w = shrunk(MATRIX, refuses_small_cases, LARGE_TRANSPOSED);
  assert_int_equal(w.outcome.verdict, VERDICT_WRONG_VALUE);
  assert_shape(&w, "(6, 2)");
}

static void it_keeps_to_the_signature(void **state) {
  (void)state;
  witness w = shrunk(MATRIX " where M in 5..40", fails_if_permuted, LARGE_TRANSPOSED);
  assert_shape(&w, "(5, 2)");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_plain_fault_shrinks_to_the_least_case_with_its_trait),
      cmocka_unit_test(thresholds_are_found_exactly),
      cmocka_unit_test(equal_dims_shrink_together),
      cmocka_unit_test(dims_that_the_fault_does_not_need_are_dropped),
      cmocka_unit_test(it_does_not_slide_to_another_failure),
      cmocka_unit_test(it_keeps_to_the_signature),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
