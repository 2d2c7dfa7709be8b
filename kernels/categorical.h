/* Draws from categorical distributions, with the uniform numbers given. */
#ifndef KERNELS_CATEGORICAL_H
#define KERNELS_CATEGORICAL_H

#include "kernels/kernel.h"

typedef struct categorical_args {
  strided probs; /* [*B, K]; need not sum to 1 */
  strided u;     /* [*S, *B] */
  strided index; /* [*S, *B]: the first k whose running sum exceeds u times the total */
} categorical_args;

/* Skips a case in which a total is not positive, or a draw has no such k. */
lf_status kernel_categorical_sample(kernel_context *context, const categorical_args *args);

#endif
