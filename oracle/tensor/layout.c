#include "oracle/tensor/layout.h"

#include <string.h>

int64_t layout_volume(const layout *l) {
  int64_t volume = 1;
  for (int d = 0; d < l->rank; d++) volume = capped_product(volume, max64(l->shape[d], 1));
  return volume;
}

bool layout_same_shape(const layout *a, const layout *b) {
  return a->rank == b->rank && !memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape);
}

void layout_make_plain(layout *l) {
  int64_t stride = l->item;
  for (int d = l->rank - 1; d >= 0; d--) {
    l->strides[d] = stride;
    stride = capped_product(stride, max64(l->shape[d], 1));
  }
  l->offset = 0;
}

/* How far the elements reach from the first one, upwards if `sign` is 1 and downwards if -1. */
static int64_t reach(const layout *l, int sign) {
  int64_t bytes = sign > 0 ? l->item : 0;
  for (int d = 0; d < l->rank; d++) {
    if (l->shape[d] == 0) return 0;
    bytes += capped_product(max64(sign * l->strides[d], 0), l->shape[d] - 1);
  }
  return bytes;
}

int64_t layout_start(const layout *l) { return l->offset - reach(l, -1); }
int64_t layout_end(const layout *l) { return l->offset + reach(l, 1); }
void layout_move_to(layout *l, int64_t start) { l->offset = start + reach(l, -1); }

bool layout_fits(const layout *l) {
  for (int d = 0; d < l->rank; d++)
    if (l->shape[d] < 0 || l->strides[d] > MAX_STORAGE_BYTES || l->strides[d] < -MAX_STORAGE_BYTES)
      return false;
  return layout_volume(l) <= MAX_ELEMENTS && l->offset >= 0 && l->offset <= MAX_STORAGE_BYTES &&
         layout_start(l) >= 0 && layout_end(l) <= MAX_STORAGE_BYTES;
}

int layout_moving_dims(const layout *l, int dims[MAX_RANK]) {
  int count = 0;
  for (int d = l->rank - 1; d >= 0; d--) {
    if (l->shape[d] < 2 || l->strides[d] == 0) continue;
    int place = count++;
    for (; place > 0 && abs64(l->strides[dims[place - 1]]) > abs64(l->strides[d]); place--)
      dims[place] = dims[place - 1];
    dims[place] = d;
  }
  return count;
}

layout layout_in_memory_order(const layout *l) {
  int moving[MAX_RANK];
  layout sorted = *l;
  if (layout_count(l) == 0) return sorted;
  sorted.rank = layout_moving_dims(l, moving);
  for (int k = 0; k < sorted.rank; k++) {
    const int64_t extent = l->shape[moving[k]], stride = l->strides[moving[k]];
    sorted.shape[sorted.rank - 1 - k] = extent;
    sorted.strides[sorted.rank - 1 - k] = abs64(stride);
    if (stride < 0) sorted.offset += stride * (extent - 1);
  }
  return sorted;
}
