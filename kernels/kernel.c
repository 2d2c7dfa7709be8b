#include "kernels/kernel.h"

#include "kernels/copy.h"

lf_status kernel_refuse(kernel_context *context, const char *why) {
  context->refusal = why;
  return LF_REFUSED;
}

lf_status kernel_view(kernel_context *context, const strided *tensor, int rank,
                      const int64_t *shape, strided *result) {
  if (strided_view(tensor, rank, shape, result)) return LF_OK;
  return kernel_refuse(context, "no view: the dims to merge are not evenly spaced in memory");
}

lf_status kernel_view_or_reshape(kernel_context *context, const strided *tensor, int rank,
                                 const int64_t *shape, strided *result) {
  if (context->variant == VARIANT_VIEW) return kernel_view(context, tensor, rank, shape, result);
  *result = strided_reshape(tensor, rank, shape, &context->scratch);
  return LF_OK;
}
