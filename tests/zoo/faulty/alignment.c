/* Faults on addresses that miss the alignment of a vector, or of the element itself. */
#include "../zoo.h"

#ifdef __SSE2__
#include <emmintrin.h>

static void load_aligned(const void *from, void *lanes) {
  _mm_storeu_si128(lanes, _mm_load_si128(from));
}
static void store_aligned(const void *lanes, void *to) {
  _mm_stream_si128(to, _mm_loadu_si128(lanes));
  _mm_sfence();
}
#else
/* As AltiVec does, these ignore the low four bits of the address. */
static void load_aligned(const void *from, void *lanes) {
  memcpy(lanes, (const char *)from - (uintptr_t)from % 16, 16);
}
static void store_aligned(const void *lanes, void *to) {
  memcpy((char *)to - (uintptr_t)to % 16, lanes, 16);
}
#endif

/* Assumes that a packed vector starts on a vector boundary. */
static lf_status double_aligned_load(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t done = 0;
  for (; x->strides[0] == 1 && done + 4 <= x->shape[0]; done += 4) {
    float lanes[4];
    load_aligned(f32_at(x, done), lanes);
    for (int lane = 0; lane < 4; lane++) *f32_at(y, done + lane) = 2 * lanes[lane];
  }
  for (; done < x->shape[0]; done++) *f32_at(y, done) = 2 * *f32_at(x, done);
  return LF_OK;
}
LF_TARGET(double_aligned_load, "x: f32[N] -> y: f32[N]");

/* Checks the alignment of the first row, and not of the pitch. */
static lf_status halve_aligned_first_row(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool vectors = has_pitched_rows(x) && x->shape[1] % 4 == 0 && (uintptr_t)lf_data(x) % 16 == 0;
  for (int64_t i = 0; vectors && i < element_count(x); i += 4) {
    float lanes[4];
    load_aligned(f32_at(x, i), lanes);
    for (int lane = 0; lane < 4; lane++) *f32_at(y, i + lane) = lanes[lane] / 2;
  }
  for (int64_t i = 0; !vectors && i < element_count(x); i++) *f32_at(y, i) = *f32_at(x, i) / 2;
  return LF_OK;
}
LF_TARGET(halve_aligned_first_row, "x: f32[M, N] -> y: f32[M, N]");

/* Tests the destination for 8-byte alignment, where its streaming stores need 16. */
static lf_status widen_streaming_store(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool vectors = y->strides[0] == 1 && (uintptr_t)lf_data(y) % 8 == 0;
  int64_t done = 0;
  for (; vectors && done + 4 <= x->shape[0]; done += 4) {
    int32_t lanes[4];
    for (int lane = 0; lane < 4; lane++) lanes[lane] = *i16_at(x, done + lane);
    store_aligned(lanes, i32_at(y, done));
  }
  for (; done < x->shape[0]; done++) *i32_at(y, done) = *i16_at(x, done);
  return LF_OK;
}
LF_TARGET(widen_streaming_store, "x: i16[N] -> y: i32[N]");

/* Peels a head to reach a 32-byte boundary, then starts the body at the head's last element. */
static lf_status decay_peels_one_twice(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t count = x->shape[0], done = 0;
  if (x->strides[0] == 1 && count >= 16) {
    int64_t head = (int64_t)(-(uintptr_t)lf_data(x) % 32 / sizeof(float));
    for (int64_t i = 0; i < head; i++) {
      *f32_at(x, i) *= 0.5f;
      done = i;
    }
  }
  for (; done < count; done++) *f32_at(x, done) *= 0.5f;
  return LF_OK;
}
LF_TARGET(decay_peels_one_twice, "inout x: f32[N]");

/* Starts at the word that holds the first byte, and does not mask the bytes before it. */
static lf_status checksum_from_word_boundary(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const uint8_t *in = lf_data(x);
  int64_t lead = x->strides[0] == 1 ? (int64_t)((uintptr_t)in % 8) : 0, sum = 0;
  for (int64_t i = -lead; i < x->shape[0]; i++) sum += in[i * x->strides[0]];
  *i64_at(lf_tensor(call, "sum"), 0) = sum;
  return LF_OK;
}
LF_TARGET(checksum_from_word_boundary, "x: u8[N] -> sum: i64[]");

/* Peels whole elements to reach a vector boundary, which a misaligned address never does. */
static lf_status copy_peels_misaligned(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t count = x->shape[0], done = 0;
  double *staged = scratch_like(call, x);
  int64_t head = x->strides[0] == 1 ? (int64_t)((uintptr_t)lf_data(x) % 16 / 8) : count;
  for (; done < head; done++) memcpy(staged + done, element(x, done), sizeof *staged);
  for (; done + 2 <= count; done += 2) load_aligned(element(x, done), staged + done);
  for (; done < count; done++) memcpy(staged + done, element(x, done), sizeof *staged);
  unpack(staged, y);
  return LF_OK;
}
LF_TARGET(copy_peels_misaligned, "x: f64[N] -> y: f64[N] where x may be misaligned");

/* Turns the destination's byte offset into an element index, and so rounds it down. */
static lf_status store_offset_in_elements(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int32_t *out = (int32_t *)y->data + y->byte_offset / sizeof *out;
  for (int64_t i = 0; i < element_count(x); i++) out[offset_of(y, i)] = ~*i32_at(x, i);
  return LF_OK;
}
LF_TARGET(store_offset_in_elements, "x: i32[M, N] -> y: i32[M, N] where y may be misaligned");
