#include "random_layout.h"

#define HUGE_STRIDE (((int64_t)1 << 32) + 1)

static bool one_in(int64_t n) { return host_random(n) == 0; }

static dims innermost_first(int rank) {
  dims order = {.count = rank};
  for (int i = 0; i < rank; i++) order.at[i] = rank - 1 - i;
  if (rank >= 3 && one_in(4)) { /* channels last */
    for (int i = rank - 2; i > 0; i--) order.at[i] = order.at[i - 1];
    order.at[0] = 1;
  } else if (one_in(2)) {
    for (int i = 1; i < rank; i++) {
      const int64_t other = host_random(i + 1);
      const int64_t dim = order.at[i];
      order.at[i] = order.at[other];
      order.at[other] = dim;
    }
  }
  return order;
}

dims random_strides(int rank, const int64_t *shape, bool may_overlap) {
  const dims order = innermost_first(rank);
  const bool dense = one_in(2);
  dims strides = {.count = rank};
  int64_t span = 1;
  for (int i = 0; i < rank; i++) {
    const int64_t d = order.at[i];
    if (!dense && one_in(4)) span = one_in(2) ? span * 2 : span + 1;
    if (!dense && i == rank - 1 && shape[d] <= 3 && one_in(20)) span = HUGE_STRIDE;
    strides.at[d] = !dense && one_in(4) ? -span : span;
    if (shape[d] > 1) span *= shape[d];

    if (shape[d] <= 1 && one_in(2)) {
      strides.at[d] = one_in(8) ? INT64_MAX / 16 : host_random(10) - 2;
    } else if (may_overlap && !dense && one_in(5)) {
      strides.at[d] = host_random(2);
    }
  }
  return strides;
}
