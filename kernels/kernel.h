/* What the five families share. Each kernel has one body, which asks for the variant only where it
 * decides about a layout. All write their outputs through the outputs' strides. */
#ifndef KERNELS_KERNEL_H
#define KERNELS_KERNEL_H

#include "kernels/scratch.h"
#include "kernels/strided.h"

typedef enum kernel_variant {
  VARIANT_VIEW,   /* decides as the upstream code did before its fix */
  VARIANT_RESHAPE /* right on every layout */
} kernel_variant;

typedef struct kernel_context {
  kernel_variant variant;
  scratch_source scratch;
  const char *refusal; /* a string constant, set when a kernel returns LF_REFUSED */
} kernel_context;

lf_status kernel_refuse(kernel_context *context, const char *why);

/* strided_view(), with a refusal where there is no view. */
lf_status kernel_view(kernel_context *context, const strided *tensor, int rank,
                      const int64_t *shape, strided *result);

/* kernel_view() or strided_reshape(), by the variant. */
lf_status kernel_view_or_reshape(kernel_context *context, const strided *tensor, int rank,
                                 const int64_t *shape, strided *result);

#endif
