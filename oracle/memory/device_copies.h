/* Guarded storage in the memory of a real device: for each call, a copy of the host's pages. */
#ifndef ORACLE_MEMORY_DEVICE_COPIES_H
#define ORACLE_MEMORY_DEVICE_COPIES_H

#include "oracle/memory/storage.h"

/* A function that returns text gives NULL on success, and else the cause. */
typedef struct {
  const char *(*start)(void); /* once, in the process that makes the calls */
  /* With `shared`, the host's code can use the memory too. */
  const char *(*allocate)(char **memory, size_t bytes, bool shared);
  void (*release)(char *memory);
  const char *(*copy)(void *to, const void *from, size_t bytes); /* and waits for it */
} device_memory;

/* The sources whose tensors it holds must set `may_copy_storage`. */
guarded_storage *device_copies_new(const device_memory *device);

#endif
