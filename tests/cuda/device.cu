/* What --device cuda must show, on a GPU and on tests/gpu/scripted. */
#include "zoo.cuh"

#ifdef LF_CUDA_EMULATED
extern "C" void scripted_illegal_access();
extern "C" bool scripted_holds(const void *address, bool managed);
#endif

static bool lies_in(const void *address, bool managed) {
#ifdef LF_CUDA_EMULATED
  return scripted_holds(address, managed);
#else
  cudaPointerAttributes found{};
  cudaPointerGetAttributes(&found, address);
  return found.type == (managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice);
#endif
}

enum { WRITES_BEFORE = 1, READS_AFTER, BREAKS_THE_DEVICE };

template <int fault> __global__ void twice(floats x, floats y) {
  const int64_t i = threadIdx.x;
  y[i] = 2 * x[i];
  if (fault == WRITES_BEFORE && y.step > 1 && i == 0) y.data[-500] = 1;
  if (fault == READS_AFTER && x.step > 1) y[i] += (&x[x.columns - 1])[100];
  if (fault != BREAKS_THE_DEVICE || x.step != 0 || x.columns == 1) return;
#ifdef LF_CUDA_EMULATED
  scripted_illegal_access();
#else
  y.data[int64_t{1} << 40] = 1;
#endif
}

/* It does not wait for its kernel. */
template <int fault> static lf_status run_doubled(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  if (lf_tensor(call, "x")->device.device_type != kDLCUDA || !lies_in(x.data, false))
    return lf_broken(call, "x is not in the device's own memory");
  twice<fault><<<1, x.columns>>>(x, y);
  return LF_OK;
}

#define VECTORS "x: f32[N] -> y: f32[N] where N in 1..8, all is not huge"
CORRECT(doubled, VECTORS);
FAULTY(doubled, WRITES_BEFORE, VECTORS);
FAULTY(doubled, READS_AFTER, VECTORS);
FAULTY(doubled, BREAKS_THE_DEVICE, VECTORS);

static lf_status doubled_on_host(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  if (!lies_in(x.data, true)) return lf_broken(call, "the host cannot read x");
  for (int64_t i = 0; i < x.columns; i++) y[i] = x[i] + x[i];
  return LF_OK;
}

LF_ON_LOAD(with_reference) {
  const lf_variant variant{"kernel", doubled};
  lf_target target{};
  target.size = sizeof target;
  target.name = "with_reference";
  target.signature = VECTORS ", y may be x";
  target.variants = &variant;
  target.variant_count = 1;
  target.reference = doubled_on_host;
  lf_register(&target);
}
