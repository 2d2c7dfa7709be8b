/* A linear layer and its cross entropy, with both gradients, a shard of tokens at a time. */
#ifndef KERNELS_LOGITS_LOSS_H
#define KERNELS_LOGITS_LOSS_H

#include "kernels/kernel.h"

typedef struct logits_loss_args {
  strided x;      /* [B, S, H] */
  strided weight; /* [V, H] */
  strided labels; /* [B, S] */
  strided mask;   /* [B, S]; true where a token counts */
  bool masked;    /* if false, the mask is not looked at */
  int64_t shards;
  bool mean;       /* divides the loss and its gradients by `shards` */
  strided loss;    /* [] */
  strided dx;      /* [B, S, H] */
  strided dweight; /* [V, H] */
} logits_loss_args;

/* Skips a case in which a token that counts has a label outside 0..V-1. */
lf_status kernel_logits_loss(kernel_context *context, const logits_loss_args *args);

#endif
