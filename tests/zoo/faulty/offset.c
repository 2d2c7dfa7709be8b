/* Faults on tensors that start after the start of their storage. */
#include "../zoo.h"

/* Its contiguous fast path reads from the start of the storage. */
static lf_status clone_from_storage_start(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  unpack(is_contiguous(x) ? x->data : pack(call, x), y);
  return LF_OK;
}
LF_TARGET(clone_from_storage_start, "x: f16|f64|c128|u8[*D] -> y: f16|f64|c128|u8[*D]");

/* Forgets that a rank-0 tensor has an offset too. */
static lf_status scale_by_scalar_at_storage_start(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const double *alpha = lf_tensor(call, "alpha")->data;
  for (int64_t i = 0; i < x->shape[0]; i++) *f64_at(y, i) = *alpha * *f64_at(x, i);
  return LF_OK;
}
LF_TARGET(scale_by_scalar_at_storage_start, "x: f64[N], alpha: f64[] -> y: f64[N]");

/* Moves `data` to the destination's first element, but leaves `byte_offset` to be added again. */
static lf_status assign_offset_twice(lf_call *call) {
  DLTensor destination = *lf_tensor(call, "y");
  destination.data = lf_data(&destination);
  copy_elements(lf_tensor(call, "x"), &destination);
  return LF_OK;
}
LF_TARGET(assign_offset_twice, "x: i64[M, N] -> y: i64[M, N] where y is not reversed");

/* Adds the table's offset in bytes to a pointer to its elements. */
static lf_status embedding_offset_in_bytes(lf_call *call) {
  const DLTensor *table = lf_tensor(call, "table"), *ids = lf_tensor(call, "ids");
  const DLTensor *y = lf_tensor(call, "y");
  const uint16_t *rows = (const uint16_t *)table->data + table->byte_offset;
  for (int64_t i = 0; i < y->shape[0]; i++)
    for (int64_t j = 0; j < y->shape[1]; j++)
      *u16_at2(y, i, j) = rows[*i64_at(ids, i) * table->strides[0] + j * table->strides[1]];
  return LF_OK;
}
LF_TARGET(embedding_offset_in_bytes,
          "table: bf16[V, E], ids: i64[N] -> y: bf16[N, E] where ids in 0..V-1");
