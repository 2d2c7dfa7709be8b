/* A scripted CUDA runtime with a real one's traps: it is useless in a fork of a process that has
 * used it, and after an illegal access. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOT_INITIALISED = 3, ILLEGAL_ADDRESS = 700, MOST_BLOCKS = 256, ALIGNMENT = 256 };

static pid_t started_in;
static unsigned lasting_error;
static struct {
  char *start;
  size_t bytes;
  bool managed;
} blocks[MOST_BLOCKS];

static unsigned use(void) {
  if (!started_in) started_in = getpid();
  return started_in == getpid() ? lasting_error : NOT_INITIALISED;
}

/* Only as aligned as a real allocation must be. */
static unsigned allocate(void **memory, size_t bytes, bool managed) {
  int free_place = 0;
  while (blocks[free_place].start) free_place++;
  char *start = (char *)aligned_alloc(4096, bytes / 4096 * 4096 + 8192) + ALIGNMENT;
  *memory = blocks[free_place].start = start;
  blocks[free_place].bytes = bytes;
  blocks[free_place].managed = managed;
  return use();
}

unsigned cudaMalloc(void **memory, size_t bytes) { return allocate(memory, bytes, false); }
unsigned cudaMallocManaged(void **memory, size_t bytes, unsigned flags) {
  return allocate(memory, bytes, flags == 1);
}

unsigned cudaFree(void *memory) {
  for (int i = 0; i < MOST_BLOCKS; i++)
    if (blocks[i].start == memory) blocks[i].start = NULL;
  free((char *)memory - ALIGNMENT);
  return use();
}

unsigned cudaMemcpy(void *to, const void *from, size_t bytes, unsigned kind) {
  memcpy(to, from, bytes);
  return kind == 4 ? use() : 1;
}

unsigned cudaGetDeviceCount(int *count) {
  *count = 1;
  return use();
}

unsigned cudaDeviceSynchronize(void) { return use(); }
unsigned cudaGetLastError(void) { return use(); }

const char *cudaGetErrorString(unsigned code) {
  return code == ILLEGAL_ADDRESS ? "an illegal memory access was encountered" : "another error";
}

/* For the kernels of device.cu. */

void scripted_illegal_access(void) { lasting_error = ILLEGAL_ADDRESS; }

bool scripted_holds(const char *address, bool managed) {
  for (int i = 0; i < MOST_BLOCKS; i++)
    if (blocks[i].start && (size_t)(address - blocks[i].start) < blocks[i].bytes)
      return blocks[i].managed == managed;
  return false;
}
