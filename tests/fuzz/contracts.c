#include "tests/fuzz/contracts.h"

#include "oracle/model/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CONTRACT(name)                                                                             \
  static bool name(__attribute__((unused)) const signature *sig, const test_case *c)
#define OF(index) (&c->tensors[index].layout)
#define X OF(0)
#define Y OF(1)
#define NUMBER(name) (c->bound.values[signature_symbol(sig, name)].integer)
#define REAL(name) (c->bound.values[signature_symbol(sig, name)].real)

/* In elements, or -999999 if it is no whole number of them. */
static int64_t stride(const layout *l, int dim) {
  const int64_t bytes = l->strides[dim < 0 ? l->rank + dim : dim];
  return bytes % l->item ? -999999 : bytes / l->item;
}

static int64_t extent(const layout *l, int dim) { return l->shape[dim < 0 ? l->rank + dim : dim]; }

static bool dense_in(const layout *l, const int *innermost_first) {
  int64_t next = 1;
  for (int i = 0; i < l->rank; i++) {
    const int d = innermost_first[i];
    if (l->shape[d] > 1 && stride(l, d) != next) return false;
    next *= max64(l->shape[d], 1);
  }
  return true;
}

static bool by_columns(const layout *l) { return dense_in(l, (int[]){0, 1, 2, 3, 4, 5, 6, 7}); }

static bool is_blas(const layout *l) {
  return l->rank >= 2 &&
         ((stride(l, -1) == 1 && l->strides[l->rank - 2] >= max64(extent(l, -1), 1) * l->item) ||
          (stride(l, -2) == 1 && l->strides[l->rank - 1] >= max64(extent(l, -2), 1) * l->item));
}

static bool same_strides(const layout *a, const layout *b) {
  for (int d = 0; d < a->rank; d++)
    if (stride(a, d) != stride(b, d)) return false;
  return a->rank == b->rank;
}

static bool apart_or_in_place(const test_case *c, int output) {
  const int input = c->tensors[output].alias;
  return input != 0 || (OF(output)->offset == X->offset && same_strides(OF(output), X));
}

CONTRACT(listed) {
  const int64_t n = extent(X, 1), k = NUMBER("k");
  return (n == 32 || n == 80 || n == 128) && (k == 1 || k == 3 || k == 5) &&
         (NUMBER("flag") | 1) == 1;
}
CONTRACT(compared) {
  return extent(X, 0) % 3 == 0 && extent(Y, 0) < extent(X, 1) && extent(Y, 0) != 2;
}
CONTRACT(divided) { return extent(X, 0) % extent(Y, 0) == 0 && extent(X, 1) == 64 * extent(Y, 1); }
CONTRACT(extremes) {
  return extent(Y, 0) == min64(extent(X, 0), extent(X, 1)) &&
         extent(Y, 1) == max64(extent(X, 0) % 4, 1);
}
CONTRACT(reals) { return REAL("low") < REAL("high") && (REAL("s") == 0.5 || REAL("s") == -2); }
CONTRACT(any_axis) { return NUMBER("dim") >= 0 && NUMBER("dim") < X->rank; }
CONTRACT(reduced_axis) {
  const int64_t axis = NUMBER("axis") < 0 ? NUMBER("axis") + X->rank : NUMBER("axis");
  return axis >= 0 && axis < X->rank && Y->rank == X->rank - 1 && X->shape[axis] == NUMBER("N") &&
         !memcmp(X->shape, Y->shape, (size_t)axis * sizeof(int64_t));
}
CONTRACT(broadcast) {
  if (OF(2)->rank != max64(X->rank, Y->rank)) return false;
  for (int d = -OF(2)->rank; d < 0; d++) {
    const int64_t a = -d > X->rank ? 1 : extent(X, d), b = -d > Y->rank ? 1 : extent(Y, d);
    if ((a != b && a != 1 && b != 1) || extent(OF(2), d) != (a == 1 ? b : a)) return false;
  }
  return true;
}
CONTRACT(optional) {
  return is_absent(&c->bound, 1) ||
         (Y->rank == 1 && extent(Y, 0) == extent(X, 1) && stride(Y, 0) == 1);
}
CONTRACT(leading_dim) { return stride(X, 0) == 1 && stride(X, 1) >= extent(X, 0); }
CONTRACT(pitch) { return X->rank >= 2 && stride(X, -2) % 8 == 0 && stride(X, -1) == 1; }
CONTRACT(fixed_pitch) {
  return stride(Y, 0) == 64 && stride(Y, 1) == 1 && (extent(Y, 0) < 2 || extent(Y, 1) <= 64);
}
CONTRACT(dense_pitch) { return stride(X, 0) % 16 == 0 && dense_in(X, (int[]){1, 0}); }
CONTRACT(equal_pitches) {
  return stride(X, 0) == stride(Y, 0) && stride(X, 1) == 1 && stride(Y, 1) == 1;
}
CONTRACT(nested_strides) { return stride(X, 0) >= stride(X, 1) * extent(X, 1) && stride(X, 1) > 0; }
CONTRACT(either) {
  const int64_t rows = abs64(stride(X, 0)), columns = abs64(stride(X, 1));
  return (rows >= extent(X, 1) * columns || columns >= extent(X, 0) * rows) &&
         (stride(Y, 0) % 8 == 0 || extent(Y, 0) == 1);
}
CONTRACT(backwards) { return stride(X, 0) < 0 && stride(Y, 0) != 0; }
CONTRACT(expanded) { return stride(X, 0) == 0; }
CONTRACT(columns) { return by_columns(X) && by_columns(Y); }
CONTRACT(channels) { return dense_in(X, (int[]){1, 3, 2, 0}); }
CONTRACT(blas) { return is_blas(X) && is_blas(Y) && is_blas(OF(2)); }
CONTRACT(aligned) { return X->offset % 32 == 0 && Y->offset % 256 == 0; }
CONTRACT(alike) { return same_strides(X, Y); }
CONTRACT(in_place) { return apart_or_in_place(c, 1); }
CONTRACT(everything) {
  return is_blas(X) && is_blas(OF(2)) && same_strides(X, Y) && OF(2)->offset % 16 == 0 &&
         X->offset % 64 == 0 && apart_or_in_place(c, 2) && extent(X, -1) % 4 == 0;
}
CONTRACT(byte_pitch) {
  const bool splits_elements =
      extent(X, 0) > 1 && X->strides[0] % 2 && abs64(X->strides[0]) < 2 * extent(X, 1);
  return X->strides[1] == X->item && X->offset % X->item == 0 && !splits_elements;
}
CONTRACT(wide_byte_pitch) { return X->strides[0] >= 2 * extent(X, 1) && stride(X, 1) == 1; }
CONTRACT(blocks) {
  return X->item == 18 && X->offset % 18 == 0 && X->strides[0] % 18 == 0 && stride(X, 1) == 1;
}

/* Whether each number is below the next, or also equal to it, or differs from all others. */
static bool rows_are(const signature *sig, const test_case *c, int index, bool sorted,
                     bool distinct) {
  const case_tensor *t = &c->tensors[index];
  const int64_t length = extent(&t->layout, -1);
  void *values = must(malloc((size_t)tensor_bytes(t) + 1));
  values_from_seed(sig, c, index, values);
  bool holds = !distinct || length < 2 || stride(&t->layout, -1) != 0;
  for (int64_t i = 0; i < min64(tensor_numbers(t), 600); i++)
    for (int64_t k = i - i % length; k < i; k++) {
      const double before = load_real(t->type, values, k), now = load_real(t->type, values, i);
      const bool equal = dtype_is_exact(t->type)
                             ? load_exact(t->type, values, k) == load_exact(t->type, values, i)
                             : before == now;
      holds &=
          !(sorted && (before > now || (isnan(before) && !isnan(now)))) && !(distinct && equal);
    }
  free(values);
  return holds && !(t->traits & TRAIT_OVERLAPPING);
}

CONTRACT(ordered) { return rows_are(sig, c, 0, true, false) && rows_are(sig, c, 1, true, true); }
CONTRACT(indices) { return rows_are(sig, c, 0, false, true) && extent(X, -1) <= extent(Y, 0); }

#define COPY "x: f32[M, N] -> y: f32[M, N] where "
enum { USUAL = TRAIT_PERMUTED | TRAIT_GAPPED | TRAIT_OFFSET | TRAIT_REVERSED | TRAIT_BROADCAST };
enum { MOVED = TRAIT_GAPPED | TRAIT_OFFSET };

const contract_example CONTRACTS[] = {
    {"x: f32[M, N], k: {1, 3, 5}, flag: bool -> y: f32[M, N] where N in {32, 80, 128}", listed,
     USUAL},
    {"x: f32[M, N] -> y: f32[K] where M % 3 == 0, K < N, K != 2", compared, USUAL},
    {"x: f32[H, N] -> y: f32[G, B] where H % G == 0, 64 * B == N", divided, USUAL},
    {"x: f32[M, N] -> y: f32[min(M, N), max(M % 4, 1)]", extremes, USUAL},
    {"x: f32[N], low: -1.0..1.0, high: -1.0..1.0, s: {0.5, -2} -> y: f32[N] where low < high",
     reals, MOVED},
    {"x: f32[*S], dim: axis(x) -> y: f32[*S]", any_axis, USUAL},
    {"x: f32[*A, N, *B], axis: axis(x, N) -> y: f32[*A, *B]", reduced_axis, USUAL},
    {"x: f32[*A, N, *B], axis: {rank(A), -1 - rank(B)} -> y: f32[*A, *B]", reduced_axis, USUAL},
    {"x: f32[*#S], z: f32[*#S] -> y: f32[*S] where S in 0..", broadcast, USUAL},
    {"x: f32[#M, #N], z: f32[#M, N] -> y: f32[M, N]", broadcast, USUAL},
    {"x: f32[M, N], bias?: f32[N] -> y: f32[M, N], mean?: f32[K] where stride(bias, 0) == 1",
     optional, USUAL},
    {COPY "stride(x, 0) == 1, stride(x, 1) >= M", leading_dim, MOVED | TRAIT_UNIT},
    {"x: f32[*B, N] -> y: f32[*B, N] where stride(x, -2) % 8 == 0, x is inner_contiguous, N in 0..",
     pitch, USUAL},
    {COPY "stride(y, 0) == 64, stride(y, 1) == 1", fixed_pitch, USUAL},
    {COPY "x is contiguous, stride(x, 0) % 16 == 0", dense_pitch, TRAIT_OFFSET | TRAIT_UNIT},
    {"x: u8[M, N] -> y: u8[M, 2 * N] where all is inner_contiguous, stride(x, 0) == stride(y, 0)",
     equal_pitches, MOVED | TRAIT_REVERSED},
    {COPY "stride(x, 0) >= stride(x, 1) * N, stride(x, 1) > 0", nested_strides, MOVED},
    {"x: f32[N] -> y: f32[N] where stride(x, 0) < 0, stride(y, 0) != 0", backwards, MOVED},
    {(COPY
      "abs(stride(x, 0)) >= N * abs(stride(x, 1)) or abs(stride(x, 1)) >= M * abs(stride(x, 0)), "
      "stride(y, 0) % 8 == 0 or M == 1"),
     either, USUAL},
    {COPY "stride(x, 0) == 0", expanded, MOVED | TRAIT_REVERSED},
    {"x: f32[*S] -> y: f32[*S] where all is column_major, S in 0..", columns,
     TRAIT_OFFSET | TRAIT_UNIT},
    {"x: f16[N, C, H, W] -> y: f32[N, C] where x is channels_last", channels,
     TRAIT_OFFSET | TRAIT_UNIT},
    {"x: float[*B, M, K], z: float[K, N] -> y: float[*B, M, N] where all is blas, K in 0..", blas,
     USUAL | TRAIT_UNIT},
    {COPY "x is aligned(32), y is aligned(256)", aligned, USUAL},
    {"x: f32[*S] -> y: f64[*S] where y is like x", alike, MOVED | TRAIT_PERMUTED | TRAIT_REVERSED},
    {"x: f32[M, N] -> y: f32[M, K] where y is like x", alike,
     MOVED | TRAIT_PERMUTED | TRAIT_REVERSED},
    {COPY "y may be x", in_place, USUAL},
    {("x: f32[*B, M, N], z: f32[*B, M, N] -> y: f32[*B, M, N] where all is blas, z is like x, y "
      "may be x, "
      "x is aligned(64), y is aligned(16), N % 4 == 0"),
     everything, USUAL},
    {"x: u16[M, N] -> y: u16[M, N] where x is inner_contiguous, x may be field", byte_pitch,
     TRAIT_FIELD | MOVED},
    {"x: u16[M, N] -> y: u16[M, N] where stride(x, 1) == 1, stride(x, 0) >= N, x may be field",
     wide_byte_pitch, TRAIT_FIELD | MOVED},
    {"x: bytes(18)[M, N] -> y: f8e4m3[M, 32 * N] where x is inner_contiguous", blocks,
     MOVED | TRAIT_REVERSED},
    {("x: f32|f8e4m3|i8|u64[M, N], z: f16|f8e5m2|i32[K] -> y: f32[M] where x is sorted, z is "
      "sorted, "
      "z is distinct, all may be nonfinite"),
     ordered, USUAL},
    {"x: i64[M, K], z: f32[N] -> y: f32[M, K] where x in 0..N-1, x is distinct", indices, USUAL},
};
const int CONTRACT_COUNT = COUNT_OF(CONTRACTS);

const char *const DECLARATIONS[3] = {
    "x: f32[M, N], z: f32[M, N] -> y: f32[M, N]",
    "x: f32|f64[*B, M, N], z?: i16[*#B, #M, N] -> y: f32|f64[*B, M, N]",
    "x: bytes(6)|u8[M, N], z: c64[N, K] -> y: bytes(6)|u8[M, K]"};

#define Z OF(1)
#define OUT OF(2)
#define NO_Z is_absent(&c->bound, 1)

CONTRACT(anything) { return c != NULL; }
CONTRACT(x_is_blas) { return is_blas(X); }
CONTRACT(y_is_blas) { return is_blas(OUT); }
CONTRACT(x_by_columns) { return by_columns(X); }
CONTRACT(y_by_columns) { return by_columns(OUT); }
CONTRACT(x_unit_rows) { return stride(X, -1) == 1; }
CONTRACT(y_unit_rows) { return stride(OUT, -1) == 1; }
CONTRACT(x_unit_columns) { return stride(X, -2) == 1; }
CONTRACT(x_pitch_of_8) { return stride(X, -2) % 8 == 0; }
CONTRACT(y_odd_pitch) { return abs64(stride(OUT, -2) % 2) == 1; }
CONTRACT(y_short_pitch) { return stride(OUT, -2) <= 40; }
CONTRACT(z_forwards) { return NO_Z || Z->strides[Z->rank - 1] > 0; }
CONTRACT(z_has_pitch_of_x) { return NO_Z || stride(Z, -2) == stride(X, -2); }
CONTRACT(y_like_x) { return same_strides(X, OUT); }
CONTRACT(z_like_x) { return NO_Z || same_strides(X, Z); }
CONTRACT(x_aligned) { return X->offset % 16 == 0; }
CONTRACT(y_aligned) { return OUT->offset % 128 == 0; }
CONTRACT(y_in_place) { return apart_or_in_place(c, 2); }
CONTRACT(even_rows) { return extent(X, -1) % 2 == 0; }
CONTRACT(wide) { return extent(X, -2) <= extent(X, -1); }
CONTRACT(x_starts_storage) { return layout_start(X) < X->item; }

const contract_example CLAUSES[] = {
    {"x is blas", x_is_blas, 0},
    {"y is blas", y_is_blas, 0},
    {"x is column_major", x_by_columns, 0},
    {"y is column_major", y_by_columns, 0},
    {"x is inner_contiguous", x_unit_rows, 0},
    {"y is inner_contiguous", y_unit_rows, 0},
    {"stride(x, -2) == 1", x_unit_columns, 0},
    {"stride(x, -2) % 8 == 0", x_pitch_of_8, 0},
    {"stride(y, -2) % 2 == 1", y_odd_pitch, 0},
    {"stride(y, -2) <= 40", y_short_pitch, 0},
    {"stride(z, -1) > 0", z_forwards, 0},
    {"stride(z, -2) == stride(x, -2)", z_has_pitch_of_x, 0},
    {"y is like x", y_like_x, 0},
    {"z is like x", z_like_x, 0},
    {"x is aligned(16)", x_aligned, 0},
    {"y is aligned(128)", y_aligned, 0},
    {"y may be x", y_in_place, 0},
    {"N % 2 == 0", even_rows, 0},
    {"M <= N", wide, 0},
    {"x is not offset", x_starts_storage, 0},
    {"all is not unit", anything, 0},
    {"z is dense", anything, 0},
    {"z may be field", anything, 0},
    {"all may be misaligned", anything, 0},
    {"all may be empty", anything, 0},
    {"y may alias z", anything, 0},
    {"x may be overread(8)", anything, 0},
};
const int CLAUSE_COUNT = COUNT_OF(CLAUSES);
