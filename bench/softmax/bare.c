/* `bare EXTENT SECONDS` prints how many pairs of softmax calls a second run with no harness at all,
 * on one contiguous matrix that stays in the cache. */
#include "softmax.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

int main(int argc, char **argv) {
  enum { MOST_EXTENT = 256, PAIRS_A_READING = 64 };
  static float x[MOST_EXTENT * MOST_EXTENT], y[MOST_EXTENT * MOST_EXTENT];
  const int64_t extent = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  if (extent < 1 || extent > MOST_EXTENT) return 2;
  const int64_t shape[] = {extent, extent}, strides[] = {extent, 1};
  for (int64_t i = 0; i < extent * extent; i++) x[i] = (float)(i * 157 % 256) / 64 - 2;

  const double seconds = strtod(argv[2], NULL), began = now();
  int64_t pairs = 0;
  for (; now() - began < seconds; pairs += PAIRS_A_READING)
    for (int call = 0; call < 2 * PAIRS_A_READING; call++) softmax(x, strides, y, strides, shape);
  printf("%f\n", (double)pairs / (now() - began));
  return 0;
}
