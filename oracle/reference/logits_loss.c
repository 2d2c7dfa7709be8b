#include "oracle/reference/flat.h"
#include "oracle/reference/reference.h"

#include <math.h>

/* Where the shards are cut does not change a sum over all tokens, so only their number matters. */
lf_status reference_logits_loss(lf_call *call) {
  const int64_t tokens = flat_count(lf_tensor(call, "labels"));
  const int64_t words = flat_extent(call, "weight", 0);
  const int64_t width = flat_extent(call, "weight", 1);
  const double *x = flat_load(call, "x");
  const double *weight = flat_load(call, "weight");
  const int64_t *labels = lf_data(lf_tensor(call, "labels"));
  const uint8_t *mask = lf_data(lf_tensor(call, "mask"));
  const bool masked = lf_int(call, "masked");
  const double share = lf_int(call, "mean") ? 1 / (double)lf_int(call, "shards") : 1;

  double loss = 0;
  double *dx = flat_zeros(call, tokens * width);
  double *dweight = flat_zeros(call, words * width);
  double *logits = flat_zeros(call, words);
  for (int64_t t = 0; t < tokens; t++) {
    if (masked && !mask[t]) continue;
    if (labels[t] < 0 || labels[t] >= words) return LF_SKIP;

    double largest = -INFINITY;
    for (int64_t v = 0; v < words; v++) {
      logits[v] = 0;
      for (int64_t h = 0; h < width; h++) logits[v] += x[t * width + h] * weight[v * width + h];
      largest = fmax(largest, logits[v]);
    }
    double partition = 0;
    for (int64_t v = 0; v < words; v++) partition += exp(logits[v] - largest);
    loss += log(partition) - (logits[labels[t]] - largest);

    for (int64_t v = 0; v < words; v++) {
      const double probability = exp(logits[v] - largest) / partition;
      const double dlogit = share * (v == labels[t] ? probability - 1 : probability);
      for (int64_t h = 0; h < width; h++) {
        dx[t * width + h] += dlogit * weight[v * width + h];
        dweight[v * width + h] += dlogit * x[t * width + h];
      }
    }
  }
  loss *= share;
  flat_store(call, "loss", &loss);
  flat_store(call, "dx", dx);
  flat_store(call, "dweight", dweight);
  return LF_OK;
}
