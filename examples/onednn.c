/* oneDNN 2 under test, through memory descriptors that are made from strides.
 *
 *   examples/install-libraries onednn
 *   OMP_NUM_THREADS=1 layoutfuzz fuzz examples/onednn.c -- -ldnnl */
#include <layoutfuzz.h>
#include <oneapi/dnnl/dnnl.h>

/* oneDNN takes no negative stride, and of any two dims one must step over the whole of the other.
 * NESTED says so for the dims i and j of x, whose extents are I and J. */
#define STEPS_OVER(x, i, j, J) "stride(" #x ", " #i ") >= " #J " * stride(" #x ", " #j ")"
#define NESTED(x, i, I, j, J) ", " STEPS_OVER(x, i, j, J) " or " STEPS_OVER(x, j, i, I)
#define MATRIX(x, M, N) NESTED(x, 0, M, 1, N)
#define CUBE(x, L, M, N) NESTED(x, 0, L, 1, M) NESTED(x, 0, L, 2, N) NESTED(x, 1, M, 2, N)
#define WHERE " where all is not reversed"

enum { MAX_OPERANDS = 4 };

/* One call: its operands, and the first error. */
typedef struct job {
  lf_call *call;
  dnnl_status_t status;
  int count;
  dnnl_memory_desc_t descriptors[MAX_OPERANDS];
  dnnl_exec_arg_t arguments[MAX_OPERANDS];
} job;

#define TRY(j, step) ((j)->status = (j)->status ? (j)->status : (step))

static dnnl_engine_t engine;
static dnnl_stream_t stream;

LF_ON_LOAD(onednn) {
  if (dnnl_engine_create(&engine, dnnl_cpu, 0) == dnnl_success)
    dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
}

static dnnl_data_type_t type_of(DLDataType dtype) {
  return dtype.code == kDLFloat ? dnnl_f32 : dtype.code == kDLInt ? dnnl_s8 : dnnl_u8;
}

/* Makes a tensor the argument `role`. Returns its descriptor, or NULL if it is absent. */
static const dnnl_memory_desc_t *operand(job *j, int role, const char *name) {
  const DLTensor *x = lf_tensor(j->call, name);
  if (!x) return NULL;
  dnnl_memory_desc_t *descriptor = &j->descriptors[j->count];
  dnnl_exec_arg_t *argument = &j->arguments[j->count++];
  argument->arg = role;
  TRY(j, dnnl_memory_desc_init_by_strides(descriptor, x->ndim, x->shape, type_of(x->dtype),
                                          x->strides));
  TRY(j, dnnl_memory_create(&argument->memory, descriptor, engine, lf_data(x)));
  return descriptor;
}

/* Runs a primitive on the job's operands, and releases everything. */
static lf_status execute(job *j, dnnl_primitive_desc_t plan) {
  dnnl_primitive_t primitive = NULL;
  TRY(j, dnnl_primitive_create(&primitive, plan));
  TRY(j, dnnl_primitive_execute(primitive, stream, j->count, j->arguments));
  TRY(j, dnnl_stream_wait(stream));
  dnnl_primitive_destroy(primitive);
  dnnl_primitive_desc_destroy(plan);
  for (int i = 0; i < j->count; i++) dnnl_memory_destroy(j->arguments[i].memory);
  if (!stream) return lf_broken(j->call, "oneDNN has no CPU engine");
  return j->status ? lf_refuse(j->call, "oneDNN returned status %d", j->status) : LF_OK;
}

static lf_status run(job *j, const_dnnl_op_desc_t operation) {
  dnnl_primitive_desc_t plan = NULL;
  TRY(j, dnnl_primitive_desc_create(&plan, operation, NULL, engine, NULL));
  return execute(j, plan);
}

static lf_status reorder(lf_call *call) {
  job j = {call};
  const dnnl_memory_desc_t *x = operand(&j, DNNL_ARG_FROM, "x"), *y = operand(&j, DNNL_ARG_TO, "y");
  dnnl_primitive_desc_t plan = NULL;
  TRY(&j, dnnl_reorder_primitive_desc_create(&plan, x, engine, y, engine, NULL));
  return execute(&j, plan);
}
LF_TARGET(reorder,
          "x: f32|i8[L, M, N] -> y: f32|u8[L, M, N]" WHERE CUBE(x, L, M, N) CUBE(y, L, M, N));

/* One descriptor serves both operands, and they may be the same memory. */
static lf_status relu(lf_call *call) {
  job j = {call};
  const dnnl_memory_desc_t *x = operand(&j, DNNL_ARG_SRC, "x");
  operand(&j, DNNL_ARG_DST, "y");
  dnnl_eltwise_desc_t op;
  TRY(&j, dnnl_eltwise_forward_desc_init(&op, dnnl_forward_inference, dnnl_eltwise_relu, x, 0, 0));
  return run(&j, &op);
}
LF_TARGET(relu, "x: f32[M, N] -> y: f32[M, N]" WHERE MATRIX(x, M, N) ", y is like x, y may be x");

static lf_status softmax(lf_call *call) {
  job j = {call};
  const dnnl_memory_desc_t *x = operand(&j, DNNL_ARG_SRC, "x");
  operand(&j, DNNL_ARG_DST, "y");
  dnnl_softmax_desc_t op;
  TRY(&j, dnnl_softmax_forward_desc_init(&op, dnnl_forward_inference, x, (int)lf_int(call, "dim")));
  return run(&j, &op);
}
LF_TARGET(softmax, "x: f32[L, M, N], dim: axis(x) -> y: f32[L, M, N]" WHERE
                   ", y is like x" CUBE(x, L, M, N));

static lf_status add(lf_call *call) {
  job j = {call};
  const dnnl_memory_desc_t *a = operand(&j, DNNL_ARG_SRC_0, "a");
  const dnnl_memory_desc_t *b = operand(&j, DNNL_ARG_SRC_1, "b");
  const dnnl_memory_desc_t *y = operand(&j, DNNL_ARG_DST, "y");
  dnnl_binary_desc_t op;
  TRY(&j, dnnl_binary_desc_init(&op, dnnl_binary_add, a, b, y));
  return run(&j, &op);
}
LF_TARGET(add, "a: f32[M, N], b: f32[#M, #N] -> y: f32[M, N]" WHERE MATRIX(a, M, N) MATRIX(b, M, N)
                   MATRIX(y, M, N));

static lf_status sum_rows(lf_call *call) {
  job j = {call};
  const dnnl_memory_desc_t *x = operand(&j, DNNL_ARG_SRC, "x"), *y = operand(&j, DNNL_ARG_DST, "y");
  dnnl_reduction_desc_t op;
  TRY(&j, dnnl_reduction_desc_init(&op, dnnl_reduction_sum, x, y, 0, 0));
  return run(&j, &op);
}
LF_TARGET(sum_rows,
          "x: f32[M, N] -> y: f32[M, 1]" WHERE ", N >= 2" MATRIX(x, M, N) MATRIX(y, M, 1));

/* It takes matrices as BLAS does, and a row-major output. */
static lf_status matmul(lf_call *call) {
  job j = {call};
  const dnnl_memory_desc_t *a = operand(&j, DNNL_ARG_SRC, "a");
  const dnnl_memory_desc_t *b = operand(&j, DNNL_ARG_WEIGHTS, "b");
  const dnnl_memory_desc_t *bias = operand(&j, DNNL_ARG_BIAS, "bias");
  const dnnl_memory_desc_t *y = operand(&j, DNNL_ARG_DST, "y");
  dnnl_matmul_desc_t op;
  TRY(&j, dnnl_matmul_desc_init(&op, a, b, bias, y));
  return run(&j, &op);
}
LF_TARGET(matmul, "a: f32[M, K], b: f32[K, N], bias?: f32[1, N] -> y: f32[M, N]" WHERE
                  ", a is blas, b is blas, y is blas, y is inner_contiguous" MATRIX(bias, 1, N));
