/* Tells AddressSanitizer, if it is in the process, which bytes a kernel may touch. */
#ifndef ORACLE_MODEL_POISON_H
#define ORACLE_MODEL_POISON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
void __asan_poison_memory_region(const volatile void *start, size_t bytes) __attribute__((weak));
void __asan_unpoison_memory_region(const volatile void *start, size_t bytes) __attribute__((weak));
#pragma GCC visibility pop

static inline bool can_poison(void) { return __asan_poison_memory_region != NULL; }

static inline void poison(const void *start, int64_t bytes) {
  if (can_poison()) __asan_poison_memory_region(start, (size_t)bytes);
}

static inline void unpoison(const void *start, int64_t bytes) {
  if (can_poison()) __asan_unpoison_memory_region(start, (size_t)bytes);
}

#endif
