/* The host's operands: their storage, their elements and their comparison. */
#include "host.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define FILL 0xff
#define LARGEST_FILLED_BYTES ((size_t)1 << 24) /* beyond this, storage is sparse */

static size_t item_bytes(const DLTensor *tensor) { return tensor->dtype.bits / 8U; }

int64_t host_count(const DLTensor *tensor) {
  int64_t count = 1;
  for (int d = 0; d < tensor->ndim; d++) count *= tensor->shape[d];
  return count;
}

void *host_element(const DLTensor *tensor, int64_t row_major_index) {
  int64_t offset = 0;
  for (int d = tensor->ndim - 1; d >= 0; d--) {
    offset += row_major_index % tensor->shape[d] * tensor->strides[d];
    row_major_index /= tensor->shape[d];
  }
  return (char *)lf_data(tensor) + offset * (int64_t)item_bytes(tensor);
}

static void give_storage(host_operand *operand, const int64_t *strides, size_t lead_bytes) {
  DLTensor *tensor = &operand->tensor;
  const bool empty = host_count(tensor) == 0;
  size_t below = 0;
  size_t from_first = empty ? 0 : 1;
  tensor->strides = host_allocate((size_t)tensor->ndim * sizeof(int64_t));
  for (int d = 0; d < tensor->ndim; d++) {
    tensor->strides[d] = strides[d];
    const int64_t reach = empty ? 0 : (tensor->shape[d] - 1) * strides[d];
    below += (size_t)(reach < 0 ? -reach : 0);
    from_first += (size_t)(reach > 0 ? reach : 0);
  }
  tensor->byte_offset = lead_bytes + below * item_bytes(tensor);
  operand->storage_bytes = tensor->byte_offset + from_first * item_bytes(tensor);
  tensor->data = host_allocate(operand->storage_bytes);
  if (operand->storage_bytes <= LARGEST_FILLED_BYTES) {
    memset(tensor->data, FILL, operand->storage_bytes);
  }
}

static dims row_major_strides(const DLTensor *tensor) {
  dims strides = {.count = tensor->ndim};
  int64_t stride = 1;
  for (int d = tensor->ndim - 1; d >= 0; d--) {
    strides.at[d] = stride;
    stride *= tensor->shape[d];
  }
  return strides;
}

host_operand *host_add(lf_call *call, const char *name, DLDataType dtype, dims shape) {
  assert_true(call->operand_count < HOST_MAX_OPERANDS);
  host_operand *operand = &call->operands[call->operand_count++];
  const size_t shape_bytes = (size_t)shape.count * sizeof(int64_t);
  operand->name = name;
  operand->tensor = (DLTensor){.ndim = shape.count,
                               .dtype = dtype,
                               .shape = memcpy(host_allocate(shape_bytes), shape.at, shape_bytes)};
  const dims strides = row_major_strides(&operand->tensor);
  give_storage(operand, strides.at, 0);
  return operand;
}

void host_restride(host_operand *operand, const int64_t *strides, size_t lead_bytes) {
  const DLTensor old = operand->tensor;
  give_storage(operand, strides, lead_bytes);
  const int64_t count = host_count(&old);
  for (int64_t i = 0; i < count; i++) {
    memcpy(host_element(&operand->tensor, i), host_element(&old, i), item_bytes(&old));
  }
}

bool host_gaps_intact(const host_operand *operand) {
  const DLTensor *tensor = &operand->tensor;
  if (operand->storage_bytes > LARGEST_FILLED_BYTES) return true;
  const int64_t count = host_count(tensor);
  for (int64_t i = 0; i < count; i++) memset(host_element(tensor, i), FILL, item_bytes(tensor));
  for (size_t i = 0; i < operand->storage_bytes; i++) {
    if (((const uint8_t *)tensor->data)[i] != FILL) return false;
  }
  return true;
}

lf_call *host_contiguous_copy(const lf_call *call) {
  lf_call *copy = host_allocate(sizeof *copy);
  *copy = *call;
  for (int i = 0; i < copy->operand_count; i++) {
    const dims strides = row_major_strides(&copy->operands[i].tensor);
    host_restride(&copy->operands[i], strides.at, 0);
  }
  return copy;
}

static int64_t parts(const DLTensor *tensor) { return tensor->dtype.code == kDLComplex ? 2 : 1; }
static size_t part_bytes(const DLTensor *tensor) {
  return item_bytes(tensor) / (size_t)parts(tensor);
}

static bool is_floating(const DLTensor *tensor) {
  return tensor->dtype.code == kDLFloat || tensor->dtype.code == kDLComplex;
}

static void *value_address(const DLTensor *tensor, int64_t index) {
  char *element = host_element(tensor, index / parts(tensor));
  return element + (size_t)(index % parts(tensor)) * part_bytes(tensor);
}

int64_t host_value_count(const DLTensor *tensor) { return host_count(tensor) * parts(tensor); }

double host_get(const DLTensor *tensor, int64_t index) {
  union {
    float f32;
    double f64;
  } value = {.f64 = 0};
  memcpy(&value, value_address(tensor, index), part_bytes(tensor));
  return part_bytes(tensor) == sizeof(float) ? value.f32 : value.f64;
}

void host_set(const DLTensor *tensor, int64_t index, double value) {
  void *address = value_address(tensor, index);
  if (is_floating(tensor)) {
    const float single = (float)value;
    memcpy(address, part_bytes(tensor) == sizeof single ? (const void *)&single : &value,
           part_bytes(tensor));
  } else if (tensor->dtype.code == LF_BOOL) {
    *(uint8_t *)address = value != 0;
  } else {
    assert_int_equal(tensor->dtype.bits, 64);
    memcpy(address, &(int64_t){(int64_t)value}, sizeof(int64_t));
  }
}

static bool are_identical(const DLTensor *actual, const DLTensor *expected) {
  const int64_t count = host_count(expected);
  for (int64_t i = 0; i < count; i++) {
    if (memcmp(host_element(actual, i), host_element(expected, i), item_bytes(expected)) != 0) {
      return false;
    }
  }
  return true;
}

static bool are_close(const DLTensor *actual, const DLTensor *expected, double ulps) {
  const int64_t count = host_value_count(expected);
  double scale = 1;
  for (int64_t i = 0; i < count; i++) scale = fmax(scale, fabs(host_get(expected, i)));
  const double ulp = part_bytes(expected) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
  for (int64_t i = 0; i < count; i++) {
    /* Written so that a NaN, which marks an unwritten element, fails. */
    if (!(fabs(host_get(actual, i) - host_get(expected, i)) <= ulps * ulp * scale)) return false;
  }
  return true;
}

const char *host_difference(const lf_call *actual, const lf_call *expected, double ulps) {
  for (int i = 0; i < expected->operand_count; i++) {
    const host_operand *wanted = &expected->operands[i];
    const DLTensor *got = &actual->operands[i].tensor;
    const bool rounded = wanted->written && is_floating(got);
    if (rounded ? !are_close(got, &wanted->tensor, ulps) : !are_identical(got, &wanted->tensor)) {
      return wanted->name;
    }
  }
  return NULL;
}
