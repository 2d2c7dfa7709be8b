#include "oracle/judge/sharing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int by_address(const void *a, const void *b) {
  const int64_t left = ((const placed *)a)->address, right = ((const placed *)b)->address;
  return (left > right) - (left < right);
}

placed *in_memory_order(const layout *l) {
  placed *list = must(calloc((size_t)layout_count(l) + 1, sizeof *list));
  int64_t count = 0;
  for (row_walk row = rows_of(l); row.length; row_next(&row))
    for (int64_t i = 0; i < row.length; i++, count++)
      list[count] = (placed){row.at + i * row.step, count};
  qsort(list, (size_t)count, sizeof *list, by_address);
  return list;
}

static bool sums_agree(const layout *shared, dtype type, const void *expected, const void *actual) {
  const int64_t count = layout_count(shared), parts = DTYPES[type].parts;
  placed *list = in_memory_order(shared);
  bool agree = true;
  for (int64_t part = 0; part < parts; part++) {
    double apart = 0, size = 0;
    for (int64_t i = 0; i < count && agree; i++) {
      const double want = load_real(type, expected, list[i].index * parts + part);
      apart += load_real(type, actual, list[i].index * parts + part) - want;
      size += fabs(want);
      if (i + 1 < count && list[i + 1].address == list[i].address) continue;
      agree = fabs(apart) <= 16 * DTYPES[type].roundoff * size;
      apart = size = 0;
    }
  }
  free(list);
  return agree;
}

bool accept_shared_gradients(judge *j) {
  bool any = false;
  for (int i = 0; i < j->target->sig.operand_count; i++) {
    const case_tensor *leaf = &j->laid_out.tensors[i];
    if (!j->target->gradients[i] || !shares_addresses(leaf)) continue;
    const int g = __builtin_ctz(j->target->gradients[i]);
    const case_tensor *gradient = &j->laid_out.tensors[g];
    /* The gradient of a leaf with '#' has the full shape, and its own elements come first. */
    if (layout_count(&gradient->layout) < layout_count(&leaf->layout) ||
        !sums_agree(&leaf->layout, gradient->type, j->expected.of[g], j->actual.of[g]))
      continue;
    memcpy(j->actual.of[g], j->expected.of[g], (size_t)tensor_bytes(gradient));
    any = true;
  }
  return any;
}
