/* Joins the kernels to the harness, through nothing but the public header. */
#ifndef FUZZ_TARGETS_BUILTIN_H
#define FUZZ_TARGETS_BUILTIN_H

#include "kernels/kernel.h"
#include "oracle/reference/reference.h"

#include <layoutfuzz.h>

/* Fetches a kernel's operands and calls it. */
typedef lf_status (*builtin_driver)(lf_call *call, kernel_context *context);

lf_status builtin_run(lf_call *call, builtin_driver driver, kernel_variant variant);
strided builtin_operand(lf_call *call, const char *name);
scratch_source builtin_scratch(lf_call *call);

/* Registers the driver `id` as a target of that name, with both variants and reference_`id`. */
#define BUILTIN_TARGET(id, shape_inputs_hook, signature_text)                                      \
  static lf_status id##_view(lf_call *call) { return builtin_run(call, id, VARIANT_VIEW); }        \
  static lf_status id##_reshape(lf_call *call) { return builtin_run(call, id, VARIANT_RESHAPE); }  \
  LF_ON_LOAD(id) {                                                                                 \
    static const lf_variant variants[] = {{"view", id##_view}, {"reshape", id##_reshape}};         \
    static const lf_target target = {.size = sizeof(lf_target),                                    \
                                     .name = #id,                                                  \
                                     .signature = (signature_text),                                \
                                     .variants = variants,                                         \
                                     .variant_count = sizeof variants / sizeof *variants,          \
                                     .reference = reference_##id,                                  \
                                     .shape_inputs = (shape_inputs_hook),                          \
                                     .file = __FILE__,                                             \
                                     .line = __LINE__};                                            \
    lf_register(&target);                                                                          \
  }                                                                                                \
  struct lf_target /* takes the caller's semicolon */

#endif
