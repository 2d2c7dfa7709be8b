/* Tells AddressSanitizer, if it is in the process, which bytes a kernel may touch. */
#ifndef ORACLE_TENSOR_POISON_H
#define ORACLE_TENSOR_POISON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
void __asan_poison_memory_region(const volatile void *start, size_t bytes) __attribute__((weak));
void __asan_unpoison_memory_region(const volatile void *start, size_t bytes) __attribute__((weak));
void __asan_get_shadow_mapping(size_t *scale, size_t *offset) __attribute__((weak));
void *__asan_region_is_poisoned(void *start, size_t bytes) __attribute__((weak));
#pragma GCC visibility pop

/* OSS-Fuzz turns down a binary without ASan that has a direct call of one of ASan's functions. So
 * they are called through pointers, which the compiler must not see through. A static pointer would
 * not do: it stays NULL where the runtime is preloaded. */
#define INDIRECTLY(function) ((__typeof__(&(function)) volatile){function})

static inline bool can_poison(void) { return __asan_poison_memory_region != NULL; }

static inline void poison(const void *start, int64_t bytes) {
  if (can_poison()) INDIRECTLY(__asan_poison_memory_region)(start, (size_t)bytes);
}

static inline void unpoison(const void *start, int64_t bytes) {
  if (can_poison()) INDIRECTLY(__asan_unpoison_memory_region)(start, (size_t)bytes);
}

/* As unpoison() on each of `count` elements, without a call for each. A shadow byte tells how many
 * of its 8 bytes may be touched, from the first on: 0 stands for all, and a negative for none. */
static inline void unpoison_each(const char *first, int64_t count, int64_t step, int64_t item) {
  size_t scale, offset;
  INDIRECTLY(__asan_get_shadow_mapping)(&scale, &offset);
  for (int64_t i = 0; i < count; i++) {
    const uintptr_t start = (uintptr_t)(first + i * step), end = start + (uintptr_t)item;
    int8_t *shadow = (int8_t *)((start >> scale) + offset);
    for (; shadow < (int8_t *)((end >> scale) + offset); shadow++) *shadow = 0;
    const int8_t rest = (int8_t)(end & ((1U << scale) - 1));
    if (rest && *shadow && *shadow < rest) *shadow = rest;
  }
}

#endif
