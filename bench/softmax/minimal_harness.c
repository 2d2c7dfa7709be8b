/* The least that a libFuzzer harness can do to test the layouts of a 16x16 softmax: two calls, and
 * a comparison. It allocates nothing and checks no gap, and only the kernel is instrumented. */
#include "softmax.h"

#include <stdlib.h>

enum { EXTENT = 16, MOST_STEP = 4, MOST_PAD = 8, ROOM = EXTENT * (EXTENT * MOST_STEP + MOST_PAD) };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void decode_strides(uint8_t byte, int64_t strides[2]) {
  const int inner = byte % 2;
  strides[inner] = 1 + byte / 2 % MOST_STEP;
  strides[!inner] = EXTENT * strides[inner] + byte / 2 / MOST_STEP % MOST_PAD;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static const int64_t shape[] = {EXTENT, EXTENT}, packed[] = {EXTENT, 1};
  static float x[ROOM], y[ROOM], packed_x[EXTENT * EXTENT], packed_y[EXTENT * EXTENT];
  uint8_t choices[3] = {0};
  for (size_t i = 0; i < size && i < sizeof choices; i++) choices[i] = bytes[i];
  int64_t xs[2], ys[2];
  decode_strides(choices[0], xs);
  decode_strides(choices[1], ys);
  for (int i = 0; i < EXTENT; i++)
    for (int j = 0; j < EXTENT; j++)
      x[i * xs[0] + j * xs[1]] = packed_x[i * EXTENT + j] =
          (float)(((i * EXTENT + j) * 157 + choices[2]) % 256) / 64 - 2;
  softmax(packed_x, packed, packed_y, packed, shape);
  softmax(x, xs, y, ys, shape);
  for (int i = 0; i < EXTENT; i++)
    for (int j = 0; j < EXTENT; j++)
      if (y[i * ys[0] + j * ys[1]] != packed_y[i * EXTENT + j]) abort();
  return 0;
}
