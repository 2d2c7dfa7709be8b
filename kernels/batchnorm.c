#include "kernels/batchnorm.h"

#include "kernels/batchnorm_path.h"
#include "kernels/copy.h"
#include "kernels/memory_format.h"

#include <math.h>

#define EPSILON 1e-5
#define MOMENTUM 0.1

/* What each channel is normalised by. */
typedef struct moments {
  double *mean;
  double *variance; /* biased, if it is a batch's */
} moments;

static int64_t values_per_channel(const strided *x) {
  return x->shape[0] * strided_extent(x, 2, x->rank);
}

static moments read_moments(kernel_context *context, const strided *mean, const strided *variance) {
  return (moments){strided_read(mean, &context->scratch),
                   strided_read(variance, &context->scratch)};
}

static lf_status measure_moments(kernel_context *context, const strided *x, moments *batch) {
  batchnorm_path path;
  const lf_status status = batchnorm_pick_path(context, x, x, &path);
  if (status != LF_OK) return status;

  const int64_t channels = x->shape[1];
  const int64_t count = values_per_channel(x);
  const double *values = batchnorm_read_channels(context, x, path);
  batch->mean = scratch_reals(&context->scratch, channels);
  batch->variance = scratch_reals(&context->scratch, channels);
  for (int64_t c = 0; c < channels; c++, values += count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += values[i];
    const double mean = sum / (double)count;
    double squares = 0;
    for (int64_t i = 0; i < count; i++) squares += (values[i] - mean) * (values[i] - mean);
    batch->mean[c] = mean;
    batch->variance[c] = squares / (double)count;
  }
  return LF_OK;
}

static void update_running_moments(const batchnorm_args *args, moments running, moments batch) {
  const double count = (double)values_per_channel(&args->x);
  for (int64_t c = 0; c < args->x.shape[1]; c++) {
    const double unbiased = batch.variance[c] * count / (count - 1);
    running.mean[c] = (1 - MOMENTUM) * running.mean[c] + MOMENTUM * batch.mean[c];
    running.variance[c] = (1 - MOMENTUM) * running.variance[c] + MOMENTUM * unbiased;
  }
  strided_write(&args->running_mean, running.mean);
  strided_write(&args->running_var, running.variance);
}

static lf_status normalise(kernel_context *context, const batchnorm_args *args, moments used) {
  /* As upstream, one strided parameter is enough to leave the fast paths. */
  batchnorm_path path = PATH_GENERAL;
  if (strided_is_contiguous(&args->weight) && strided_is_contiguous(&args->bias) &&
      strided_is_contiguous(&args->running_mean) && strided_is_contiguous(&args->running_var)) {
    const lf_status status = batchnorm_pick_path(context, &args->x, &args->x, &path);
    if (status != LF_OK) return status;
  }

  const int64_t count = values_per_channel(&args->x);
  const double *weight = strided_read(&args->weight, &context->scratch);
  const double *bias = strided_read(&args->bias, &context->scratch);
  double *values = batchnorm_read_channels(context, &args->x, path);
  for (int64_t c = 0; c < args->x.shape[1]; c++) {
    const double mean = used.mean[c];
    const double scale = weight[c] / sqrt(used.variance[c] + EPSILON);
    const double shift = bias[c];
    double *channel = values + c * count;
    for (int64_t i = 0; i < count; i++) channel[i] = (channel[i] - mean) * scale + shift;
  }
  batchnorm_write_channels(&args->y, values);
  return LF_OK;
}

lf_status kernel_batchnorm(kernel_context *context, const batchnorm_args *args) {
  const int64_t count = values_per_channel(&args->x);
  if (args->training && count == 1) return LF_SKIP;
  if (count == 0) return LF_OK;

  const moments running = read_moments(context, &args->running_mean, &args->running_var);
  if (!args->training) return normalise(context, args, running);

  moments batch;
  const lf_status status = measure_moments(context, &args->x, &batch);
  if (status != LF_OK) return status;
  update_running_moments(args, running, batch);
  return normalise(context, args, batch);
}

/* Writes dx, and fills the two arrays. */
static lf_status differentiate(kernel_context *context, const batchnorm_backward_args *args,
                               double *dweight, double *dbias) {
  /* Upstream's backward pass is handed the moments that its forward pass measured. */
  moments used;
  lf_status status = LF_OK;
  if (args->training) {
    status = measure_moments(context, &args->x, &used);
  } else {
    used = read_moments(context, &args->running_mean, &args->running_var);
  }
  if (status != LF_OK) return status;

  batchnorm_path path;
  status = batchnorm_pick_path(context, &args->x, &args->dy, &path);
  if (status != LF_OK) return status;

  const int64_t count = values_per_channel(&args->x);
  const double *weight = strided_read(&args->weight, &context->scratch);
  const double *inputs = batchnorm_read_channels(context, &args->x, path);
  double *gradients = batchnorm_read_channels(context, &args->dy, path);
  for (int64_t c = 0; c < args->x.shape[1]; c++) {
    const double *x = inputs + c * count;
    double *gradient = gradients + c * count; /* dy, then dx */
    const double mean = used.mean[c];
    const double variance = used.variance[c] + EPSILON;
    double sum = 0;
    double dot = 0;
    for (int64_t i = 0; i < count; i++) {
      sum += gradient[i];
      dot += gradient[i] * (x[i] - mean);
    }
    dbias[c] = sum;
    dweight[c] = dot / sqrt(variance);

    if (args->training) { /* the moments depend on x too */
      const double level = sum / (double)count;
      const double slope = dot / (double)count / variance;
      for (int64_t i = 0; i < count; i++) gradient[i] -= level + slope * (x[i] - mean);
    }
    const double scale = weight[c] / sqrt(variance);
    for (int64_t i = 0; i < count; i++) gradient[i] *= scale;
  }
  batchnorm_write_channels(&args->dx, gradients);
  return LF_OK;
}

lf_status kernel_batchnorm_backward(kernel_context *context, const batchnorm_backward_args *args) {
  const int64_t count = values_per_channel(&args->x);
  if (args->training && count == 1) return LF_SKIP;

  double *dweight = scratch_reals(&context->scratch, args->x.shape[1]);
  double *dbias = scratch_reals(&context->scratch, args->x.shape[1]);
  const lf_status status = count == 0 ? LF_OK : differentiate(context, args, dweight, dbias);
  if (status != LF_OK) return status;
  strided_write(&args->dweight, dweight);
  strided_write(&args->dbias, dbias);
  return LF_OK;
}
