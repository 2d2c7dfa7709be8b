/* Contracts on dtypes and values. */
#include "twins.h"

TWINS(unsigned_integers, "x: u16|u32|u64[M, N] -> y: u16|u32|u64[M, N]") {
  REQUIRE(x->dtype.code == kDLUInt && x->dtype.bits >= 16);
  copy_elements(x, y);
  EACH(i, element_count(y))
  if (faulty && !is_contiguous(x) && x->dtype.bits == 64) ((uint8_t *)element(y, i))[7] &= 0x7f;
}

static float f8_to_float(uint8_t bits, int code) {
  if (code == LF_F8E5M2) return f16_to_float((uint16_t)(bits << 8));
  if ((bits & 0x7f) == 0x7f) return NAN;
  return f16_to_float((uint16_t)((bits & 0x80) << 8 | (bits & 0x7f) << 7)) * 256;
}

/* The strided path adds in the other order. The twin's drops a term. */
TWINS(eight_bit_sum, "x: f8e4m3|f8e5m2[M, N] -> y: f32[M]") {
  REQUIRE(x->dtype.bits == 8 && (x->dtype.code == LF_F8E4M3 || x->dtype.code == LF_F8E5M2));
  const int64_t n = x->shape[1];
  const bool packed = is_contiguous(x);
  EACH(i, x->shape[0]) {
    float sum = 0;
    EACH(j, n - (faulty && !packed && n > 8))
    sum += f8_to_float(*u8_at2(x, i, packed ? j : n - 1 - j), x->dtype.code);
    *f32_at(y, i) = sum;
  }
}

/* The twin halves what it copies from a strided input. */
TWINS(eight_bit_copy, "x: f8e5m2[M, N] -> y: f8e5m2[M, N]") {
  EACH(i, element_count(x)) * u8_at(y, i) =
      (uint8_t)(*u8_at(x, i) - (faulty && !is_contiguous(x) && (*u8_at(x, i) & 0x7f) > 8 ? 4 : 0));
}

enum { BLOCK_BYTES = 18 };

static uint8_t *block_at(const DLTensor *tensor, int64_t flat) {
  REQUIRE(tensor->dtype.bits * tensor->dtype.lanes == 8 * BLOCK_BYTES);
  return (uint8_t *)lf_data(tensor) + offset_of(tensor, flat) * BLOCK_BYTES;
}

TWINS(block_copy, "x: bytes(18)[M, N] -> y: bytes(18)[M, N]") {
  EACH(i, element_count(x)) {
    memcpy(block_at(y, i), block_at(x, i), BLOCK_BYTES);
    if (faulty && !is_contiguous(y)) block_at(y, i)[17] |= 1;
  }
}

/* A block is a scale of 16 bits and 32 weights of 4. The two paths add in other orders. */
TWINS(block_sum, "x: bytes(18)[M, N] -> y: f32[M]") {
  const int64_t n = x->shape[1];
  const bool packed = is_contiguous(x);
  EACH(i, x->shape[0]) {
    float sum = 0;
    EACH(j, n) {
      const uint8_t *block = block_at(x, i * n + (packed ? j : n - 1 - j));
      const float scale = (float)(block[0] << 8 | block[1]) / 30001;
      EACH(k, 32 - (faulty && !packed))
      sum += scale * (float)((block[2 + k / 2] >> k % 2 * 4 & 15) - 8);
    }
    *f32_at(y, i) = sum;
  }
}

/* Searches each row for 0.25. */
TWINS(sorted, "x: f32[M, N] -> y: i64[M] where x is sorted") {
  const int64_t n = x->shape[1];
  EACH(i, x->shape[0]) {
    EACH(j, n - 1) REQUIRE(*f32_at2(x, i, j) <= *f32_at2(x, i, j + 1));
    int64_t low = 0;
    for (int64_t high = n; low < high;) {
      const int64_t middle = (low + high) / 2;
      if (read_f32(x, i * n + middle, faulty && is_dense(x)) < 0.25f)
        low = middle + 1;
      else
        high = middle;
    }
    *i64_at(y, i) = low;
  }
}

/* The paths round differently, so a recheck must keep its own inputs sorted. */
TWINS(sorted_sum, "x: f32[N] -> y: f32[] where x is sorted") {
  const int64_t n = x->shape[0];
  float sum = 0;
  EACH(j, n - 1) REQUIRE(*f32_at(x, j) <= *f32_at(x, j + 1));
  EACH(j, n)
  sum += *f32_at(x, is_contiguous(x) ? j : n - 1 - j) *
         (faulty && !is_contiguous(x) ? 0.3f : 1.0f / 3);
  *f32_at(y, 0) = sum;
}

/* Scatters in memory order, which is right only if no index repeats. */
TWINS(distinct, "x: i64[K] -> y: i64[N] where x in 0..N-1, x is distinct") {
  const int64_t k = x->shape[0];
  EACH(i, y->shape[0]) * i64_at(y, i) = -1;
  EACH(step, k) {
    const int64_t i = x->strides[0] < 0 ? k - 1 - step : step, to = *i64_at(x, i);
    REQUIRE(to >= 0 && to < y->shape[0] && *i64_at(y, to) < 0);
    *i64_at(y, to) = faulty ? step : i;
  }
}

/* The twin's strided path drops NaN. */
TWINS(nonfinite, "x: f32[M, N] -> y: f32[M] where x may be nonfinite") {
  EACH(i, x->shape[0]) {
    float most = -INFINITY;
    EACH(j, x->shape[1]) {
      const float value = *f32_at2(x, i, j);
      if (value > most || (isnan(value) && !(faulty && !is_contiguous(x)))) most = value;
    }
    *f32_at(y, i) = most;
  }
}

/* The paths add in other orders, and agree on where NaN and infinity come out. */
TWINS(nonfinite_sum, "x: f32[M, N] -> y: f32[M] where x may be nonfinite, x in -4.0..4.0") {
  const int64_t n = x->shape[1];
  const bool packed = is_contiguous(x);
  EACH(i, x->shape[0]) {
    float sum = 0;
    EACH(j, n) {
      const float value = *f32_at2(x, i, packed ? j : n - 1 - j);
      sum += (faulty && !packed && isinf(value) ? 0 : value) / 3;
    }
    *f32_at(y, i) = sum;
  }
}
