#include "tests/harness.h"

static phrase simplest_shape(const char *text, const char *name) {
  const signature *sig = &target_of(text, does_nothing)->sig;
  layout l;
  assert_true(operand_shape(sig, &sig->operands[signature_operand(sig, name)], &sig->simplest, &l));
  return tuple_text(l.shape, l.rank, 1);
}

static void the_simplest_shapes_meet_the_signature(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"x: float[*B, L, F], hop: 1..8 -> y: float[*B, (F-1)*hop+L] where L in 3..16, F in 2..",
       "(4)"},
      {"x: f32[T] -> y: f32[T-100]", "(1)"},
      {"x: f32[N] -> y: f32[N, (0-7)/2 + 9, 7/2]", "(1, 5, 3)"},
      {"inout y: i8[*A, *B] where *A in 2..3, A in 4..9, *B in 1..1", "(4, 4, 1)"},
      {"-> y: bool[]", "()"},
      {"x: f32[k], k: N..2*N -> y: f32[N, k] where N in 5..6", "(5, 5)"},
      {"x: f32[N] -> y: f32[N] where N in 0..9", "(1)"},
      {"x: f32[N] -> y: f32[N] where N in 0..0", "(0)"},
      {"x: f32[N]\n\t-> y: f32[N] where N in 2..9, N in 4..20", "(4)"},
      {"x: f32[N] -> y: f32[-7 % 4, 7 % -4 + 3, min(5, N, 9), max(N, 6)]", "(1, 2, 1, 6)"},
      {"x: f32[M, N] -> y: f32[M, N] where N % 4096 == 0, M > 100000 / 4096", "(25, 4096)"},
      {"x: f32[H, D] -> y: f32[N] where N == H * D, D in {64, 80}, 2 < H <= 8", "(192)"},
      {"x: f32[N] -> y: f32[N] where (3 * N + 1) % 7 == 0, N != 2", "(9)"},
      {"x: f32[N] -> y: f32[N] where N * N == 1000000", "(1000)"},
      {"x: f32[*B], k: axis(x) -> y: f32[*B, rank(x)] where k == 2", "(1, 1, 1, 3)"},
      {"x: u8[K] -> y: f32[K, N] where x in 0..N-1, x is distinct, K >= 200", "(200, 200)"},
      {"x: f32[N] -> y: f32[abs(2 - N)] where N > 3, N == 2 or N >= 100000 or N < 0", "(99998)"},
      /* No new word is reserved. */
      {"min: 2..3, max: min..5, stride: f32[bytes, rank] -> y: f32[min(max, 9), axis] where stride "
       "is blas, "
       "bytes in {4}, stride(stride, 1) == 1",
       "(2, 1)"},
      {"like: f32[N], sorted: f32[N], bool: 1..2, k: bool..3 -> y: f32[N] where y is like like, y "
       "may be sorted",
       "(1)"},
  };
  for (int i = 0; i < COUNT_OF(rows); i++)
    assert_string_equal(simplest_shape(rows[i][0], "y").text, rows[i][1]);
}

static void operands_that_spell_one_choice_share_it(void **state) {
  (void)state;
  const signature *sig =
      &target_of("a: float[], b: f32|f64[], c: f16|f32[] -> y: float[]", does_nothing)->sig;
  assert_int_equal(sig->choice_count, 2);
  assert_int_equal(sig->operands[0].choice, sig->operands[1].choice);
  assert_int_not_equal(sig->operands[0].choice, sig->operands[2].choice);
}

static void a_scalar_is_real_if_an_end_is(void **state) {
  (void)state;
  const signature *sig =
      &target_of("a: -3..3, b: 0..2.5, c: 1e-3..1 -> y: f32[]", does_nothing)->sig;
  assert_int_equal(sig->symbols[0].kind, SYMBOL_INT);
  assert_int_equal(sig->simplest.values[0].integer, -3);
  assert_int_equal(sig->symbols[1].kind, SYMBOL_REAL);
  assert_true(sig->simplest.values[2].real == 1e-3);
}

static void errors_give_the_column_and_the_cause(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"", "column 1: expected an operand's name, but the signature ends"},
      {"x: f23[N] -> y: f32[N]", "column 4: unknown dtype 'f23'"},
      {"x: flaot[N] -> y: f32[N]", "did you mean 'float'?"},
      {"x: f32[N -> y: f32[N]", "column 10: expected ',' or ']'"},
      {"x f32[N] -> y: f32[N]", "column 3: expected ':'"},
      {"x: f32[N]", "nothing is written"},
      {"x: f32[N], x: f32[N] -> y: f32[N]", "column 12: 'x' is declared twice"},
      {"x: f32[N] -> y: f32[N] where z is dense", "column 30: unknown tensor 'z'"},
      {"x: f32[N] -> y: f32[N] where Q in 1..2", "unknown name 'Q'"},
      {"x: f32[N] -> y: f32[N] where N in 1..Q", "'Q' is neither a scalar nor a dim"},
      {"x: f32[N] -> y: f32[N] where x is not revresed", "did you mean 'reversed'?"},
      {"x: f32[N] -> y: f32[N] where y may be broadcast", "'y' is written"},
      {"x: f32[N] -> y: f32[N] where x may alias y", "'x' is an input"},
      {"x: f32[N] -> y: f32[N] where y in 0..1", "'y' is an output"},
      {"x: f32[*B, B] -> y: f32[]", "both with and without '*'"},
      {"x: f32[1,1,1,1,1,1,1,1,1] -> y: f32[]", "more than 8 dims"},
      {"x: f32[1.5] -> y: f32[]", "a dim must be an integer"},
      {"k: 0.5..1.0 -> y: f32[k]", "a dim must be an integer"},
      {"x: f32[N] -> k: 1..4", "needs a dtype and a shape"},
      {"x: f32[N, M] -> y: f32[] where N in 1..M, M in 1..N", "go in a circle"},
      {"x: f32[99999999999999999999] -> y: f32[]", "too large"},
      {"x: f32[N] -> y: f32[N] where N in 5..2", "cannot be met: N has the empty range 5..2"},
      {"x: f32[N] -> y: f32[N-9] where N in 1..4", "cannot be met: 'y' would have the shape (-8)"},
      {"x: f32[N] -> y: f32[N/0]", "divides by 0"},
      {"x: f32[*B, N] -> y: f32[] where *B in 8..8", "more than 8 dims"},
      {"x: u8[N] -> y: f32[] where x in 300..400", "holds no u8 value"},
      {"x: f32[N] -> y: f32[N] where N in 0..0, x is not empty", "cannot be met"},
      {"x: f32[5000, 5000] -> y: f32[]", "over the limit of 2^24 elements"},
      {"x: bytes(513)[N] -> y: f32[]", "size must be a whole number from 1 to 512"},
      {"x: bytes(18)[N] -> y: f32[] where x in 0..3", "shape_inputs"},
      {"x: f32[N], k?: 1..4 -> y: f32[]", "only a tensor can be optional"},
      {"x: f32[N]? -> y: f32[]", "as in 'x?:'"},
      {"x: f32[..., N] -> y: f32[]", "as in *B"},
      {"x: f32[N], k: int -> y: f32[]", "declared by its values"},
      {"x: f32[N] -> y: f32[] where x is overread(16)", "write 'may be'"},
      {"x: f32[N] -> y?: f32[]", "must not be optional"},
      {"x: f32[N] -> y: f32[#N]", "cannot broadcast"},
      {"x: f32[N], k: axis(z), z: f32[N] -> y: f32[]", "'z' must be declared before this"},
      {"x: f32[N], k: axis(x, M) -> y: f32[]", "'x' has no dim named 'M'"},
      {"x: f32[N] -> y: f32[stride(x, 0)]", "only in a clause"},
      {"x: f32[N] -> y: f32[pow(N, 2)]", "unknown function 'pow'"},
      {"x: f32[N] -> y: f32[] where stride(x, 1) == 1", "from -1 to 0"},
      {"x: f32[N] -> y: f32[] where N = 4", "expected '=='"},
      {"x: f32[N] -> y: f32[] where N in {1.5}", "must be integers"},
      {"x: f32[N] -> y: f32[] where x > 0", "give its values a range"},
      {"x: f32[N] -> y: f32[] where x is blas", "fewer than two dims"},
      {"x: f32[N] -> y: f32[] where x is aligned(24)", "a power of 2"},
      {"x: f32[N] -> y: f32[] where y is like x", "differ in rank"},
      {"x: f32[N] -> y: f64[N] where y may be x", "differ in dtype"},
      {"x: c64[N] -> y: f32[] where x is sorted", "no order"},
      {"x: i32[N] -> y: f32[] where x may be nonfinite", "no floating input"},
      {"x: f32[N], k: 1..8 -> y: f32[] where N > 2, k > 9", "follows from 'k > 9' and 'k: 1..8'"},
      {"x: bool[3] -> y: f32[] where x is distinct", "cannot have 3 distinct bool values"},
  };
  static signature sig;
  for (int i = 0; i < COUNT_OF(rows); i++) {
    error err;
    if (signature_parse(&sig, rows[i][0], &err)) fail_msg("accepted: %s", rows[i][0]);
    assert_contains(err.text, rows[i][1]);
  }
}

static void clauses_that_contradict_each_other_are_both_named(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"N in 1..4", "N in {8, 16}"},
      {"N % 2 == 0", "N % 4 == 1"},
      {"M < N", "N < M"},
      {"N <= 7", "N % 8 == 0"},
      {"x in 0..1", "x in 2..3"},
      {"x is contiguous", "x is column_major"},
      {"x is column_major", "x is inner_contiguous"},
      {"x is not permuted", "x is column_major"},
      {"x is contiguous", "stride(x, 0) == 1"},
      {"stride(x, 0) == 1", "stride(x, -2) == 2"},
      {"stride(x, 1) < 0", "x is not reversed"},
      {"x is blas", "stride(x, 0) < 0"},
      {"x is aligned(32)", "x may be misaligned"},
      {"stride(x, 1) == 0", "x is distinct"},
  };
  static signature sig;
  for (int i = 0; i < COUNT_OF(rows); i++) {
    phrase text, wanted;
    error err;
    PRINT_TO(text.text,
             "x: f32[M, N] -> y: f32[M, N] where y is dense, %s, M < 900, %s, y is not huge",
             rows[i][0], rows[i][1]);
    PRINT_TO(wanted.text, ": '%s' and '%s' contradict each other", rows[i][0], rows[i][1]);
    if (signature_parse(&sig, text.text, &err)) fail_msg("accepted: %s", text.text);
    assert_contains(err.text, wanted.text);
  }
}

static void a_damaged_signature_is_refused_or_decodes_validly(void **state) {
  (void)state;
  static const char whole[] =
      "x: f32|i8[*B, L, F], hop: 1..8, s: -0.5..2.0 -> y: f32|i8[*B, (F-1)*hop+L/2] "
      "where L in 0..16, x in -4..L, x is not reversed|unit, y may alias x";
  static signature sig;
  rng r = {1};
  int accepted = 0;
  for (int round = 0; round < 800; round++) {
    char text[sizeof whole];
    memcpy(text, whole, sizeof text);
    text[rng_below(&r, sizeof whole - 1)] = RNG_PICK(&r, "019 -*/(),.LFBx[]|");
    error err = {""};
    if (!signature_parse(&sig, text, &err)) {
      assert_contains(err.text, "signature");
      continue;
    }
    test_case c;
    random_case(&sig, &r, &c);
    assert_true(binding_check(&sig, &c.bound, true, NULL));
    accepted++;
  }
  assert_in_range(accepted, 20, 600);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_simplest_shapes_meet_the_signature),
      cmocka_unit_test(operands_that_spell_one_choice_share_it),
      cmocka_unit_test(a_scalar_is_real_if_an_end_is),
      cmocka_unit_test(errors_give_the_column_and_the_cause),
      cmocka_unit_test(clauses_that_contradict_each_other_are_both_named),
      cmocka_unit_test(a_damaged_signature_is_refused_or_decodes_validly),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
