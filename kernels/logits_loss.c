#include "kernels/logits_loss.h"

#include "kernels/copy.h"
#include "kernels/cursor.h"

#include <math.h>

/* The inputs with batch and sequence merged into one dim of tokens, or a shard of those. */
typedef struct token_list {
  strided x;      /* [tokens, H] */
  strided labels; /* [tokens] */
  strided mask;   /* [tokens] */
} token_list;

/* The layer, and what all tokens add to. */
typedef struct output_layer {
  int64_t vocabulary;
  int64_t hidden;
  const double *weight;
  double loss_scale;
  double *logits; /* room for one token's */
  double *dweight;
  double loss;
} output_layer;

static lf_status flatten_tokens(kernel_context *context, const logits_loss_args *args,
                                token_list *tokens) {
  const int64_t shape[] = {strided_count(&args->labels), args->x.shape[2]};
  lf_status status = kernel_view_or_reshape(context, &args->x, 2, shape, &tokens->x);
  if (status != LF_OK) return status;
  status = kernel_view_or_reshape(context, &args->labels, 1, shape, &tokens->labels);
  if (status != LF_OK) return status;
  if (args->masked) return kernel_view_or_reshape(context, &args->mask, 1, shape, &tokens->mask);

  static char always = 1;
  tokens->mask = strided_expand(&(strided){.base = &always, .type = ELEMENT_BOOL}, 1, shape);
  return LF_OK;
}

static token_list take_shard(const token_list *tokens, int64_t start, int64_t length) {
  return (token_list){.x = strided_narrow(&tokens->x, 0, start, length),
                      .labels = strided_narrow(&tokens->labels, 0, start, length),
                      .mask = strided_narrow(&tokens->mask, 0, start, length)};
}

static void add_token(output_layer *layer, const double *x, int64_t label, double *dx) {
  const int64_t vocabulary = layer->vocabulary;
  const int64_t hidden = layer->hidden;
  double *logits = layer->logits;
  double peak = -INFINITY;
  for (int64_t v = 0; v < vocabulary; v++) {
    const double *weight = layer->weight + v * hidden;
    double logit = 0;
    for (int64_t h = 0; h < hidden; h++) logit += x[h] * weight[h];
    logits[v] = logit;
    if (logit > peak) peak = logit;
  }

  const double shortfall = peak - logits[label];
  double *odds = logits;
  double total = 0;
  for (int64_t v = 0; v < vocabulary; v++) {
    odds[v] = exp(logits[v] - peak);
    total += odds[v];
  }
  layer->loss += log(total) + shortfall;

  for (int64_t v = 0; v < vocabulary; v++) {
    const double dlogit = (odds[v] / total - (v == label)) * layer->loss_scale;
    const double *weight = layer->weight + v * hidden;
    double *dweight = layer->dweight + v * hidden;
    for (int64_t h = 0; h < hidden; h++) {
      dx[h] += dlogit * weight[h];
      dweight[h] += dlogit * x[h];
    }
  }
}

static lf_status add_shard(kernel_context *context, output_layer *layer, const token_list *shard,
                           double *dx) {
  const double *x = strided_read(&shard->x, &context->scratch);
  strided_cursor labels;
  strided_cursor mask;
  const int64_t count = cursor_start(&labels, &shard->labels);
  cursor_start(&mask, &shard->mask);
  for (int64_t i = 0; i < count; i++) {
    const uint64_t label = element_load(shard->labels.type, cursor_next(&labels)).integer;
    if (!element_load(shard->mask.type, cursor_next(&mask)).integer) continue;
    if (label >= (uint64_t)layer->vocabulary) return LF_SKIP; /* negative ones too */
    add_token(layer, x + i * layer->hidden, (int64_t)label, dx + i * layer->hidden);
  }
  return LF_OK;
}

lf_status kernel_logits_loss(kernel_context *context, const logits_loss_args *args) {
  token_list tokens;
  lf_status status = flatten_tokens(context, args, &tokens);
  if (status != LF_OK) return status;

  const scratch_source *scratch = &context->scratch;
  output_layer layer = {.vocabulary = args->weight.shape[0],
                        .hidden = args->weight.shape[1],
                        .weight = strided_read(&args->weight, scratch),
                        .loss_scale = args->mean ? 1 / (double)args->shards : 1,
                        .logits = scratch_reals(scratch, args->weight.shape[0]),
                        .dweight = scratch_reals(scratch, strided_count(&args->weight))};
  double *dx = scratch_reals(scratch, strided_count(&args->x));

  const int64_t count = tokens.x.shape[0];
  const int64_t shard_length = (count + args->shards - 1) / args->shards;
  for (int64_t start = 0; start < count; start += shard_length) {
    const int64_t left = count - start;
    const token_list shard = take_shard(&tokens, start, left < shard_length ? left : shard_length);
    status = add_shard(context, &layer, &shard, dx + start * layer.hidden);
    if (status != LF_OK) return status;
  }

  const double loss = layer.loss * layer.loss_scale;
  strided_write(&args->loss, &loss);
  strided_write(&args->dx, dx);
  strided_write(&args->dweight, layer.dweight);
  return LF_OK;
}
