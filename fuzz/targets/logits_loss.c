#include "kernels/logits_loss.h"
#include "fuzz/targets/builtin.h"

static lf_status logits_loss(lf_call *call, kernel_context *context) {
  const logits_loss_args args = {.x = builtin_operand(call, "x"),
                                 .weight = builtin_operand(call, "weight"),
                                 .labels = builtin_operand(call, "labels"),
                                 .mask = builtin_operand(call, "mask"),
                                 .masked = lf_int(call, "masked"),
                                 .shards = lf_int(call, "shards"),
                                 .mean = lf_int(call, "mean"),
                                 .loss = builtin_operand(call, "loss"),
                                 .dx = builtin_operand(call, "dx"),
                                 .dweight = builtin_operand(call, "dweight")};
  return kernel_logits_loss(context, &args);
}

BUILTIN_TARGET(logits_loss, NULL,
               "x: float[B,S,H], weight: float[V,H], labels: i64[B,S], mask: bool[B,S], "
               "masked: 0..1, shards: 1..4, mean: 0..1 "
               "-> loss: float[], dx: float[B,S,H], dweight: float[V,H] "
               "where B in 0.., V in 2..64, labels in 0..V-1");
