/* ggml's CUDA operators under test, on the emulator. `bench/cuda/run fuzz-ggml` builds and runs it.
 *
 * A signature rules out a layout only if the back end's supports_op() does. A failed assertion
 * counts as a skipped case. */
#include <argmax.cuh>
#include <binbcast.cuh>
#include <concat.cuh>
#include <cpy.cuh>
#include <graph.cuh>
#include <layoutfuzz.h>
#include <norm.cuh>
#include <pad.cuh>
#include <roll.cuh>
#include <scale.cuh>
#include <softmax.cuh>
#include <sumrows.cuh>
#include <unary.cuh>

/* What the operators need of ggml-cuda.cu, which does not compile: it uses the driver's interface.
 */

struct plain_pool : ggml_cuda_pool {
  void *alloc(size_t size, size_t *actual_size) override {
    void *memory = nullptr;
    CUDA_CHECK(cudaMalloc(&memory, *actual_size = size));
    return memory;
  }
  void free(void *memory, size_t) override { CUDA_CHECK(cudaFree(memory)); }
};

std::unique_ptr<ggml_cuda_pool>
ggml_backend_cuda_context::new_pool_for_device(ggml_backend_cuda_context &, int, int) {
  return std::make_unique<plain_pool>();
}

ggml_backend_cuda_context::ggml_backend_cuda_context(int device) : device(device) {}
ggml_backend_cuda_context::~ggml_backend_cuda_context() = default;
void ggml_cuda_set_device(int) {}
int ggml_cuda_get_device() { return 0; }
bool ggml_cuda_kernel_can_use_pdl(const void *) { return false; }
bool ggml_cuda_pool_debug_enabled() { return false; }

void ggml_cuda_error(const char *stmt, const char *, const char *, int, const char *msg) {
  GGML_ABORT("%s: %s", stmt, msg);
}

const ggml_cuda_device_info &ggml_cuda_info() {
  static const ggml_cuda_device_info one_gpu{
      1, 1, {{800, 2, 48 << 10, 48 << 10, false, false, 0, 0, 32}}};
  return one_gpu;
}

/* The targets. ggml counts dims from the innermost, so its `ne` is the shape reversed. */

static ggml_context *ctx; /* holds descriptions only: the data is layoutfuzz's */

LF_ON_LOAD(ggml) {
  setenv("GGML_NO_BACKTRACE", "1", 1); /* or each failed assertion starts a debugger */
  ctx = ggml_init({1 << 16, nullptr, true});
}

static ggml_tensor *tensor(lf_call *call, const char *name) {
  const DLTensor *x = lf_tensor(call, name);
  int64_t ne[GGML_MAX_DIMS] = {1, 1, 1, 1};
  for (int d = 0; d < x->ndim; d++) ne[d] = x->shape[x->ndim - 1 - d];
  const ggml_type type = x->dtype.bits == 32 ? GGML_TYPE_F32 : GGML_TYPE_F16;
  ggml_tensor *t = ggml_new_tensor(ctx, type, GGML_MAX_DIMS, ne);
  for (int d = 0; d < x->ndim; d++) t->nb[d] = lf_byte_strides(call, name)[x->ndim - 1 - d];
  t->data = lf_data(x);
  return t;
}

static lf_status compute(lf_call *call, void (*op)(ggml_backend_cuda_context &, ggml_tensor *),
                         ggml_tensor *result) {
  static ggml_backend_cuda_context back_end(0);
  result->data = lf_data(lf_tensor(call, "y"));
  op(back_end, result);
  CUDA_CHECK(cudaGetLastError());
  return LF_OK;
}

static void copy(ggml_backend_cuda_context &back_end, ggml_tensor *result) {
  ggml_cuda_cpy(back_end, result->src[0], result->src[1]);
}

#define T(name) tensor(call, #name)
#define INT(name) int(lf_int(call, #name))
#define OPERATOR(name, op, expression, signature)                                                  \
  static lf_status name(lf_call *call) {                                                           \
    ggml_reset(ctx);                                                                               \
    return compute(call, op, expression);                                                          \
  }                                                                                                \
  LF_TARGET(name, signature)

/* Strides are unsigned, and the back end computes nothing for an empty tensor. */
#define VIEWS " where all is not reversed, all is not empty"
/* Most operators allocate their result. */
#define WHERE VIEWS ", y is contiguous, y is aligned(128)"
#define SAME_SHAPE "x: f32[B, M, N] -> y: f32[B, M, N]" WHERE
#define ROWS ", x is inner_contiguous"

OPERATOR(gelu, ggml_cuda_op_gelu, ggml_gelu(ctx, T(x)), SAME_SHAPE);
OPERATOR(scale, ggml_cuda_op_scale, ggml_scale(ctx, T(x), 2), SAME_SHAPE ROWS);
OPERATOR(rms_norm, ggml_cuda_op_rms_norm, ggml_rms_norm(ctx, T(x), 1e-5f), SAME_SHAPE ROWS);
OPERATOR(soft_max, ggml_cuda_op_soft_max, ggml_soft_max(ctx, T(x)), SAME_SHAPE);
OPERATOR(add, ggml_cuda_op_add, ggml_add(ctx, T(x), T(b)),
         "x: f32[B, M, N], b: f32[#B, #M, #N] -> y: f32[B, M, N]" WHERE);
OPERATOR(sum_rows, ggml_cuda_op_sum_rows, ggml_sum_rows(ctx, T(x)),
         "x: f32[B, M, N] -> y: f32[B, M, 1]" WHERE ROWS);
OPERATOR(argmax, ggml_cuda_argmax, ggml_argmax(ctx, T(x)), "x: f32[M, N] -> y: i32[M]" WHERE);
OPERATOR(cpy, copy, ggml_cpy(ctx, T(x), T(y)), "x: f32|f16[B, M, N] -> y: f32|f16[B, M, N]" VIEWS);
OPERATOR(concat, ggml_cuda_op_concat, ggml_concat(ctx, T(x), T(b), 1),
         "x: f32[B, L, N], b: f32[B, M, N] -> y: f32[B, L+M, N]" WHERE);
OPERATOR(pad, ggml_cuda_op_pad, ggml_pad(ctx, T(x), INT(p), INT(q), 0, 0),
         "x: f32[B, M, N], p: 0..3, q: 0..3 -> y: f32[B, M+q, N+p]" WHERE);
OPERATOR(roll, ggml_cuda_op_roll, ggml_roll(ctx, T(x), INT(shift), 0, 0, 0),
         "x: f32[B, M, N], shift: 0..8 -> y: f32[B, M, N]" WHERE ", shift < N");
