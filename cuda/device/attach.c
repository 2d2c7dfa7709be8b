/* The GPU as a real_device. nvcc links this into a module that is built for --device cuda. */
#include "fuzz/worker/device.h"

#include <stdio.h>

/* From NVIDIA's runtime, so that layoutfuzz builds without it. Its enums are `unsigned` here. */
unsigned cudaGetDeviceCount(int *count);
unsigned cudaMalloc(void **memory, size_t bytes);
unsigned cudaMallocManaged(void **memory, size_t bytes, unsigned flags);
unsigned cudaFree(void *memory);
unsigned cudaMemcpy(void *to, const void *from, size_t bytes, unsigned kind);
unsigned cudaDeviceSynchronize(void);
unsigned cudaGetLastError(void);
const char *cudaGetErrorString(unsigned code);
enum { ATTACH_GLOBAL = 1, COPY_BY_ADDRESS = 4, NO_KERNEL_IMAGE = 209, UNSUPPORTED_PTX = 222 };

static const char *failure(const char *doing, unsigned code) {
  static char text[MAX_DETAIL];
  if (!code) return NULL;
  snprintf(text, sizeof text, "%s: %s", doing, cudaGetErrorString(code));
  return text;
}

static const char *start(void) {
  int count;
  return failure("--device cuda found no GPU that it can use", cudaGetDeviceCount(&count));
}

static const char *allocate(char **memory, size_t bytes, bool shared) {
  void *given = NULL;
  const unsigned code =
      shared ? cudaMallocManaged(&given, bytes, ATTACH_GLOBAL) : cudaMalloc(&given, bytes);
  *memory = given;
  return failure("cannot allocate a tensor on the GPU", code);
}

static void release(char *memory) { cudaFree(memory); }

/* A copy to the GPU may return before it is done, and a kernel's stream need not wait for it. */
static const char *copy(void *to, const void *from, size_t bytes) {
  const unsigned code = cudaMemcpy(to, from, bytes, COPY_BY_ADDRESS);
  return failure("cannot copy a tensor to or from the GPU", code ? code : cudaDeviceSynchronize());
}

/* An error that a second wait gives again is one that lasts. A launch that was only turned down
 * shows in the outputs that it has not written. */
static const char *finish(lf_call *call) {
  const unsigned lasting = cudaDeviceSynchronize() ? cudaDeviceSynchronize() : 0;
  const unsigned of_launch = cudaGetLastError();
  if (of_launch == NO_KERNEL_IMAGE || of_launch == UNSUPPORTED_PTX)
    lf_broken(call, "%s; build for this GPU with -- -arch=native", cudaGetErrorString(of_launch));
  return failure("CUDA error", lasting);
}

/* Before the constructors that register targets. The linker is given its name. */
__attribute__((constructor(101))) void lf_cuda_attach(void);
void lf_cuda_attach(void) {
  static const real_device gpu = {{start, allocate, release, copy}, finish};
  lf_attach_device(&gpu);
}
