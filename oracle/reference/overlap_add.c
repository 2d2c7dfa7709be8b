#include "oracle/reference/flat.h"
#include "oracle/reference/reference.h"

#include <string.h>

/* For each element of the frames, the index of the signal's element that it lands on. */
static const int64_t *landing_places(lf_call *call, const char *frames_name, bool axis0) {
  const int64_t count = flat_count(lf_tensor(call, frames_name));
  const int64_t frames = flat_extent(call, frames_name, axis0 ? 0 : -1);
  const int64_t length = flat_extent(call, frames_name, axis0 ? 1 : -2);
  const int64_t hop = lf_int(call, "hop");
  const int64_t batch = count / (frames * length);
  const int64_t samples = (frames - 1) * hop + length;
  int64_t *places = lf_scratch(call, (size_t)count * sizeof *places);
  for (int64_t b = 0; b < batch; b++) {
    for (int64_t f = 0; f < frames; f++) {
      for (int64_t l = 0; l < length; l++) {
        const int64_t t = f * hop + l;
        if (axis0) {
          places[(f * length + l) * batch + b] = t * batch + b;
        } else {
          places[(b * length + l) * frames + f] = b * samples + t;
        }
      }
    }
  }
  return places;
}

/* Doubles would lose an i64's low bits. Unsigned sums wrap to the bits of the signed ones. */
static void add_integers(const DLTensor *x, const int64_t *places, const DLTensor *y) {
  const int64_t count = flat_count(x);
  if (count == 0) return;
  memset(lf_data(y), 0, (size_t)flat_count(y) * y->dtype.bits / 8);
  for (int64_t i = 0; i < count; i++) {
    if (x->dtype.bits == 32) {
      ((uint32_t *)lf_data(y))[places[i]] += ((const uint32_t *)lf_data(x))[i];
    } else {
      ((uint64_t *)lf_data(y))[places[i]] += ((const uint64_t *)lf_data(x))[i];
    }
  }
}

static lf_status add_frames(lf_call *call, bool axis0) {
  const DLTensor *frames = lf_tensor(call, "x");
  const DLTensor *signal = lf_tensor(call, "y");
  const int64_t *places = landing_places(call, "x", axis0);
  if (frames->dtype.code == kDLInt) {
    add_integers(frames, places, signal);
    return LF_OK;
  }
  const int64_t count = flat_count(frames);
  const int64_t parts = frames->dtype.code == kDLComplex ? 2 : 1;
  const double *x = flat_load(call, "x");
  double *y = flat_zeros(call, flat_count(signal) * parts);
  for (int64_t i = 0; i < count; i++) {
    for (int64_t part = 0; part < parts; part++) y[places[i] * parts + part] += x[i * parts + part];
  }
  flat_store(call, "y", y);
  return LF_OK;
}

static lf_status cut_frames(lf_call *call, bool axis0) {
  const DLTensor *frames = lf_tensor(call, "dx");
  const int64_t *places = landing_places(call, "dx", axis0);
  const int64_t count = flat_count(frames);
  const int64_t bytes = frames->dtype.bits / 8;
  const char *dy = lf_data(lf_tensor(call, "dy"));
  char *dx = lf_data(frames);
  for (int64_t i = 0; i < count; i++) memcpy(dx + i * bytes, dy + places[i] * bytes, (size_t)bytes);
  return LF_OK;
}

lf_status reference_overlap_add(lf_call *call) { return add_frames(call, false); }
lf_status reference_overlap_add_axis0(lf_call *call) { return add_frames(call, true); }
lf_status reference_overlap_add_backward(lf_call *call) { return cut_frames(call, false); }
lf_status reference_overlap_add_axis0_backward(lf_call *call) { return cut_frames(call, true); }
