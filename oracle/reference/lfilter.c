#include "oracle/reference/flat.h"
#include "oracle/reference/reference.h"

typedef struct filter_problem {
  int64_t signals, channels, samples, taps;
  const double *x, *a, *b;
  double *y; /* not clamped */
} filter_problem;

/* Loads the inputs and solves the difference equation. Returns false if it has no solution. */
static bool solve(lf_call *call, filter_problem *problem) {
  const int64_t channels = flat_extent(call, "a", 0);
  const int64_t taps = flat_extent(call, "a", 1);
  const int64_t samples = flat_extent(call, "x", -1);
  const int64_t signals = flat_count(lf_tensor(call, "x")) / samples;
  const double *x = flat_load(call, "x");
  const double *a = flat_load(call, "a");
  const double *b = flat_load(call, "b");
  double *y = flat_zeros(call, signals * samples);
  *problem = (filter_problem){signals, channels, samples, taps, x, a, b, y};

  for (int64_t c = 0; c < channels; c++) {
    if (a[c * taps] == 0) return false;
  }
  for (int64_t s = 0; s < signals; s++) {
    const int64_t c = s % channels;
    for (int64_t t = 0; t < samples; t++) {
      const int64_t now = s * samples + t;
      double sum = 0;
      for (int64_t k = 0; k < taps && k <= t; k++) sum += b[c * taps + k] * x[now - k];
      for (int64_t k = 1; k < taps && k <= t; k++) sum -= a[c * taps + k] * y[now - k];
      y[now] = sum / a[c * taps];
    }
  }
  return true;
}

lf_status reference_lfilter(lf_call *call) {
  filter_problem p;
  if (!solve(call, &p)) return LF_SKIP;
  if (lf_int(call, "clamp")) {
    for (int64_t i = 0; i < p.signals * p.samples; i++) {
      p.y[i] = p.y[i] < -1 ? -1 : p.y[i] > 1 ? 1 : p.y[i];
    }
  }
  flat_store(call, "y", p.y);
  return LF_OK;
}

/* Undoes the steps of solve() from last to first, handing each y's gradient to its terms. */
lf_status reference_lfilter_backward(lf_call *call) {
  filter_problem p;
  if (!solve(call, &p)) return LF_SKIP;
  double *dy = flat_load(call, "dy");
  double *dx = flat_zeros(call, p.signals * p.samples);
  double *da = flat_zeros(call, p.channels * p.taps);
  double *db = flat_zeros(call, p.channels * p.taps);
  for (int64_t s = 0; s < p.signals; s++) {
    const int64_t first_tap = s % p.channels * p.taps;
    for (int64_t t = p.samples - 1; t >= 0; t--) {
      const int64_t now = s * p.samples + t;
      const double dsum = dy[now] / p.a[first_tap];
      for (int64_t k = 0; k < p.taps && k <= t; k++) {
        dx[now - k] += dsum * p.b[first_tap + k];
        db[first_tap + k] += dsum * p.x[now - k];
        da[first_tap + k] -= dsum * p.y[now - k];
        if (k > 0) dy[now - k] -= dsum * p.a[first_tap + k];
      }
    }
  }
  flat_store(call, "dx", dx);
  flat_store(call, "da", da);
  flat_store(call, "db", db);
  return LF_OK;
}
