#include "kernels/copy.h"

#include "kernels/cursor.h"
#include "kernels/memory_format.h"

void strided_copy(const strided *destination, const strided *source) {
  strided_cursor to;
  strided_cursor from;
  cursor_start(&to, destination);
  const element_type type = source->type;
  for (int64_t left = cursor_start(&from, source); left > 0; left--) {
    element_store(type, cursor_next(&to), element_load(type, cursor_next(&from)));
  }
}

static strided dense_copy(const strided *tensor, int rank, const int64_t *shape,
                          const scratch_source *scratch) {
  strided copy = strided_relabel(tensor, rank, shape);
  copy.base = scratch_array(scratch, strided_count(tensor), element_bytes(tensor->type));
  copy.offset = 0;
  strided_copy(&copy, tensor);
  return copy;
}

strided strided_contiguous(const strided *tensor, const scratch_source *scratch) {
  if (strided_is_contiguous(tensor)) return *tensor;
  return dense_copy(tensor, tensor->rank, tensor->shape, scratch);
}

strided strided_reshape(const strided *tensor, int rank, const int64_t *shape,
                        const scratch_source *scratch) {
  strided view;
  if (strided_view(tensor, rank, shape, &view)) return view;
  return dense_copy(tensor, rank, shape, scratch);
}

void strided_read_into(const strided *tensor, double *values) {
  strided_cursor from;
  const int64_t count = cursor_start(&from, tensor);
  if (tensor->type == ELEMENT_F32) {
    for (int64_t i = 0; i < count; i++) values[i] = *(const loose_f32 *)cursor_next(&from);
  } else {
    for (int64_t i = 0; i < count; i++) values[i] = *(const loose_f64 *)cursor_next(&from);
  }
}

double *strided_read(const strided *tensor, const scratch_source *scratch) {
  double *values = scratch_reals(scratch, strided_count(tensor));
  strided_read_into(tensor, values);
  return values;
}

void strided_write(const strided *tensor, const double *values) {
  strided_cursor to;
  const int64_t count = cursor_start(&to, tensor);
  if (tensor->type == ELEMENT_F32) {
    for (int64_t i = 0; i < count; i++) *(loose_f32 *)cursor_next(&to) = (float)values[i];
  } else {
    for (int64_t i = 0; i < count; i++) *(loose_f64 *)cursor_next(&to) = values[i];
  }
}
