/* The kernel of the speed rows. It is a file of its own, so every harness runs the same code. */
#ifndef BENCH_SOFTMAX_SOFTMAX_H
#define BENCH_SOFTMAX_SOFTMAX_H

#include <stdint.h>

/* Along each row. Strides count elements. */
void softmax(const float *x, const int64_t x_strides[2], float *y, const int64_t y_strides[2],
             const int64_t shape[2]);

#endif
