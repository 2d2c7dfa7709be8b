/* ggml's CPU back end under test.
 *
 *   examples/install-libraries ggml
 *   layoutfuzz fuzz examples/ggml.c -- -I$PWD/build/ggml/include -L$PWD/build/ggml/lib \
 *     -Wl,-rpath,$PWD/build/ggml/lib -lggml-cpu -lggml-base
 *
 * ggml.h says that every operator must take the strides into account. So a signature rules out a
 * layout only if a release build asserts against it. An assertion that no clause foresees, such as
 * that of `scale` on the stride of a dim of size 1, counts as a skipped case. */
#include "ggml_operator.h"

/* Strides are unsigned. */
#define VIEWS " where all is not reversed"
/* Most operators allocate their result. */
#define WHERE VIEWS ", y is contiguous, y is aligned(32)"
/* A tensor has at most four dims. */
#define BATCHED WHERE ", *B in 0..3"

#define ELEMENTWISE "x: f32|f16[*B, N] -> y: f32|f16[*B, N]" BATCHED
#define ROWWISE "x: f32[*B, N] -> y: f32[*B, N]" BATCHED
#define ROW_REDUCTION "x: f32[*B, N] -> y: f32[*B, 1]" BATCHED
#define BINARY "x: f32|f16[*B, N], b: f32|f16[*#B, #N] -> y: f32|f16[*B, N]" BATCHED
#define ROWS ", x is inner_contiguous"

OPERATOR(neg, ggml_neg(ctx, T(x)), ELEMENTWISE ROWS);
OPERATOR(sqr, ggml_sqr(ctx, T(x)), ELEMENTWISE ROWS);
OPERATOR(gelu, ggml_gelu(ctx, T(x)), ELEMENTWISE ROWS);
OPERATOR(silu, ggml_silu(ctx, T(x)), ELEMENTWISE ROWS);
OPERATOR(leaky_relu, ggml_leaky_relu(ctx, T(x), 0.25f, false), ELEMENTWISE);
OPERATOR(scale, ggml_scale(ctx, T(x), 2), ROWWISE ROWS ", x is contiguous");
OPERATOR(add, ggml_add(ctx, T(x), T(b)), BINARY ROWS);
OPERATOR(mul, ggml_mul(ctx, T(x), T(b)), BINARY ROWS);
OPERATOR(swiglu, ggml_swiglu(ctx, T(x)), "x: f32[*B, 2*N] -> y: f32[*B, N]" BATCHED ROWS);

OPERATOR(sum, ggml_sum(ctx, T(x)), "x: f32[*B, N] -> y: f32[]" BATCHED);
OPERATOR(sum_rows, ggml_sum_rows(ctx, T(x)), ROW_REDUCTION ROWS);
OPERATOR(mean, ggml_mean(ctx, T(x)), ROW_REDUCTION);
OPERATOR(cumsum, ggml_cumsum(ctx, T(x)), ROWWISE ROWS);
OPERATOR(argmax, ggml_argmax(ctx, T(x)), "x: f32[M, N] -> y: i32[M]" WHERE);
OPERATOR(argsort, ggml_argsort(ctx, T(x), GGML_SORT_ORDER_ASC),
         "x: f32[*B, N] -> y: i32[*B, N]" BATCHED);
OPERATOR(top_k, ggml_top_k(ctx, T(x), INT(K)), "x: f32[*B, N] -> y: i32[*B, K]" BATCHED ", K <= N");

OPERATOR(norm, ggml_norm(ctx, T(x), 1e-5f), ROWWISE ROWS);
OPERATOR(rms_norm, ggml_rms_norm(ctx, T(x), 1e-5f), ROWWISE ROWS);
OPERATOR(l2_norm, ggml_l2_norm(ctx, T(x), 1e-5f), ROWWISE ROWS);
OPERATOR(group_norm, ggml_group_norm(ctx, T(x), INT(G), 1e-5f),
         "x: f32[B, G*C, H, W] -> y: f32[B, G*C, H, W]" WHERE ROWS ", G in 1..4, C in 1..4");
OPERATOR(soft_max, ggml_soft_max_ext(ctx, T(x), T(mask), 0.5f, 0),
         "x: f32[B, H, M, N], mask?: f32|f16[#B, #H, M, N] -> y: f32[B, H, M, N]" WHERE
         ", all is contiguous");

OPERATOR(cont, ggml_cont(ctx, T(x)), ELEMENTWISE);
OPERATOR(cpy, ggml_cpy(ctx, T(x), T(y)),
         "x: f32|f16[*B, N] -> y: f32|f16|bf16[*B, N]" VIEWS ", *B in 0..3");
OPERATOR(concat, ggml_concat(ctx, T(x), T(b), 1),
         "x: f32|f16[B, L, N], b: f32|f16[B, M, N] -> y: f32|f16[B, L+M, N]" WHERE);
OPERATOR(repeat, ggml_repeat(ctx, T(x), T(y)),
         "x: f32[B, M, N], r: 1..3, s: 1..3 -> y: f32[B, r*M, s*N]" WHERE ROWS);
OPERATOR(pad, ggml_pad(ctx, T(x), INT(p), INT(q), 0, 0),
         "x: f32[B, M, N], p: 0..3, q: 0..3 -> y: f32[B, M+q, N+p]" WHERE);
OPERATOR(roll, ggml_roll(ctx, T(x), INT(shift), 0, 0, 0),
         "x: f32[*B, N], shift: 0..8 -> y: f32[*B, N]" BATCHED ROWS ", shift < N");
OPERATOR(get_rows, ggml_get_rows(ctx, T(x), T(rows)),
         "x: f32|f16[B, M, N], rows: i32[B, R] -> y: f32[B, R, N]" WHERE ", rows in 0..M-1");
OPERATOR(set_rows, ggml_set_rows(ctx, T(y), T(x), T(rows)),
         "inout y: f32|f16[B, M, N], x: f32[B, R, N], rows: i64[R]" VIEWS ROWS
         ", y is inner_contiguous, R <= M, rows in 0..M-1, rows is distinct");

OPERATOR(mul_mat, ggml_mul_mat(ctx, T(w), T(x)),
         "w: f32|f16[#B, N, K], x: f32[B, M, K] -> y: f32[B, M, N]" WHERE ROWS
         ", w is inner_contiguous, stride(w, 1) >= 1");
OPERATOR(out_prod, ggml_out_prod(ctx, T(x), T(b)),
         "x: f32[B, K, N], b: f32[B, K, M] -> y: f32[B, M, N]" WHERE ROWS ", stride(x, 1) >= 1");
OPERATOR(rope,
         ggml_rope_ext(ctx, T(x), T(positions), T(factors), 2 * INT(D), INT(mode), 0, 10000, 1, 0,
                       1, 0, 0),
         "x: f32|f16[S, H, 2*D], positions: i32[S], factors?: f32[D], mode: {0, 2} "
         "-> y: f32|f16[S, H, 2*D]" WHERE ROWS ", positions in 0..100, factors in 1..4");
OPERATOR(flash_attn, ggml_flash_attn_ext(ctx, T(q), T(k), T(v), T(mask), 0.125f, 0, 0),
         "q: f32[H, M, D], k: f16[#H, N, D], v: f16[#H, N, D], mask?: f16[M, N] "
         "-> y: f32[M, H, D]" WHERE ", all is inner_contiguous, mask is contiguous");

OPERATOR(pool_2d,
         ggml_pool_2d(ctx, T(x), (enum ggml_op_pool)INT(average), INT(k), INT(k), INT(s), INT(s), 0,
                      0),
         "x: f32[B, C, H, W], average: bool, k: 1..3, s: 1..2 "
         "-> y: f32[B, C, (H-k)/s+1, (W-k)/s+1]" WHERE);
OPERATOR(im2col, ggml_im2col(ctx, T(w), T(x), 1, 1, 0, 0, 1, 1, true, GGML_TYPE_F32),
         "w: f32[1, C, K, K], x: f32[B, C, H, W] -> y: f32[B, H-K+1, W-K+1, C*K*K]" WHERE ROWS
         ", K in 1..3");
OPERATOR(upscale, ggml_upscale(ctx, T(x), INT(s), (enum ggml_scale_mode)INT(mode)),
         "x: f32[B, H, W], s: 2..3, mode: 0..2 -> y: f32[B, s*H, s*W]" WHERE);

/* A block has 32 weights. It takes 18 bytes in Q4_0, and 34 in Q8_0. ggml's views keep the blocks
 * of a row adjacent. */
QUANTISED(mul_mat_q4_0, ggml_mul_mat(ctx, T(w), T(x)),
          "w: bytes(18)[#B, N, K], x: f32[B, M, 32*K] -> y: f32[B, M, N]" WHERE ROWS
          ", w is inner_contiguous, stride(w, 1) >= 1");
QUANTISED(get_rows_q8_0, ggml_get_rows(ctx, T(w), T(rows)),
          "w: bytes(34)[B, M, K], rows: i32[B, R] -> y: f32[B, R, 32*K]" WHERE
          ", w is inner_contiguous, rows in 0..M-1");
QUANTISED(dequantise_q4_0, ggml_cpy(ctx, T(w), T(y)),
          "w: bytes(18)[B, M, K] -> y: f32[B, M, 32*K]" VIEWS ", all is inner_contiguous");
OPERATOR(quantise_q8_0, ggml_cpy(ctx, T(x), T(y)),
         "x: f32[B, M, 32*K] -> y: bytes(34)[B, M, K]" VIEWS
         ", all is inner_contiguous, y is contiguous");
