#include "softmax.h"

#include <math.h>

void softmax(const float *x, const int64_t x_strides[2], float *y, const int64_t y_strides[2],
             const int64_t shape[2]) {
  const int64_t columns = shape[1], x_step = x_strides[1], y_step = y_strides[1];
  for (int64_t i = 0; i < shape[0]; i++) {
    const float *in = x + i * x_strides[0];
    float *out = y + i * y_strides[0];
    float peak = in[0], total = 0;
    for (int64_t j = 1; j < columns; j++) peak = in[j * x_step] > peak ? in[j * x_step] : peak;
    for (int64_t j = 0; j < columns; j++) total += out[j * y_step] = expf(in[j * x_step] - peak);
    for (int64_t j = 0; j < columns; j++) out[j * y_step] /= total;
  }
}
