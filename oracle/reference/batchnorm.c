#include "oracle/reference/flat.h"
#include "oracle/reference/reference.h"

#include <math.h>

static const double eps = 1e-5;
static const double momentum = 0.1;

typedef struct norm_problem {
  bool training;
  int64_t count, channels, pixels;
  double n; /* values a channel */
  const double *x;
  double *mean, *var; /* the batch's in training, else the running ones */
} norm_problem;

static int64_t channel_of(const norm_problem *p, int64_t i) { return i / p->pixels % p->channels; }

static void find_batch_statistics(lf_call *call, norm_problem *p) {
  p->mean = flat_zeros(call, p->channels);
  p->var = flat_zeros(call, p->channels);
  for (int64_t i = 0; i < p->count; i++) p->mean[channel_of(p, i)] += p->x[i];
  for (int64_t c = 0; c < p->channels; c++) p->mean[c] /= p->n;
  for (int64_t i = 0; i < p->count; i++) {
    const int64_t c = channel_of(p, i);
    p->var[c] += (p->x[i] - p->mean[c]) * (p->x[i] - p->mean[c]);
  }
  for (int64_t c = 0; c < p->channels; c++) p->var[c] /= p->n;
}

/* Returns false for training on one value a channel, which has no unbiased variance. */
static bool load_problem(lf_call *call, norm_problem *p) {
  const DLTensor *x = lf_tensor(call, "x");
  *p = (norm_problem){.count = flat_count(x), .channels = x->shape[1], .pixels = 1};
  for (int d = 2; d < x->ndim; d++) p->pixels *= x->shape[d];
  p->n = (double)(x->shape[0] * p->pixels);
  p->x = flat_load(call, "x");
  p->training = lf_int(call, "training") && p->count > 0; /* an empty batch teaches nothing */
  if (p->training) {
    find_batch_statistics(call, p);
  } else {
    p->mean = flat_load(call, "running_mean");
    p->var = flat_load(call, "running_var");
  }
  return !(p->training && p->n == 1);
}

static void blend_into(lf_call *call, const char *name, const double *batch, double correction) {
  const int64_t channels = flat_extent(call, name, 0);
  double *running = flat_load(call, name);
  for (int64_t c = 0; c < channels; c++) {
    running[c] = (1 - momentum) * running[c] + momentum * batch[c] * correction;
  }
  flat_store(call, name, running);
}

lf_status reference_batchnorm(lf_call *call) {
  norm_problem p;
  if (!load_problem(call, &p)) return LF_SKIP;
  const double *weight = flat_load(call, "weight");
  const double *bias = flat_load(call, "bias");
  double *y = flat_zeros(call, p.count);
  for (int64_t i = 0; i < p.count; i++) {
    const int64_t c = channel_of(&p, i);
    y[i] = (p.x[i] - p.mean[c]) * (weight[c] / sqrt(p.var[c] + eps)) + bias[c];
  }
  flat_store(call, "y", y);
  if (p.training) {
    blend_into(call, "running_mean", p.mean, 1);
    blend_into(call, "running_var", p.var, p.n / (p.n - 1));
  }
  return LF_OK;
}

lf_status reference_batchnorm_backward(lf_call *call) {
  norm_problem p;
  if (!load_problem(call, &p)) return LF_SKIP;
  const double *weight = flat_load(call, "weight");
  const double *dy = flat_load(call, "dy");
  double *dx = flat_zeros(call, p.count);
  double *dweight = flat_zeros(call, p.channels);
  double *dbias = flat_zeros(call, p.channels);
  double *covariance = flat_zeros(call, p.channels); /* of dy and x, times n */
  for (int64_t i = 0; i < p.count; i++) {
    const int64_t c = channel_of(&p, i);
    dbias[c] += dy[i];
    covariance[c] += dy[i] * (p.x[i] - p.mean[c]);
  }
  for (int64_t c = 0; c < p.channels && p.count > 0; c++) {
    dweight[c] = covariance[c] / sqrt(p.var[c] + eps);
  }
  for (int64_t i = 0; i < p.count; i++) {
    const int64_t c = channel_of(&p, i);
    const double through_mean = dbias[c] / p.n;
    const double through_var = covariance[c] / p.n / (p.var[c] + eps) * (p.x[i] - p.mean[c]);
    const double dnormalised = p.training ? dy[i] - (through_mean + through_var) : dy[i];
    dx[i] = dnormalised * (weight[c] / sqrt(p.var[c] + eps));
  }
  flat_store(call, "dx", dx);
  flat_store(call, "dweight", dweight);
  flat_store(call, "dbias", dbias);
  return LF_OK;
}
