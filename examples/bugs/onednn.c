/* oneDNN 2's matmul accepts a bias whose columns are two apart, and reads it as if dense.
 *
 *   cc onednn.c -ldnnl && ./a.out matmul [control]
 *
 * Exits 1 while the bug is there. With `control`, the bias is dense, and it exits 0. */
#include <oneapi/dnnl/dnnl.h>
#include <stdio.h>
#include <stdlib.h>

static dnnl_engine_t engine;

static void check(dnnl_status_t status) {
  if (status != dnnl_success) exit(2);
}

static dnnl_exec_arg_t row(int role, dnnl_memory_desc_t *descriptor, float *data, dnnl_dim_t length,
                           dnnl_dim_t step) {
  dnnl_exec_arg_t argument = {.arg = role};
  check(dnnl_memory_desc_init_by_strides(descriptor, 2, (dnnl_dims_t){1, length}, dnnl_f32,
                                         (dnnl_dims_t){length * step, step}));
  check(dnnl_memory_create(&argument.memory, descriptor, engine, data));
  return argument;
}

int main(int argc, char **argv) {
  (void)argv;
  int step = argc > 2 ? 1 : 2;
  float a[] = {1}, b[] = {1, 2}, bias[] = {10, -1, -1, -1}, y[2];
  bias[step] = 20;

  dnnl_stream_t stream;
  check(dnnl_engine_create(&engine, dnnl_cpu, 0));
  check(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
  dnnl_memory_desc_t d[4];
  dnnl_exec_arg_t arguments[] = {
      row(DNNL_ARG_SRC, &d[0], a, 1, 1), row(DNNL_ARG_WEIGHTS, &d[1], b, 2, 1),
      row(DNNL_ARG_BIAS, &d[2], bias, 2, step), row(DNNL_ARG_DST, &d[3], y, 2, 1)};
  dnnl_matmul_desc_t operation;
  dnnl_primitive_desc_t plan;
  dnnl_primitive_t matmul;
  check(dnnl_matmul_desc_init(&operation, &d[0], &d[1], &d[2], &d[3]));
  check(dnnl_primitive_desc_create(&plan, &operation, NULL, engine, NULL));
  check(dnnl_primitive_create(&matmul, plan));
  check(dnnl_primitive_execute(matmul, stream, 4, arguments));
  check(dnnl_stream_wait(stream));

  printf("got %g %g, and want 11 22\n", y[0], y[1]);
  return y[0] != 11 || y[1] != 22;
}
