#include "fuzz/generate/exhaustive.h"
#include "tests/harness.h"

static const char *const SIGNATURES[] = {
    ("x: f16|bf16|f32|f64|c64|c128|i8|u8|i16|u16|i32|i64|bool[*S] -> y: f32[*S] where all may be "
     "misaligned"),
    "x: float[*B, L, F], hop: 1..L -> y: float[*B, (F-1)*hop+L] where B in 0.., y may alias x",
    "x: f32[T], w: f32[K], s: -1.5..2.0 -> y: f32[T-K-20] where x is contiguous, w is not reversed",
    "a: f32[*A, *B, 3], inout b: f32[*B, N] where a is inner_contiguous, b is dense, N in 200..300",
    "x: f32|i8[3, 1, 4], w: f32|f64[4] -> y: f32[3, 4]",
};

static void assert_valid(const signature *sig, const test_case *c) {
  error err;
  test_case again = *c;
  if (!binding_check(sig, &c->bound, true, &err)) fail_msg("%s", err.text);
  for (int i = 0; i < sig->operand_count; i++) {
    if (!case_finish(sig, &again, i, &err)) fail_msg("%s", err.text);
    assert_int_equal(again.tensors[i].traits, c->tensors[i].traits);
    assert_in_range(layout_count(&c->tensors[i].layout), 0, 1 << 17);
  }
}

static void any_bytes_give_a_valid_case(void **state) {
  (void)state;
  rng r = {4};
  for (int s = 0; s < COUNT_OF(SIGNATURES); s++) {
    const signature *sig = &target_of(SIGNATURES[s], does_nothing)->sig;
    for (int round = 0; round < 20000; round++) {
      uint8_t bytes[MAX_INPUT_BYTES];
      random_bytes(&r, bytes, sizeof bytes);
      for (size_t n = 0; n < 4;
           n++) { /* literals that name something, which random ones seldom do */
        const literal l = {(uint8_t)rng_below(&r, LITERAL_KINDS),
                           (uint8_t)rng_below(&r, 3),
                           (uint8_t)rng_below(&r, 3),
                           {0},
                           (int64_t)rng_next(&r) >> rng_below(&r, 64)};
        memcpy(bytes + decode_size(sig) + n * sizeof l, &l, sizeof l);
      }
      test_case c;
      decode_case(sig, bytes, (size_t)rng_below(&r, (int64_t)decode_size(sig) * 2), NULL, &c);
      assert_valid(sig, &c);
    }
  }
}

static void gaps_in_several_dims_leave_a_modest_span(void **state) {
  (void)state;
  const signature *sig =
      &target_of("inout x: f32[40, 40, 40] where x is not huge", does_nothing)->sig;
  rng r = {6};
  for (int round = 0; round < 100000; round++) {
    uint8_t bytes[MAX_INPUT_BYTES];
    test_case c;
    random_bytes(&r, bytes, decode_size(sig));
    decode_case(sig, bytes, decode_size(sig), &(steering){0, TRAIT_GAPPED}, &c);
    assert_true(c.tensors->traits & TRAIT_GAPPED);
    assert_in_range(layout_end(&c.tensors->layout), 0, 8 << 20);
  }
}

static void a_batch_changes_the_layouts_alone(void **state) {
  (void)state;
  rng r = {5};
  for (int s = 0; s < COUNT_OF(SIGNATURES); s++) {
    const signature *sig = &target_of(SIGNATURES[s], does_nothing)->sig;
    decoded_shapes last = {0};
    uint8_t bytes[MAX_INPUT_BYTES];
    test_case first = {0}, quick, whole;
    int changed = 0;
    for (int round = 0; round < 2000; round++) {
      if (round % 8 == 0)
        random_bytes(&r, bytes, decode_size(sig));
      else
        redraw_layouts(sig, &r, round % 2 == 0, bytes);
      decode_next(sig, bytes, decode_size(sig), &last, &quick);
      decode_case(sig, bytes, decode_size(sig), NULL, &whole);
      assert_int_equal(case_hash(sig, &quick), case_hash(sig, &whole));
      if (round % 8 == 0) first = quick;
      changed += case_hash(sig, &quick) != case_hash(sig, &first);
      assert_int_equal(quick.seed, first.seed);
      for (int i = 0; i < sig->operand_count; i++) {
        assert_int_equal(quick.tensors[i].type, first.tensors[i].type);
        assert_true(layout_same_shape(&quick.tensors[i].layout, &first.tensors[i].layout));
      }
    }
    assert_in_range(changed, 1000, 1750);
  }
}

static void no_bytes_give_the_smallest_contiguous_case(void **state) {
  (void)state;
  const signature *sig = &target_of(SIGNATURES[1], does_nothing)->sig;
  test_case c;
  decode_case(sig, NULL, 0, NULL, &c);
  for (int i = 0; i < sig->operand_count; i++) {
    assert_int_equal(c.tensors[i].traits, 0);
    assert_int_equal(c.tensors[i].type, DTYPE_F32);
    assert_int_equal(layout_count(&c.tensors[i].layout), 1);
  }
}

static void a_literal_sets_its_number(void **state) {
  (void)state;
  const signature *sig = &target_of("x: f32[M, N] -> y: f32[M, N]", does_nothing)->sig;
  const literal literals[] = {{LITERAL_SYMBOL, 0, 0, {0}, 37},
                              {LITERAL_SYMBOL, 1, 0, {0}, 20},
                              {LITERAL_STRIDE, 1, 0, {0}, 11}};
  uint8_t bytes[MAX_INPUT_BYTES] = {0};
  memcpy(bytes + decode_size(sig), literals, sizeof literals);
  test_case c;
  decode_case(sig, bytes, decode_size(sig) + sizeof literals, NULL, &c);
  assert_int_equal(c.tensors[1].layout.shape[0], 37);
  assert_int_equal(c.tensors[1].layout.strides[0], 11 * 4);
  assert_valid(sig, &c); /* the other dim has made room */
}

static void draws_reach_every_dtype_rank_and_pair_of_traits(void **state) {
  (void)state;
  phrase text = {"x: "};
  for (dtype type = 0; type < DTYPE_COUNT; type++)
    APPEND(text.text, "%s%s", type ? "|" : "", DTYPES[type].name);
  APPEND(text.text, "[*S] -> y: f32[*S] where all may be misaligned");
  const signature *sig = &target_of(text.text, does_nothing)->sig;
  unsigned types = 0, ranks = 0;
  traits seen_with[TRAIT_COUNT] = {0};
  bool past_tiles = false, channels_last_3d = false, wide_pitch = false, alike = false;
  rng r = {5};
  for (int round = 0; round < 300000; round++) {
    test_case c;
    random_case(sig, &r, &c);
    const case_tensor *x = c.tensors;
    const layout *l = &x->layout;
    types |= 1U << x->type;
    ranks |= 1U << l->rank;
    for (int bit = 0; bit < TRAIT_COUNT; bit++)
      seen_with[bit] |= x->traits >> bit & 1 ? x->traits : 0;
    past_tiles |= l->rank == 2 && l->shape[0] > 128 && l->shape[1] > 128;
    wide_pitch |=
        l->rank == 2 && l->shape[0] > 1 && l->shape[1] < 9 && l->strides[0] == 1024 * l->item;
    channels_last_3d |= l->rank == 5 && layout_count(l) >= 32 && l->strides[1] == l->item &&
                        l->strides[1] < l->strides[4] && l->strides[4] < l->strides[3] &&
                        l->strides[3] < l->strides[2] && l->strides[2] < l->strides[0];
    alike |= x->traits == TRAIT_PERMUTED && l->rank > 3 &&
             !memcmp(l->strides, x[1].layout.strides, (size_t)l->rank * 8);
  }
  assert_int_equal(types, (1U << DTYPE_COUNT) - 1);
  assert_int_equal(ranks, (2U << MAX_RANK) - 1);
  const traits all = (TRAIT_EMPTY - 1) | TRAIT_MISALIGNED;
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    assert_int_equal(seen_with[bit], all >> bit & 1 ? all : 0);
  assert_true(past_tiles && channels_last_3d && wide_pitch && alike);
}

static void check_visit(const test_case *c, void *context) { assert_valid(context, c); }

static void exhaustive_counts_match_counting_by_hand(void **state) {
  (void)state;
  signature *sig = &target_of("x: f32[N] -> y: f32[N]", does_nothing)->sig;
  /* Each operand has 5 strides and 2 offsets, less the contiguous layout, which comes once for
   * both. At N = 2 the output cannot have stride 0. */
  assert_int_equal(enumerate_cases(sig, (bounds){1, 2, 2, 1}, 1000, check_visit, sig),
                   (1 + 9 + 9) + (1 + 9 + 7));
  assert_int_equal(enumerate_cases(sig, (bounds){1, 2, 2, 1}, 10, NULL, NULL), -1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_bytes_give_a_valid_case),
      cmocka_unit_test(gaps_in_several_dims_leave_a_modest_span),
      cmocka_unit_test(a_batch_changes_the_layouts_alone),
      cmocka_unit_test(no_bytes_give_the_smallest_contiguous_case),
      cmocka_unit_test(a_literal_sets_its_number),
      cmocka_unit_test(draws_reach_every_dtype_rank_and_pair_of_traits),
      cmocka_unit_test(exhaustive_counts_match_counting_by_hand),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
