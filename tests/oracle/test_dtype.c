#include "oracle/model/values.h"
#include "tests/harness.h"

#include <math.h>

static uint16_t bits_of(dtype type, double value) {
  uint16_t bits;
  store_real(type, &bits, 0, value);
  return bits;
}

static void every_half_survives_and_midpoints_round_to_even(void **state) {
  (void)state;
  for (dtype type = DTYPE_F16; type <= DTYPE_BF16; type++)
    for (unsigned n = 0; n < 0xffff; n++) {
      const uint16_t pair[] = {(uint16_t)n, (uint16_t)(n + 1)};
      const double value = load_real(type, pair, 0), next = load_real(type, pair, 1);
      if (isnan(value)) continue;
      assert_int_equal(bits_of(type, value), n);
      if (isfinite(next)) assert_int_equal(bits_of(type, (value + next) / 2), n + n % 2);
    }
}

static void halves_have_their_published_encodings(void **state) {
  (void)state;
  assert_int_equal(bits_of(DTYPE_F16, 1), 0x3c00);
  assert_int_equal(bits_of(DTYPE_F16, -65504), 0xfbff);
  assert_int_equal(bits_of(DTYPE_F16, 65520), 0x7c00);
  assert_int_equal(bits_of(DTYPE_F16, 0x1p-24), 1);
  assert_int_equal(bits_of(DTYPE_BF16, -2), 0xc000);
  assert_int_equal(bits_of(DTYPE_BF16, 3.14159), 0x4049);
}

/* From the OCP 8-bit floating point specification. */
static void eight_bit_floats_have_their_published_encodings(void **state) {
  (void)state;
  static const struct {
    dtype type;
    uint8_t bits;
    double value;
  } rows[] = {
      {DTYPE_F8E4M3, 0x38, 1},      {DTYPE_F8E4M3, 0x7e, 448},       {DTYPE_F8E4M3, 0xf8, -256},
      {DTYPE_F8E4M3, 0x01, 0x1p-9}, {DTYPE_F8E4M3, 0x08, 0x1p-6},    {DTYPE_F8E5M2, 0x3c, 1},
      {DTYPE_F8E5M2, 0x7b, 57344},  {DTYPE_F8E5M2, 0xfc, -INFINITY}, {DTYPE_F8E5M2, 0x01, 0x1p-16}};
  for (int i = 0; i < COUNT_OF(rows); i++) {
    uint8_t stored;
    store_real(rows[i].type, &stored, 0, rows[i].value);
    assert_int_equal(stored, rows[i].bits);
    assert_true(load_real(rows[i].type, &stored, 0) == rows[i].value);
  }
  assert_true(isnan(load_real(DTYPE_F8E4M3, (uint8_t[]){0xff}, 0)));
  assert_true(isnan(load_real(DTYPE_F8E5M2, (uint8_t[]){0x7d}, 0)));
}

/* The tests below go over the table, so they cover a new row as it is added. */

static void every_name_in_a_row_finds_it(void **state) {
  (void)state;
  for (dtype type = 0; type < DTYPE_COUNT; type++) {
    const char *names[] = {DTYPES[type].name, DTYPES[type].numpy_name, DTYPES[type].torch_name};
    assert_non_null(names[0]);
    for (int i = 0; i < COUNT_OF(names); i++) {
      dtype found = DTYPE_COUNT;
      if (!names[i]) continue;
      assert_true(dtype_from_name(names[i], &found));
      assert_int_equal(found, type);
    }
  }
}

static void a_floating_row_agrees_with_its_encoding(void **state) {
  (void)state;
  for (dtype type = 0; type < DTYPE_COUNT; type++) {
    const dtype_info *row = &DTYPES[type];
    if (dtype_is_exact(type)) continue;
    assert_true(round_to(type, row->largest) == row->largest);
    const double beyond = round_to(type, row->largest * (1 + row->spacing));
    assert_true(row->lacks_infinity ? isnan(beyond) : isinf(beyond));
    assert_true(round_to(type, row->smallest) == row->smallest);
    assert_true(round_to(type, row->smallest / 2) == 0);
    assert_true(round_to(type, 1 + row->spacing / 2) == 1);
    assert_true(round_to(type, 1 + row->spacing) > 1);
  }
}

static void a_case_file_holds_each_integer_range_and_no_more(void **state) {
  (void)state;
  for (dtype type = 0; type < DTYPE_COUNT; type++)
    for (int end = 0; end < 2 && dtype_is_exact(type); end++) {
      const wide_int value = end ? DTYPES[type].max : DTYPES[type].min;
      unsigned char stored[MAX_ITEM_BYTES], read[MAX_ITEM_BYTES];
      error err;
      store_integer(type, stored, 0, value);
      json_t *json = element_to_json(type, stored, 0);
      assert_true(element_from_json(json, type, read, 0, &err));
      assert_true(load_exact(type, read, 0) == value);
      assert_true(load_real(type, read, 0) == (double)value);
      json_decref(json);
      json = end ? json_sprintf("%s0", integer_text(value).text) : integer_to_json(value - 1);
      assert_false(element_from_json(json, type, read, 0, &err));
      json_decref(json);
    }
}

static void drawn_integers_reach_both_ends_of_their_dtype(void **state) {
  (void)state;
  for (dtype type = 0; type < DTYPE_COUNT; type++) {
    if (!dtype_is_exact(type)) continue;
    phrase text;
    PRINT_TO(text.text, "inout x: %s[64]", DTYPES[type].name);
    const signature *sig = &target_of(text.text, does_nothing)->sig;
    test_case c = {.bound = sig->simplest, .tensors[0].type = type};
    case_make_plain(sig, &c);
    bool lowest = false, highest = false;
    for (c.seed = 0; c.seed < 20 * (uint64_t)STYLE_COUNT; c.seed++) {
      int64_t values[64];
      c.style = (value_style)(c.seed % STYLE_COUNT);
      values_from_seed(sig, &c, 0, values);
      for (int i = 0; i < 64; i++) {
        lowest |= load_exact(type, values, i) == DTYPES[type].min;
        highest |= load_exact(type, values, i) == DTYPES[type].max;
      }
    }
    assert_true(lowest && highest);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_half_survives_and_midpoints_round_to_even),
      cmocka_unit_test(halves_have_their_published_encodings),
      cmocka_unit_test(eight_bit_floats_have_their_published_encodings),
      cmocka_unit_test(every_name_in_a_row_finds_it),
      cmocka_unit_test(a_floating_row_agrees_with_its_encoding),
      cmocka_unit_test(a_case_file_holds_each_integer_range_and_no_more),
      cmocka_unit_test(drawn_integers_reach_both_ends_of_their_dtype),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
