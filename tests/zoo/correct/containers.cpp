// C++ kernels that allocate, use templates, and catch their own exceptions.
#include "../zoo.h"
#include <algorithm>
#include <stdexcept>
#include <vector>

namespace {

template <typename Item> void sort_rows_of(const DLTensor *x, const DLTensor *y) {
  int64_t width = x->shape[x->ndim - 1];
  std::vector<Item> row(static_cast<size_t>(width));
  for (int64_t start = 0, count = element_count(x); start < count; start += width) {
    int64_t read = start, written = start;
    for (Item &item : row) item = *static_cast<const Item *>(element(x, read++));
    std::sort(row.begin(), row.end());
    for (Item item : row) *static_cast<Item *>(element(y, written++)) = item;
  }
}

lf_status sort_rows(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->dtype.bits == 16)
    sort_rows_of<int16_t>(x, y);
  else
    sort_rows_of<int64_t>(x, y);
  return LF_OK;
}

const void *view_flat(const DLTensor *tensor) {
  if (!is_contiguous(tensor)) throw std::invalid_argument("cannot be viewed as flat");
  return lf_data(tensor);
}

// Tries a view, and falls back on a copy.
lf_status reshape_catches_view_error(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  try {
    unpack(view_flat(x), y);
  } catch (const std::invalid_argument &) {
    unpack(pack(call, x), y);
  }
  return LF_OK;
}

} // namespace

LF_TARGET(sort_rows, "x: i16|i64[*B, N] -> y: i16|i64[*B, N] where *B in 0..2");
LF_TARGET(reshape_catches_view_error, "x: float[M, N] -> y: float[M*N]");
