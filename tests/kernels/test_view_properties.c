/* strided_view() against an enumeration of addresses, on layouts that PyTorch cannot express too.
 */
#include "kernels/memory_format.h"
#include "random_layout.h"

#define ROUNDS 30000

static int64_t address_of(const strided *tensor, int64_t row_major_index) {
  int64_t address = tensor->offset;
  for (int d = tensor->rank - 1; d >= 0; d--) {
    address += row_major_index % tensor->shape[d] * tensor->strides[d];
    row_major_index /= tensor->shape[d];
  }
  return address;
}

static bool same_addresses(const strided *left, const strided *right) {
  const int64_t count = strided_count(left);
  for (int64_t i = 0; i < count; i++) {
    if (address_of(left, i) != address_of(right, i)) return false;
  }
  return true;
}

/* A dim's stride can only be the distance from the first element to its neighbour in that dim, so
 * there is just one candidate to try. */
static bool some_view_exists(const strided *tensor, dims shape) {
  strided candidate = {.offset = tensor->offset, .rank = shape.count};
  int64_t inner = 1;
  for (int d = shape.count - 1; d >= 0; d--) {
    candidate.shape[d] = shape.at[d];
    if (shape.at[d] > 1) candidate.strides[d] = address_of(tensor, inner) - tensor->offset;
    inner *= shape.at[d];
  }
  return same_addresses(tensor, &candidate);
}

static strided random_tensor(void) {
  strided tensor = {.offset = host_random(5), .rank = (int)host_random(HOST_MAX_RANK + 1)};
  for (int d = 0; d < tensor.rank; d++) tensor.shape[d] = 1 + host_random(tensor.rank > 4 ? 2 : 4);
  const dims strides = random_strides(tensor.rank, tensor.shape, true);
  for (int d = 0; d < tensor.rank; d++) tensor.strides[d] = strides.at[d];
  return tensor;
}

static dims random_shape(int64_t count) {
  dims shape = {.count = (int)host_random(6) + (count > 1)};
  for (int d = 0; d < shape.count; d++) {
    int64_t extent = d == shape.count - 1 ? count : 1 + host_random(6);
    while (count % extent != 0) extent--;
    shape.at[d] = extent;
    count /= extent;
  }
  return shape;
}

static void view_succeeds_exactly_when_some_strides_fit(void **state) {
  (void)state;
  int accepted = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const strided tensor = random_tensor();
    const dims shape = random_shape(strided_count(&tensor));
    strided view;
    const bool viewed = strided_view(&tensor, shape.count, shape.at, &view);
    if (viewed != some_view_exists(&tensor, shape)) fail_msg("round %d: wrong answer", round);
    if (!viewed) continue;
    accepted++;
    assert_int_equal(view.rank, shape.count);
    assert_memory_equal(view.shape, shape.at, (size_t)shape.count * sizeof(int64_t));
    if (!same_addresses(&tensor, &view)) fail_msg("round %d: wrong strides", round);
  }
  assert_in_range(accepted, ROUNDS / 5, ROUNDS * 4 / 5);
}

static void contiguous_means_consecutive_addresses(void **state) {
  (void)state;
  for (int round = 0; round < ROUNDS; round++) {
    const strided tensor = random_tensor();
    const strided line = {
        .offset = tensor.offset, .rank = 1, .shape = {strided_count(&tensor)}, .strides = {1}};
    assert_int_equal(strided_is_contiguous(&tensor), same_addresses(&tensor, &line));
  }
}

static void strides_that_are_never_followed_cannot_overflow(void **state) {
  (void)state;
  const strided empty = {
      .rank = 4, .shape = {0, 3, 2, 2}, .strides = {INT64_MIN, INT64_MAX, INT64_MAX, -1}};
  strided view;
  assert_true(strided_view(&empty, 2, (int64_t[]){6, 0}, &view));
  assert_int_equal(strided_suggest_format(&empty), FORMAT_CONTIGUOUS);

  const strided single = {.rank = 2, .shape = {2, 1}, .strides = {1, INT64_MAX}};
  const strided windows = strided_unfold(&single, 1, 1, 8);
  assert_true(strided_view(&windows, 3, (int64_t[]){1, 2, 1}, &view));
  assert_int_equal(view.strides[1], 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(view_succeeds_exactly_when_some_strides_fit),
      cmocka_unit_test(contiguous_means_consecutive_addresses),
      cmocka_unit_test(strides_that_are_never_followed_cannot_overflow)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
