/* Operators of ggml's CPU back end that give another result on a view than on a copy of it.
 *
 *   cc ggml.c -lggml-cpu -lggml-base && ./a.out NAME [control]
 *
 * Exits 1 while the bug is there. With `control`, both calls get copies, and it exits 0. */
#include <ggml-cpu.h>
#include <ggml.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef struct ggml_tensor tensor;

#define GIB ((size_t)1 << 30)
#define FAR_PITCH (GIB / 8)
enum { ROOM = 64 };

static struct ggml_context *ctx;
static tensor *floats, *integers; /* what the views look into */
static bool on_copies;

static tensor *operand(tensor *view) { return on_copies ? ggml_cont(ctx, view) : view; }

static tensor *matrix(int columns, int rows, size_t pitch) {
  return ggml_view_2d(ctx, floats, columns, rows, pitch, 0);
}

static tensor *transposed(void) { return operand(ggml_transpose(ctx, matrix(3, 3, 12))); }

/* ne = [3, 1, 2] and nb = [4, 24, 12], which ggml_is_contiguous() accepts. */
static tensor *odd_unit_stride(void) {
  return operand(ggml_permute(ctx, matrix(3, 2, 12), 0, 2, 1, 3));
}

static tensor *every_other(tensor *storage) {
  return operand(ggml_transpose(ctx, ggml_view_2d(ctx, storage, 1, 2, 8, 0)));
}

static tensor *images(int side, size_t row_pitch, size_t image_pitch) {
  return operand(
      ggml_view_4d(ctx, floats, side, side, 1, 2, row_pitch, side * row_pitch, image_pitch, 0));
}

static tensor *rope(tensor *positions, tensor *factors) {
  tensor *x = ggml_view_3d(ctx, floats, 4, 1, 2, 16, 16, 0);
  return ggml_rope_ext(ctx, x, positions, factors, 4, 0, 0, 10000, 1, 0, 1, 0, 0);
}

static tensor *im2col(tensor *x) {
  return ggml_im2col(ctx, matrix(1, 1, 4), x, 1, 1, 0, 0, 1, 1, true, GGML_TYPE_F32);
}

static tensor *build(const char *name) {
  tensor *indices = ggml_view_1d(ctx, integers, 2, 0);
  if (!strcmp(name, "argsort")) return ggml_argsort(ctx, odd_unit_stride(), GGML_SORT_ORDER_ASC);
  if (!strcmp(name, "top_k")) return ggml_top_k(ctx, odd_unit_stride(), 1);
  if (!strcmp(name, "leaky_relu")) return ggml_leaky_relu(ctx, odd_unit_stride(), 0.5f, false);
  if (!strcmp(name, "sum")) return ggml_sum(ctx, transposed());
  if (!strcmp(name, "mean")) return ggml_mean(ctx, transposed());
  if (!strcmp(name, "argmax")) return ggml_argmax(ctx, transposed());
  if (!strcmp(name, "get_rows")) return ggml_get_rows(ctx, transposed(), indices);
  if (!strcmp(name, "rope_positions")) return rope(every_other(integers), NULL);
  if (!strcmp(name, "rope_factors")) return rope(indices, every_other(floats));
  if (!strcmp(name, "pool_2d"))
    return ggml_pool_2d(ctx, images(2, 8, 32), GGML_OP_POOL_MAX, 2, 2, 2, 2, 0, 0);
  if (!strcmp(name, "im2col")) return im2col(images(2, 12, 24));
  if (!strcmp(name, "im2col_far")) return im2col(images(1, 4, 2 * GIB));
  if (!strcmp(name, "out_prod_far"))
    return ggml_out_prod(ctx, operand(matrix(1, 32, FAR_PITCH)), matrix(1, 32, 4));
  return NULL;
}

/* `out` has room to spare, so that a write past the result shows. */
static void compute(const char *label, tensor *result, void *out) {
  result->data = out;
  struct ggml_cgraph *graph = ggml_new_graph(ctx);
  ggml_build_forward_expand(graph, result);
  ggml_graph_compute_with_ctx(ctx, graph, 1);
  printf("%s:", label);
  for (int i = 0; i < ggml_nelements(result); i++) printf(" %g", ggml_get_f32_1d(result, i));
  printf(", and after the result: %g\n", ((float *)out)[ggml_nelements(result)]);
}

/* Address space only, with room below for an offset that wraps at 32 bits. */
static bool make_storage(void) {
  char *space = mmap(NULL, 8 * GIB, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (space == MAP_FAILED) return false;
  ggml_set_no_alloc(ctx, true);
  floats = ggml_new_tensor_1d(ctx, GGML_TYPE_F32, GIB);
  ggml_set_no_alloc(ctx, false);
  float *values = floats->data = space + 4 * GIB;
  for (int i = 0; i < ROOM; i++) values[i] = (float)(i * i * 5 % 13 + 1);
  for (size_t i = 1; i < 32; i++) values[i * FAR_PITCH / sizeof(float)] = 1;
  integers = ggml_new_tensor_1d(ctx, GGML_TYPE_I32, ROOM);
  for (int i = 0; i < ROOM; i++) ggml_set_i32_1d(integers, i, i);
  return true;
}

int main(int argc, char **argv) {
  static _Alignas(64) char want[ROOM * sizeof(float)], got[ROOM * sizeof(float)];
  ctx = ggml_init((struct ggml_init_params){.mem_size = 1 << 20});
  on_copies = true;
  if (argc < 2 || !make_storage() || !build(argv[1])) return 2;
  compute("on a copy", build(argv[1]), want);
  on_copies = argc > 2;
  compute("on the view", build(argv[1]), got);
  return memcmp(want, got, sizeof want) != 0;
}
