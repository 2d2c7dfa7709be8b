/* Checks a launch against the limits of a GPU, and runs its blocks. */
#include "cuda/runtime/fibers.h"
#include "cuda/runtime/runtime.h"

#include <pthread.h>

/* A launch of LARGE_LAUNCH threads is not timed as a whole, but block by block. So that a call
 * still ends, its large launches may have MOST_LARGE_THREADS in all. */
#define LARGE_LAUNCH 0x1p14
#define MOST_LARGE_THREADS 0x1p28

uint3 threadIdx, blockIdx, blockDim, gridDim;

static pthread_mutex_t device = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool in_kernel __attribute__((tls_model("initial-exec")));
static _Thread_local int last_error;
static double large_threads;

int *lf_cuda_last_error(void) { return &last_error; }

bool is_in_kernel(void) { return in_kernel; }

static double volume(uint3 size) { return (double)size.x * size.y * size.z; }

static void check_size(const char *what, uint3 size, uint3 most) {
  if (size.x > most.x || size.y > most.y || size.z > most.z)
    lf_cuda_fault("a launch with a %s of (%u, %u, %u), past the limit of (%u, %u, %u)", what,
                  size.x, size.y, size.z, most.x, most.y, most.z);
}

static void check_limits(const lf_cuda_launch *launch) {
  check_size("grid", launch->grid, (uint3){INT32_MAX, 65535, 65535});
  check_size("block", launch->block, (uint3){1024, 1024, 64});
  if (volume(launch->block) > MOST_THREADS)
    lf_cuda_fault("a launch with %.0f threads in a block, past the limit of %d",
                  volume(launch->block), MOST_THREADS);
  if (launch->shared_bytes > shared_allowed_bytes())
    lf_cuda_fault("a launch with %zu bytes of dynamic shared memory, past the limit of %zu",
                  launch->shared_bytes, shared_allowed_bytes());
}

static void run_block(const lf_cuda_launch *launch, bool is_large) {
  shared_begin_block();
  block_run(launch);
  shared_end_block();
  if (!is_large) return;
  note_progress();
  large_threads += volume(blockDim);
  if (large_threads > MOST_LARGE_THREADS) give_up("a call that launches over 2^28 threads");
}

bool lf_cuda_run(const lf_cuda_launch *launch) {
  if (in_kernel) give_up("a launch from inside a kernel");
  check_limits(launch);
  const double threads = volume(launch->grid) * volume(launch->block);
  if (threads == 0) return false;
  pthread_mutex_lock(&device);
  in_kernel = true;
  gridDim = launch->grid;
  blockDim = launch->block;
  shared_begin_launch(launch->shared_bytes);
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++)
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
        run_block(launch, threads >= LARGE_LAUNCH);
  in_kernel = false;
  pthread_mutex_unlock(&device);
  return true;
}

static unsigned calls;

unsigned char lf_cuda_undefined_byte(void) {
  static const unsigned char bytes[] = {0xff, 0x7b, 0xfb}; /* as floats: NaN, and two huge ones */
  return bytes[calls % sizeof bytes];
}

void launch_end_call(void) {
  calls++;
  large_threads = last_error = 0;
  if (!in_kernel) return;
  fibers_discard();
  in_kernel = false;
  pthread_mutex_unlock(&device);
}
