/* Integer helpers and a seeded generator. */
#ifndef SUPPORT_NUMBERS_H
#define SUPPORT_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t abs64(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t clamp64(int64_t a, int64_t low, int64_t high) {
  return max64(low, min64(a, high));
}
static inline int64_t round_up(int64_t a, int64_t unit) { return (a + unit - 1) / unit * unit; }

/* The product of two non-negative numbers, held at 2^58 so that sums of a few cannot overflow. */
static inline int64_t capped_product(int64_t a, int64_t b) {
  const int64_t cap = INT64_C(1) << 58;
  int64_t product;
  return __builtin_mul_overflow(a, b, &product) ? cap : min64(product, cap);
}

/* For the exponent of a normal double. */
static inline double power_of_two(int exponent) {
  const union {
    uint64_t bits;
    double value;
  } power = {(uint64_t)(exponent + 1023) << 52};
  return power.value;
}

/* SplitMix64's finaliser. Case format 1 derives values with it, so it never changes. */
static inline uint64_t mix64(uint64_t x) {
  x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
  return x ^ (x >> 31);
}

/* Folds a number into a hash. Part of case format 1, as is hash_name(). */
static inline uint64_t hash_add(uint64_t hash, uint64_t number) {
  return mix64(hash * UINT64_C(0x9e3779b97f4a7c15) + number + 1);
}

static inline uint64_t hash_name(uint64_t hash, const char *name) {
  for (; *name; name++) hash = hash_add(hash, (unsigned char)*name);
  return hash;
}

typedef struct {
  uint64_t state;
} rng;

static inline uint64_t rng_next(rng *r) { return mix64(r->state += UINT64_C(0x9e3779b97f4a7c15)); }

/* A number in 0..count-1, for a count from 1 to 2^32. */
static inline int64_t rng_below(rng *r, int64_t count) {
  return (int64_t)(((rng_next(r) >> 32) * (uint64_t)count) >> 32);
}

static inline bool rng_one_in(rng *r, int64_t count) { return rng_below(r, count) == 0; }

#define RNG_PICK(r, array) ((array)[rng_below(r, (int64_t)(sizeof(array) / sizeof *(array)))])

#endif
