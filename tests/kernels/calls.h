/* Calls of the built-in targets with valid inputs: contiguous, f32, and scalars at their low end.
 */
#ifndef TESTS_KERNELS_CALLS_H
#define TESTS_KERNELS_CALLS_H

#include "host.h"

/* Each serves the forward and the backward target, as `target` says. */
lf_call *lfilter_call(const char *target, dims signal, int64_t taps);
lf_call *overlap_add_call(const char *target, dims frames, dims signal);
lf_call *batchnorm_call(const char *target, dims shape);

lf_call *categorical_call(dims probs, dims u);
lf_call *logits_loss_call(int64_t batch, int64_t length, int64_t hidden, int64_t words);

/* Non-zero multiples of 1/1024 in (-2, 2), such as a target's shape_inputs hook is given. */
void fill_at_random(const DLTensor *tensor);

#endif
