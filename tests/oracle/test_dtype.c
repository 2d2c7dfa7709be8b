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

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_half_survives_and_midpoints_round_to_even),
      cmocka_unit_test(halves_have_their_published_encodings),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
