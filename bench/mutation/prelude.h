/* What the files of kernels/ are written in. A generated source first defines:
 *
 *   item, result   the stored types of the inputs and of the output
 *   number         the type to compute in
 *   load, store    from an item to a number, and from a number to a result
 *   IS_INTEGER     whether `number` is int64_t
 *   W_RANK, Y_RANK 2 for [M, N]; 1 for w[N] or y[M]; 0 if there is no w */
#ifndef MUTATION_PRELUDE_H
#define MUTATION_PRELUDE_H

#include "narrow_floats.h"

#include <complex.h>
#include <layoutfuzz.h>
#include <stdlib.h>

/* A vector is a matrix with one stride of 0. */
typedef struct {
  const item *data;
  int64_t row, column;
} input;

typedef struct {
  result *data;
  int64_t row, column;
} output;

/* Both paths of every kernel take these parameters. */
#define PACKED int64_t m, int64_t n, const item *x, const item *w, result *y
#define STRIDED int64_t m, int64_t n, input x, input w, output y

/* The marks, as they read when nothing is mutated. operators.py lists what each can become. */
#define ROWS(i) for (int64_t i = 0; i < m; i++)
#define TERMS(j) for (int64_t j = 0; j < n; j++)
#define TERM(term, if_dropped) (term) /* of a scan, which writes a result even so */
#define AT(t, i, j) (t).data[(i) * (t).row + (j) * (t).column]
#define VALUE(loaded) (loaded)
#define ACCUMULATOR(so_far) (so_far)
#define POSITION(j) (j)
#define COUNT(n) ((number)(n))
#define CONSTANT(c) ((number)(c))
#define ZERO() ((number)0)
#define LOWEST() LOWEST_NUMBER

#if IS_INTEGER /* Integers wrap, so that no values are undefined behaviour. */
#define LOWEST_NUMBER INT64_MIN
static inline number add(number a, number b) { return (number)((uint64_t)a + (uint64_t)b); }
static inline number multiply(number a, number b) { return (number)((uint64_t)a * (uint64_t)b); }
static inline number to_integer(double a) { return a < 0x1p63 ? (number)a : INT64_MAX; }
#else
#define LOWEST_NUMBER ((number)-INFINITY)
static inline number add(number a, number b) { return a + b; }
static inline number multiply(number a, number b) { return a * b; }
#endif

#define exponential(a) _Generic((number)0, float : expf, default : exp)(a)
#define logarithm(a) _Generic((number)0, float : logf, default : log)(a)
#define square_root(a) _Generic((number)0, float : sqrtf, default : sqrt)(a)

/* Adds `term`, an expression in j, over a row in four lanes, as a vectorised loop would. */
#define SUM_IN_LANES(sum, term)                                                                    \
  do {                                                                                             \
    number lanes[4] = {0};                                                                         \
    for (int64_t j = 0; j < n; j++) lanes[j & 3] = add(lanes[j & 3], term);                        \
    (sum) = add(add(lanes[0], lanes[2]), add(lanes[1], lanes[3]));                                 \
  } while (0)

static inline bool is_packed(const DLTensor *tensor) {
  int64_t expected = 1;
  for (int dim = tensor->ndim - 1; dim >= 0; dim--) {
    if (tensor->shape[dim] != 1 && tensor->strides[dim] != expected) return false;
    expected *= tensor->shape[dim];
  }
  return true;
}

__attribute__((noinline)) static lf_status dispatch(lf_call *call, void (*packed)(PACKED),
                                                    void (*strided)(STRIDED)) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const DLTensor *w = W_RANK ? lf_tensor(call, "w") : x;
  const int64_t m = x->shape[0], n = x->shape[1];
  if (is_packed(x) && is_packed(w) && is_packed(y))
    packed(m, n, lf_data(x), lf_data(w), lf_data(y));
  else
    strided(m, n, (input){lf_data(x), x->strides[0], x->strides[1]},
            (input){lf_data(w), w->ndim == 2 ? w->strides[0] : 0, w->strides[w->ndim - 1]},
            (output){lf_data(y), y->strides[0], Y_RANK == 2 ? y->strides[1] : 0});
  return LF_OK;
}

#endif
