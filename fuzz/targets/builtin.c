#include "fuzz/targets/builtin.h"

static void *allocate_from_call(void *call, size_t bytes) { return lf_scratch(call, bytes); }

scratch_source builtin_scratch(lf_call *call) {
  return (scratch_source){.allocate = allocate_from_call, .owner = call};
}

strided builtin_operand(lf_call *call, const char *name) {
  return strided_from_dlpack(lf_tensor(call, name));
}

lf_status builtin_run(lf_call *call, builtin_driver driver, kernel_variant variant) {
  kernel_context context = {.variant = variant, .scratch = builtin_scratch(call)};
  const lf_status status = driver(call, &context);
  return status == LF_REFUSED ? lf_refuse(call, "%s", context.refusal) : status;
}
