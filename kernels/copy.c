#include "kernels/copy.h"

#include "kernels/cursor.h"
#include "kernels/memory_format.h"

#include <string.h>

static void copy_run(element_type type, char *to, int64_t to_step, const char *from,
                     int64_t from_step, int64_t count) {
  const int64_t bytes = (int64_t)element_bytes(type);
  if (type == ELEMENT_BOOL) {
    for (int64_t i = 0; i < count; i++) to[i * to_step] = (char)(from[i * from_step] != 0);
  } else if (to_step == bytes && from_step == bytes) {
    memcpy(to, from, (size_t)(count * bytes));
  } else if (bytes == 4) {
    for (int64_t i = 0; i < count; i++)
      *(loose_i32 *)(to + i * to_step) = *(const loose_i32 *)(from + i * from_step);
  } else {
    for (int64_t part = 0; part < bytes; part += 8)
      for (int64_t i = 0; i < count; i++)
        *(loose_i64 *)(to + part + i * to_step) = *(const loose_i64 *)(from + part + i * from_step);
  }
}

void strided_copy(const strided *destination, const strided *source) {
  strided_cursor to;
  strided_cursor from;
  cursor_start(&to, destination);
  for (int64_t left = cursor_start(&from, source); left > 0;) {
    const cursor_run in = cursor_take(&from, to.left + 1), out = cursor_take(&to, in.length);
    copy_run(source->type, out.first, out.step, in.first, in.step, in.length);
    left -= in.length;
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

static void read_run(element_type type, const char *from, int64_t step, int64_t count,
                     loose_f64 *values) {
  if (type == ELEMENT_F32)
    for (int64_t i = 0; i < count; i++) values[i] = *(const loose_f32 *)(from + i * step);
  else
    copy_run(type, (char *)values, sizeof(double), from, step, count);
}

void strided_read_into(const strided *tensor, double *values) {
  strided_cursor from;
  const int64_t count = cursor_start(&from, tensor);
  for (int64_t done = 0; done < count;) {
    const cursor_run run = cursor_take(&from, count);
    read_run(tensor->type, run.first, run.step, run.length, values + done);
    done += run.length;
  }
}

double *strided_read(const strided *tensor, const scratch_source *scratch) {
  double *values = scratch_reals(scratch, strided_count(tensor));
  strided_read_into(tensor, values);
  return values;
}

static void write_run(element_type type, char *to, int64_t step, int64_t count,
                      const loose_f64 *values) {
  if (type == ELEMENT_F32)
    for (int64_t i = 0; i < count; i++) *(loose_f32 *)(to + i * step) = (float)values[i];
  else
    copy_run(type, to, step, (const char *)values, sizeof(double), count);
}

void strided_write(const strided *tensor, const double *values) {
  strided_cursor to;
  const int64_t count = cursor_start(&to, tensor);
  for (int64_t done = 0; done < count;) {
    const cursor_run run = cursor_take(&to, count);
    write_run(tensor->type, run.first, run.step, run.length, values + done);
    done += run.length;
  }
}
