#include "kernels/lfilter.h"

#include "kernels/copy.h"

typedef struct filter_bank {
  int64_t channels;
  int64_t taps;
  int64_t samples;
  const double *a, *b; /* [channels, taps] */
} filter_bank;

/* The adjoint of a causal filter is the same filter run against time. */
typedef enum time_direction { WITH_TIME = 1, AGAINST_TIME = -1 } time_direction;

static bool read_bank(kernel_context *context, const strided *a, const strided *b, int64_t samples,
                      filter_bank *bank) {
  *bank = (filter_bank){.channels = a->shape[0],
                        .taps = a->shape[1],
                        .samples = samples,
                        .a = strided_read(a, &context->scratch),
                        .b = strided_read(b, &context->scratch)};
  for (int64_t c = 0; c < bank->channels; c++) {
    if (bank->a[c * bank->taps] == 0) return false;
  }
  return true;
}

/* The index of the sample that a filter meets after `age` others. */
static int64_t sample_at(const filter_bank *bank, time_direction direction, int64_t age) {
  return direction == WITH_TIME ? age : bank->samples - 1 - age;
}

/* How many taps find a sample, once `age` samples have gone by. */
static int64_t live_taps(const filter_bank *bank, int64_t age) {
  return age < bank->taps ? age + 1 : bank->taps;
}

static void feed_forward(const filter_bank *bank, const double *b, time_direction direction,
                         const double *in, double *out) {
  for (int64_t age = 0; age < bank->samples; age++) {
    const int64_t t = sample_at(bank, direction, age);
    const int64_t taps = live_taps(bank, age);
    double sum = 0;
    for (int64_t k = 0; k < taps; k++) sum += b[k] * in[t - k * direction];
    out[t] = sum;
  }
}

static void feed_back(const filter_bank *bank, const double *a, time_direction direction,
                      double *signal) {
  for (int64_t age = 0; age < bank->samples; age++) {
    const int64_t t = sample_at(bank, direction, age);
    const int64_t taps = live_taps(bank, age);
    double sum = signal[t];
    for (int64_t k = 1; k < taps; k++) sum -= a[k] * signal[t - k * direction];
    signal[t] = sum / a[0];
  }
}

/* Filters `rows` signals, which take the channels in turn. */
static double *filter_rows(kernel_context *context, const filter_bank *bank, int64_t rows,
                           const double *x) {
  double *y = scratch_reals(&context->scratch, rows * bank->samples);
  for (int64_t row = 0; row < rows; row++) {
    const int64_t filter = row % bank->channels * bank->taps;
    const int64_t start = row * bank->samples;
    feed_forward(bank, bank->b + filter, WITH_TIME, x + start, y + start);
    feed_back(bank, bank->a + filter, WITH_TIME, y + start);
  }
  return y;
}

/* Adds sign * sum_t gradient[t] * signal[t-k] to each sums[k]. */
static void correlate(const filter_bank *bank, double sign, const double *gradient,
                      const double *signal, double *sums) {
  const int64_t samples = bank->samples;
  for (int64_t k = 0; k < bank->taps; k++) {
    double sum = 0;
    for (int64_t t = k; t < samples; t++) sum += gradient[t] * signal[t - k];
    sums[k] += sign * sum;
  }
}

lf_status kernel_lfilter(kernel_context *context, const lfilter_args *args) {
  const int channel_dim = args->x.rank - 2;
  filter_bank bank;
  if (!read_bank(context, &args->a, &args->b, args->x.shape[channel_dim + 1], &bank)) {
    return LF_SKIP;
  }

  /* Upstream packed the batch with a reshape even before its fix, so the variants agree here. */
  const int64_t batch = strided_extent(&args->x, 0, channel_dim);
  const strided x = strided_reshape(&args->x, 3, (int64_t[]){batch, bank.channels, bank.samples},
                                    &context->scratch);

  double *y =
      filter_rows(context, &bank, batch * bank.channels, strided_read(&x, &context->scratch));
  if (args->clamp) {
    const int64_t count = strided_count(&x);
    for (int64_t i = 0; i < count; i++) {
      if (y[i] > 1) y[i] = 1; /* not fmin(), which would swallow a NaN */
      if (y[i] < -1) y[i] = -1;
    }
  }
  strided_write(&args->y, y);
  return LF_OK;
}

lf_status kernel_lfilter_backward(kernel_context *context, const lfilter_backward_args *args) {
  const scratch_source *scratch = &context->scratch;
  filter_bank bank;
  if (!read_bank(context, &args->a, &args->b, args->x.shape[2], &bank)) return LF_SKIP;

  /* Upstream gets the coefficients' gradients from a convolution with one group a row. */
  const int64_t rows = strided_extent(&args->dy, 0, 2);
  strided dy_rows;
  const lf_status status =
      kernel_view_or_reshape(context, &args->dy, 3, (int64_t[]){rows, 1, bank.samples}, &dy_rows);
  if (status != LF_OK) return status;

  const double *x = strided_read(&args->x, scratch);
  const double *y = filter_rows(context, &bank, rows, x);
  double *dy = strided_read(&dy_rows, scratch);
  double *dx = scratch_reals(scratch, rows * bank.samples);
  double *da = scratch_reals(scratch, bank.channels * bank.taps);
  double *db = scratch_reals(scratch, bank.channels * bank.taps);
  for (int64_t row = 0; row < rows; row++) {
    const int64_t filter = row % bank.channels * bank.taps;
    const int64_t start = row * bank.samples;
    double *gradient = dy + start; /* becomes that of the signal between the two stages */
    feed_back(&bank, bank.a + filter, AGAINST_TIME, gradient);
    feed_forward(&bank, bank.b + filter, AGAINST_TIME, gradient, dx + start);
    correlate(&bank, -1, gradient, y + start, da + filter);
    correlate(&bank, 1, gradient, x + start, db + filter);
  }
  strided_write(&args->dx, dx);
  strided_write(&args->da, da);
  strided_write(&args->db, db);
  return LF_OK;
}
