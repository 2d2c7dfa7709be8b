/* Targets that need lf_register: variants, a reference, tolerances, shaped inputs, refusals. */
#include "../zoo.h"

static lf_status norm_reference(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const float *in = lf_data(x);
  double sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) sum += (double)in[i] * in[i];
  *f32_at(lf_tensor(call, "y"), 0) = (float)sqrt(sum);
  return LF_OK;
}

static lf_status norm_by_squares(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) sum += *f32_at(x, i) * *f32_at(x, i);
  *f32_at(lf_tensor(call, "y"), 0) = sqrtf(sum);
  return LF_OK;
}

static lf_status norm_by_hypot(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float norm = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) norm = hypotf(norm, *f32_at(x, i));
  *f32_at(lf_tensor(call, "y"), 0) = norm;
  return LF_OK;
}

LF_ON_LOAD(norm_against_reference) {
  static const lf_variant variants[] = {{"squares", norm_by_squares}, {"hypot", norm_by_hypot}};
  lf_register(&(lf_target){.size = sizeof(lf_target),
                           .name = "norm_against_reference",
                           .signature = "x: f32[N] -> y: f32[]",
                           .variants = variants,
                           .variant_count = 2,
                           .reference = norm_reference});
}

/* Packed inputs take the tanh approximation, which is up to 5e-4 from the exact form. */
static lf_status gelu_approximate(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool approximate = is_contiguous(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float value = *f32_at(x, i);
    float gate = approximate ? tanhf(0.7978846f * (value + 0.044715f * value * value * value))
                             : erff(0.7071068f * value);
    *f32_at(y, i) = 0.5f * value * (1 + gate);
  }
  return LF_OK;
}

LF_ON_LOAD(gelu_within_tolerance) {
  static const lf_variant variant = {NULL, gelu_approximate};
  lf_register(&(lf_target){.size = sizeof(lf_target),
                           .name = "gelu_within_tolerance",
                           .signature = "x: f32[N] -> y: f32[N]",
                           .variants = &variant,
                           .variant_count = 1,
                           .rtol = 1e-4,
                           .atol = 1e-3});
}

static int compare_i32(const void *a, const void *b) {
  int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
  return (left > right) - (left < right);
}

static lf_status sort_edges(lf_call *call) {
  const DLTensor *edges = lf_tensor(call, "edges");
  qsort(lf_data(edges), (size_t)edges->shape[0], sizeof(int32_t), compare_i32);
  return LF_OK;
}

/* Bisects packed edges and counts strided ones, which agree only if the edges are sorted. */
static lf_status bucketize(lf_call *call) {
  const DLTensor *edges = lf_tensor(call, "edges"), *x = lf_tensor(call, "x");
  const DLTensor *y = lf_tensor(call, "y");
  bool bisect = is_contiguous(edges);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    int32_t value = *i32_at(x, i);
    int64_t below = 0, end = edges->shape[0];
    while (bisect && below < end) {
      int64_t middle = (below + end) / 2;
      if (*i32_at(edges, middle) < value)
        below = middle + 1;
      else
        end = middle;
    }
    for (int64_t k = 0; !bisect && k < end; k++) below += *i32_at(edges, k) < value;
    *i64_at(y, i) = below;
  }
  return LF_OK;
}

LF_ON_LOAD(bucketize_sorted_edges) {
  static const lf_variant variant = {NULL, bucketize};
  lf_register(&(lf_target){.size = sizeof(lf_target),
                           .name = "bucketize_sorted_edges",
                           .signature = "edges: i32[K], x: i32[N] -> y: i64[N] where K in 1..16",
                           .variants = &variant,
                           .variant_count = 1,
                           .shape_inputs = sort_edges});
}

static lf_status copy_unless_mirrored(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int mirrored = 0;
  for (int dim = 0; dim < x->ndim; dim++) mirrored += x->shape[dim] > 1 && x->strides[dim] < 0;
  if (mirrored == x->ndim) return lf_refuse(call, "a volume must have one forward axis");
  copy_elements(x, lf_tensor(call, "y"));
  return LF_OK;
}

LF_ON_LOAD(copy_with_leave_to_refuse) {
  static const lf_variant variant = {NULL, copy_unless_mirrored};
  lf_register(&(lf_target){.size = sizeof(lf_target),
                           .name = "copy_with_leave_to_refuse",
                           .signature = "x: i16[D, H, W] -> y: i16[D, H, W]",
                           .variants = &variant,
                           .variant_count = 1,
                           .may_refuse = true});
}
