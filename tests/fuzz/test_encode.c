#include "fuzz/generate/encode.h"
#include "tests/harness.h"

static bool survives(const signature *sig, const test_case *c) {
  engine_input input;
  test_case decoded;
  const bool exact = encode_case(sig, c, &input);
  assert_in_range(input.size, decode_size(sig), longest_input(sig));
  decode_case(sig, input.bytes, input.size, NULL, &decoded);
  assert_int_equal(exact, case_hash(sig, &decoded) == case_hash(sig, c));
  return exact;
}

static void a_typed_case_comes_back(void **state) {
  (void)state;
  const target *t = target_of(
      "x: f32|f64|i32[N, C, *S], k: 0..900, s: 0.0..2.0 -> y: f32|f64|i32[N, C, *S]", does_nothing);
  static const char *const cases[] = {
      "'seed': 7, 'tensors': {'x': {'shape': [1, 2, 3, 1], 'strides': [6, 1, 2, 1]}}",
      "'scalars': {'k': 613, 's': 0.5}, 'tensors': {'x': {'dtype': 'i32', 'shape': [37, 11]}}",
      "'seed': 300, 'tensors': {'y': {'shape': [3, 2], 'strides': [-1013, 5], 'offset': 4000}}"};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    case_file file = case_of(t, cases[i]);
    assert_true(survives(&t->sig, &file.c));
    case_file_free(&file);
  }
}

static void most_drawn_cases_come_back_and_the_rest_say_so(void **state) {
  (void)state;
  const signature *sig =
      &target_of("x: float[*B, L, F], hop: 1..8 -> y: float[*B, (F-1)*hop+L]", does_nothing)->sig;
  rng r = {1};
  int exact = 0;
  for (int round = 0; round < 200; round++) {
    test_case c;
    random_case(sig, &r, &c);
    exact += survives(sig, &c);
  }
  assert_in_range(exact, 170, 200);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_typed_case_comes_back),
      cmocka_unit_test(most_drawn_cases_come_back_and_the_rest_say_so),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
