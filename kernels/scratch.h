/* Temporary memory, from whoever runs the kernel. */
#ifndef KERNELS_SCRATCH_H
#define KERNELS_SCRATCH_H

#include <stddef.h>
#include <stdint.h>

typedef struct scratch_source {
  /* Returns zeroed memory, aligned for any type and never NULL. The owner frees it. */
  void *(*allocate)(void *owner, size_t bytes);
  void *owner;
} scratch_source;

static inline void *scratch_array(const scratch_source *scratch, int64_t count, size_t item_bytes) {
  return scratch->allocate(scratch->owner, (size_t)count * item_bytes);
}

static inline double *scratch_reals(const scratch_source *scratch, int64_t count) {
  return scratch_array(scratch, count, sizeof(double));
}

#endif
