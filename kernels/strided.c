#include "kernels/strided.h"

/* Strides that are never followed, on size-1 dims and in empty tensors, can have any value, so
 * arithmetic on strides wraps. */
static int64_t times(int64_t left, int64_t right) {
  return (int64_t)((uint64_t)left * (uint64_t)right);
}

static int64_t product(const int64_t *extents, int count) {
  int64_t result = 1;
  for (int d = 0; d < count; d++) result = times(result, extents[d]);
  return result;
}

strided strided_from_dlpack(const DLTensor *tensor) {
  strided result = {
      .base = lf_data(tensor), .type = element_type_of(tensor->dtype), .rank = tensor->ndim};
  for (int d = 0; d < result.rank; d++) {
    result.shape[d] = tensor->shape[d];
    result.strides[d] = tensor->strides[d];
  }
  return result;
}

int64_t strided_extent(const strided *tensor, int from, int to) {
  return product(tensor->shape + from, to - from);
}

int64_t strided_count(const strided *tensor) { return product(tensor->shape, tensor->rank); }

strided strided_relabel(const strided *tensor, int rank, const int64_t *shape) {
  strided result = *tensor;
  result.rank = rank;
  int64_t stride = 1;
  for (int d = rank - 1; d >= 0; d--) {
    result.shape[d] = shape[d];
    result.strides[d] = stride;
    if (shape[d] > 1) stride = times(stride, shape[d]);
  }
  return result;
}

static bool has_shape(const strided *tensor, int rank, const int64_t *shape) {
  if (tensor->rank != rank) return false;
  for (int d = 0; d < rank; d++) {
    if (tensor->shape[d] != shape[d]) return false;
  }
  return true;
}

/* Neighbouring dims whose elements are evenly spaced, and so can be split or merged at will. */
typedef struct dim_run {
  int64_t count;
  int64_t spacing;
} dim_run;

/* Takes the longest run that ends at dim `*last`, and leaves `*last` on the dim before it. */
static dim_run take_run(const strided *tensor, int *last) {
  dim_run run = {.count = 1, .spacing = tensor->strides[*last]};
  for (; *last >= 0; --*last) {
    const int64_t extent = tensor->shape[*last];
    if (extent != 1 && tensor->strides[*last] != times(run.count, run.spacing)) break;
    run.count *= extent;
  }
  return run;
}

/* Gives the run to the new dims that end at `*last`. Returns whether they tile it exactly. */
static bool tile_run(dim_run run, strided *view, int *last) {
  int64_t covered = 1;
  for (; *last >= 0 && (covered < run.count || view->shape[*last] == 1); --*last) {
    view->strides[*last] = times(covered, run.spacing);
    covered *= view->shape[*last];
  }
  return covered == run.count;
}

bool strided_view(const strided *tensor, int rank, const int64_t *shape, strided *view) {
  const int64_t count = strided_count(tensor);
  if (product(shape, rank) != count) return false;
  if (count == 0 && has_shape(tensor, rank, shape)) {
    *view = *tensor;
    return true;
  }
  strided result = strided_relabel(tensor, rank, shape);
  int old_dim = tensor->rank - 1;
  int new_dim = rank - 1;
  while (count > 0 && old_dim >= 0) {
    if (!tile_run(take_run(tensor, &old_dim), &result, &new_dim)) return false;
  }
  *view = result;
  return true;
}

strided strided_permute(const strided *tensor, const int *order) {
  strided result = *tensor;
  for (int d = 0; d < tensor->rank; d++) {
    result.shape[d] = tensor->shape[order[d]];
    result.strides[d] = tensor->strides[order[d]];
  }
  return result;
}

strided strided_transpose(const strided *tensor, int first, int second) {
  int order[STRIDED_MAX_RANK];
  for (int d = 0; d < STRIDED_MAX_RANK; d++) order[d] = d;
  order[first] = second;
  order[second] = first;
  return strided_permute(tensor, order);
}

strided strided_narrow(const strided *tensor, int dim, int64_t start, int64_t length) {
  strided result = *tensor;
  result.offset += times(start, tensor->strides[dim]);
  result.shape[dim] = length;
  return result;
}

strided strided_expand(const strided *tensor, int rank, const int64_t *shape) {
  strided result = *tensor;
  result.rank = rank;
  const int added = rank - tensor->rank;
  int64_t inner_span = 0;
  for (int d = rank - 1; d >= 0; d--) {
    const bool is_new = d < added;
    const int64_t old_extent = is_new ? 1 : tensor->shape[d - added];
    const int64_t old_stride = is_new ? inner_span : tensor->strides[d - added];
    result.shape[d] = shape[d];
    result.strides[d] = shape[d] == old_extent ? old_stride : 0;
    inner_span = times(shape[d], result.strides[d]);
  }
  return result;
}

strided strided_unfold(const strided *tensor, int dim, int64_t length, int64_t step) {
  strided result = *tensor;
  result.shape[dim] = (tensor->shape[dim] - length) / step + 1;
  result.strides[dim] = times(tensor->strides[dim], step);
  result.shape[result.rank] = length;
  result.strides[result.rank] = tensor->strides[dim];
  result.rank++;
  return result;
}
