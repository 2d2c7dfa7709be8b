#include "fuzz/triage/misread.h"
#include "oracle/memory/copy.h"
#include "oracle/model/relayout.h"
#include "tests/harness.h"

static void known_layouts_have_their_traits(void **state) {
  (void)state;
  static const struct {
    layout l; /* of bytes, so that strides count elements */
    const char *traits;
  } rows[] = {
      {{2, 1, {2, 3}, {3, 1}, 0}, ""},
      {{2, 1, {2, 3}, {1, 2}, 0}, "permuted"},
      {{2, 1, {3, 3}, {5, 2}, 0}, "gapped"},
      {{2, 1, {2, 3}, {3, 2}, 0}, "gapped"}, /* interleaved, but no two elements meet */
      {{2, 1, {3, 4}, {3, 2}, 0}, "gapped overlapping"},
      {{2, 1, {3, 2}, {1, 1}, 0}, "overlapping"},
      {{2, 1, {2, 3}, {0, 1}, 4}, "offset broadcast"},
      {{1, 1, {3}, {-1}, 2}, "reversed"},
      {{3, 1, {2, 3, 1}, {3, 1, 9}, 0}, "unit"},
      {{4, 1, {1, 2, 3, 1}, {6, 1, 2, 1}, 0}, "permuted unit"},
      {{4, 1, {1, 2, 3, 1}, {6, 1, 2, 2}, 0}, "permuted"},
      {{2, 1, {0, 3}, {3, 1}, 0}, "empty"},
      {{1, 1, {2}, {INT64_C(1) << 31}, 0}, "gapped huge"},
      {{1, 1, {2}, {(INT64_C(1) << 31) - 1}, 0}, "gapped"},
      {{1, 4, {2}, {4}, 2}, "misaligned"},
      {{1, 4, {2}, {6}, 0}, "gapped field"},
  };
  for (int i = 0; i < COUNT_OF(rows); i++)
    assert_string_equal(traits_text(layout_traits(&rows[i].l), " ").text, rows[i].traits);
}

static layout any_layout(rng *r) {
  layout l = {.rank = (int)rng_below(r, 5), .item = 2};
  for (int d = 0; d < l.rank; d++) {
    l.shape[d] = 1 + rng_below(r, 3);
    l.strides[d] = l.item * (rng_below(r, 15) - 4);
  }
  layout_move_to(&l, l.item * rng_below(r, 2));
  return l;
}

static void traits_and_copies_agree_with_listing_the_addresses(void **state) {
  (void)state;
  rng r = {2};
  for (int round = 0; round < 20000; round++) {
    const layout l = any_layout(&r);
    int16_t storage[256], packed[81];
    int uses[256] = {0};
    for (int i = 0; i < 256; i++) storage[i] = (int16_t)i;
    gather(&l, (const char *)storage, packed);
    int64_t distinct = 0, lowest = 256, highest = -1;
    for (int64_t i = 0; i < layout_count(&l); i++) {
      const int64_t at = true_address(&l, i) / l.item;
      assert_int_equal(packed[i], at);
      distinct += uses[at]++ == 0;
      lowest = min64(lowest, at);
      highest = max64(highest, at);
    }
    const traits found = layout_traits(&l);
    assert_int_equal(layout_start(&l), lowest * l.item);
    assert_int_equal(layout_end(&l), (highest + 1) * l.item);
    assert_int_equal((found & TRAITS_SHARING) != 0, distinct < layout_count(&l));
    if (!(found & TRAIT_OVERLAPPING))
      assert_int_equal((found & TRAIT_GAPPED) != 0, distinct <= highest - lowest);
  }
}

static void removing_a_trait_adds_none_and_mostly_keeps_the_rest(void **state) {
  (void)state;
  const signature *sig =
      &target_of("x: f32[*S] -> y: f32[] where x may be misaligned", does_nothing)->sig;
  rng r = {3};
  int removals = 0, clean = 0;
  for (int round = 0; round < 30000; round++) {
    test_case c;
    random_case(sig, &r, &c);
    const traits before = c.tensors[0].traits;
    for (traits left = before; left; left &= left - 1) {
      const traits gone = left & -left;
      test_case less = c;
      case_remove_traits(sig, &less, 0, gone);
      const traits after = layout_traits(&less.tensors[0].layout);
      assert_int_equal(after, less.tensors[0].traits);
      assert_int_equal(after & ~before, 0);
      assert_int_not_equal(after, before);
      removals++;
      clean += after == (before & ~gone);
    }
  }
  assert_true(clean > removals * 9 / 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(known_layouts_have_their_traits),
      cmocka_unit_test(traits_and_copies_agree_with_listing_the_addresses),
      cmocka_unit_test(removing_a_trait_adds_none_and_mostly_keeps_the_rest),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
