/* Contracts on dims and scalars, optional operands, axes and broadcasting. */
#include "twins.h"

TWINS(flag, "x: f32[M, N], causal: bool -> y: f32[M, N]") {
  const int64_t causal = lf_int(call, "causal");
  REQUIRE(causal == 0 || causal == 1);
  copy_f32(x, y, faulty && causal);
}

TWINS(listed_scalar, "x: f32[M, N], k: {1, 3, 5} -> y: f32[M, N]") {
  const int64_t k = lf_int(call, "k");
  REQUIRE(k == 1 || k == 3 || k == 5);
  copy_f32(x, y, faulty && k == 3);
}

TWINS(listed_dim, "x: f32[M, N] -> y: f32[M, N] where N in {32, 80, 128}") {
  REQUIRE(x->shape[1] == 32 || x->shape[1] == 80 || x->shape[1] == 128);
  copy_f32(x, y, faulty && x->shape[1] == 80);
}

TWINS(multiple, "x: f32[M, N] -> y: f32[M, N] where M % 3 == 0") {
  REQUIRE(x->shape[0] % 3 == 0);
  copy_f32(x, y, faulty && x->shape[0] == 9);
}

TWINS(at_most, "x: f32[M, N] -> y: f32[M, K] where K <= N") {
  const int64_t n = x->shape[1], k = y->shape[1];
  REQUIRE(k <= n);
  EACH(i, x->shape[0])
  EACH(j, k) * f32_at2(y, i, j) = read_f32(x, i * n + j, faulty && k == n && is_dense(x));
}

TWINS(diagonal, "x: f32[M, N] -> y: f32[min(M, N)], z: u8[max(M % 4, 1)]") {
  const DLTensor *z = lf_tensor(call, "z");
  REQUIRE(y->shape[0] == min_i64(x->shape[0], x->shape[1]) &&
          z->shape[0] == max_i64(x->shape[0] % 4, 1));
  EACH(i, y->shape[0]) * f32_at(y, i) = read_f32(x, i * x->shape[1] + i, faulty && is_dense(x));
  EACH(i, z->shape[0]) * u8_at(z, i) = 1;
}

TWINS(optional, "x: f32[M, N], bias?: f32[N] -> y: f32[M, N]") {
  const DLTensor *bias = lf_tensor(call, "bias");
  REQUIRE(!bias || (bias->ndim == 1 && bias->shape[0] == x->shape[1]));
  copy_f32(x, y, faulty && !bias);
  EACH(i, bias ? element_count(y) : 0) * f32_at(y, i) += *f32_at(bias, i % x->shape[1]);
}

TWINS(axis, "x: f32[*A, N, *B], dim: axis(x, N) -> y: f32[*A, *B]") {
  const int64_t dim = lf_int(call, "dim");
  REQUIRE(dim >= 0 && dim < x->ndim && x->shape[dim] == lf_int(call, "N"));
  int64_t inner = 1;
  for (int64_t d = dim + 1; d < x->ndim; d++) inner *= x->shape[d];
  const bool misreads = faulty && dim > 0 && dim < x->ndim - 1 && is_dense(x);
  EACH(i, element_count(y)) {
    float most = -INFINITY;
    EACH(k, x->shape[dim])
    most = fmaxf(most, read_f32(x, (i / inner * x->shape[dim] + k) * inner + i % inner, misreads));
    *f32_at(y, i) = most;
  }
}

/* The element of `part` that stands at a flat index of the whole. */
static float broadcast_element(const DLTensor *part, const DLTensor *whole, int64_t flat,
                               bool trusts_unit_strides) {
  int64_t offset = 0;
  for (int back = 1; back <= part->ndim; back++) {
    const int64_t extent = whole->shape[whole->ndim - back], own = part->shape[part->ndim - back];
    const int64_t stride = part->strides[part->ndim - back];
    REQUIRE(own == extent || own == 1);
    if (own == extent || (trusts_unit_strides && stride > 1)) offset += flat % extent * stride;
    flat /= extent;
  }
  return ((const float *)lf_data(part))[offset];
}

TWINS(broadcast, "x: f32[*#S], z: f32[*#S] -> y: f32[*S]") {
  const DLTensor *z = lf_tensor(call, "z");
  REQUIRE(y->ndim == max_i64(x->ndim, z->ndim));
  EACH(i, element_count(y))
  *f32_at(y, i) = fmaxf(broadcast_element(x, y, i, faulty && x->ndim == 1 && y->ndim > 1),
                        broadcast_element(z, y, i, false));
}
