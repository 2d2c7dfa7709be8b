/* The styles of values: what each is for, that they keep to a range, and that they never change. */
#include "oracle/model/values.h"
#include "tests/harness.h"

#include <math.h>

enum { NUMBERS = 64, SEEDS = 200 };

typedef struct {
  dtype type;
  unsigned char bytes[NUMBERS * 8];
} drawn;

static drawn draw(const target *t, value_style style, uint64_t seed) {
  test_case c = {.seed = seed, .style = style, .bound = t->sig.simplest};
  for (int i = 0; i < t->sig.operand_count; i++)
    c.tensors[i].type = t->sig.choices[t->sig.operands[i].choice].options[0];
  case_make_plain(&t->sig, &c);
  drawn d = {.type = c.tensors[0].type};
  values_from_seed(&t->sig, &c, 0, d.bytes);
  return d;
}

static const target *with_input(const char *type, const char *range_text) {
  phrase text;
  PRINT_TO(text.text, "x: %s[4, 16] -> y: f32[]%s%s", type, *range_text ? " where x in " : "",
           range_text);
  return target_of(text.text, does_nothing);
}

static bool ever_draws(const target *t, value_style style, double low, double high) {
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    const drawn d = draw(t, style, seed);
    for (int i = 0; i < NUMBERS; i++)
      if (load_real(d.type, d.bytes, i) >= low && load_real(d.type, d.bytes, i) <= high)
        return true;
  }
  return false;
}

static void every_style_keeps_to_a_declared_range(void **state) {
  (void)state;
  static const struct {
    const char *type, *range_text;
    double low, high;
  } rows[] = {{"f32", "0.1..0.7", 0.1, 0.7},
              {"bf16", "90.0..100.3", 90, 100.3},
              {"f16", "-1e9..1e9", -65504, 65504},
              {"f64", "1e-12..1e-9", 1e-12, 1e-9},
              {"i8", "-3..200", -3, 127},
              {"i64", "5..9", 5, 9},
              {"u8", "1..2", 1, 2}};
  for (int row = 0; row < COUNT_OF(rows); row++) {
    const target *t = with_input(rows[row].type, rows[row].range_text);
    for (value_style style = STYLE_GRID + 1; style < STYLE_COUNT; style++) {
      assert_false(ever_draws(t, style, -INFINITY, nextafter(rows[row].low, -INFINITY)));
      assert_false(ever_draws(t, style, nextafter(rows[row].high, INFINITY), INFINITY));
    }
  }
}

static void the_styles_reach_what_the_grid_does_not(void **state) {
  (void)state;
  const target *t = with_input("f32", "");
  assert_false(ever_draws(t, STYLE_GRID, 0, 0));
  assert_true(ever_draws(t, STYLE_ZEROS, 0, 0));
  assert_true(ever_draws(t, STYLE_TINY, 1e-45, 1e-38));
  assert_true(ever_draws(t, STYLE_LARGE, 1e5, 1e6) && ever_draws(t, STYLE_LARGE, 1e6, 1e7));
  assert_true(ever_draws(t, STYLE_LARGE, -3e38, -1e30));
  for (value_style style = 0; style < STYLE_COUNT; style++)
    assert_false(ever_draws(t, style, INFINITY, INFINITY));

  t = with_input("i64", "");
  assert_true(ever_draws(t, STYLE_FULL, 0x1p62, 0x1p63) && ever_draws(t, STYLE_ZEROS, 0, 0));
  assert_true(ever_draws(t, STYLE_FULL, -0x1p63, -0x1p63));
  t = with_input("f64", "-3.0..0.5");
  assert_true(ever_draws(t, STYLE_ENDS, -3, -3) && ever_draws(t, STYLE_ENDS, 0.5, 0.5));
}

static void zeros_have_both_signs(void **state) {
  (void)state;
  bool seen[2] = {false, false};
  const drawn d = draw(with_input("f32", ""), STYLE_ZEROS, 1);
  for (int i = 0; i < NUMBERS; i++)
    if (load_real(d.type, d.bytes, i) == 0)
      seen[signbit(load_real(d.type, d.bytes, i)) != 0] = true;
  assert_true(seen[0] && seen[1]);
}

/* Case files hold no values for a large tensor, so these hashes are part of format 1. */
static void stored_cases_keep_their_values(void **state) {
  (void)state;
  static const char *const types[] = {"f16", "bf16", "f32", "f64", "i8",
                                      "u8",  "i32",  "i64", "bool"};
  static const uint64_t hashes[] = {0x4cd75bb48a15a8bb, 0x8b5a064657d8e877, 0x1a2f3af532be5fdd,
                                    0xe6cb68e3be1c6b7b, 0x30f80fc69838a08d, 0x87436ae2a4207af2,
                                    0xaa678d55c8447c90};
  for (value_style style = 0; style < STYLE_NONFINITE; style++) {
    uint64_t hash = 0;
    for (int n = 0; n < 2 * COUNT_OF(types); n++) {
      const target *t = with_input(types[n / 2], n % 2 ? "1..100" : "");
      for (uint64_t seed = 0; seed < 16; seed++) {
        const drawn d = draw(t, style, seed);
        for (size_t i = 0; i < sizeof d.bytes; i++) hash = hash_add(hash, d.bytes[i]);
      }
    }
    assert_int_equal(hash, hashes[style]);
  }
}

static void so_do_those_of_ordered_opaque_and_nonfinite_tensors(void **state) {
  (void)state;
  static const char *const signatures[] = {
      "inout x: f16[4, 64] where x is distinct, x may be nonfinite",
      "inout x: u32[4, 64] where x is sorted",
      "inout x: i8[4, 64] where x is distinct, x in 0..63",
      "inout x: f8e4m3[4, 64] where x is sorted, x is distinct",
      "inout x: f8e5m2[4, 64]",
      "inout x: bytes(3)[4, 64]"};
  uint64_t hash = 0;
  for (int n = 0; n < COUNT_OF(signatures); n++) {
    const signature *sig = &target_of(signatures[n], does_nothing)->sig;
    test_case c = {.bound = sig->simplest, .tensors[0].type = sig->choices[0].options[0]};
    case_make_plain(sig, &c);
    for (c.seed = 0; c.seed < 64; c.seed++) {
      unsigned char bytes[1024];
      c.style = (value_style)(c.seed % (STYLE_NONFINITE + 1));
      values_from_seed(sig, &c, 0, bytes);
      for (int64_t i = 0; i < tensor_bytes(c.tensors); i++) hash = hash_add(hash, bytes[i]);
    }
  }
  assert_int_equal(hash, 0xdc0d0af7ca9a63b3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_style_keeps_to_a_declared_range),
      cmocka_unit_test(the_styles_reach_what_the_grid_does_not),
      cmocka_unit_test(zeros_have_both_signs),
      cmocka_unit_test(stored_cases_keep_their_values),
      cmocka_unit_test(so_do_those_of_ordered_opaque_and_nonfinite_tensors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
