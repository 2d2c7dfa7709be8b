/* Moves and converts values, for the dtypes and layouts that Python has no means for. */
#include "python/native/bridge.h"

#include "oracle/memory/copy.h"

#include <string.h>

layout layout_in(const tensor_record *record) {
  layout l = {
      .rank = (int)record->rank, .item = DTYPES[record->dtype].bytes, .offset = record->offset};
  memcpy(l.shape, record->shape, sizeof l.shape);
  memcpy(l.strides, record->strides, sizeof l.strides);
  return l;
}

/* Copies row-major values to their places in the storage, which is the record's. */
LF_API void lfpy_scatter(const tensor_record *record, char *storage, const void *values) {
  const layout l = layout_in(record);
  scatter(&l, storage, values);
}

LF_API void lfpy_gather(const tensor_record *record, const char *storage, void *values) {
  const layout l = layout_in(record);
  gather(&l, storage, values);
}

/* Converts numbers, of which a complex element has two. */
LF_API void lfpy_convert(int from, const void *numbers, int to, void *converted, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    store_real((dtype)to, converted, i, load_real((dtype)from, numbers, i));
}
