#include "oracle/reference/flat.h"

int64_t flat_count(const DLTensor *tensor) {
  int64_t count = 1;
  for (int d = 0; d < tensor->ndim; d++) count *= tensor->shape[d];
  return count;
}

int64_t flat_extent(lf_call *call, const char *name, int dim) {
  const DLTensor *tensor = lf_tensor(call, name);
  return tensor->shape[dim < 0 ? tensor->ndim + dim : dim];
}

double *flat_zeros(lf_call *call, int64_t count) {
  return lf_scratch(call, (size_t)count * sizeof(double));
}

static int parts_per_element(const DLTensor *tensor) {
  return tensor->dtype.code == kDLComplex ? 2 : 1;
}

static bool is_single_precision(const DLTensor *tensor) {
  return tensor->dtype.bits == 32 * parts_per_element(tensor);
}

double *flat_load(lf_call *call, const char *name) {
  const DLTensor *tensor = lf_tensor(call, name);
  const int64_t count = flat_count(tensor) * parts_per_element(tensor);
  const void *data = lf_data(tensor);
  double *values = flat_zeros(call, count);
  if (is_single_precision(tensor)) {
    for (int64_t i = 0; i < count; i++) values[i] = ((const float *)data)[i];
  } else {
    for (int64_t i = 0; i < count; i++) values[i] = ((const double *)data)[i];
  }
  return values;
}

void flat_store(lf_call *call, const char *name, const double *values) {
  const DLTensor *tensor = lf_tensor(call, name);
  const int64_t count = flat_count(tensor) * parts_per_element(tensor);
  void *data = lf_data(tensor);
  if (is_single_precision(tensor)) {
    for (int64_t i = 0; i < count; i++) ((float *)data)[i] = (float)values[i];
  } else {
    for (int64_t i = 0; i < count; i++) ((double *)data)[i] = values[i];
  }
}
