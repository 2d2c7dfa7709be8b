/* SplitMix64, always from the same seed, so that every mutant meets the same trials. */
#ifndef MUTATION_CHANCE_H
#define MUTATION_CHANCE_H

#include <stdint.h>

static inline uint64_t random_bits(void) {
  static uint64_t state;
  uint64_t bits = state += 0x9e3779b97f4a7c15u;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
  return bits ^ bits >> 31;
}

/* Both ends included. */
static inline int64_t random_integer(int64_t least, int64_t most) {
  return least + (int64_t)(random_bits() % (uint64_t)(most - least + 1));
}

/* From -1 to 1, with a full mantissa. */
static inline double random_fraction(void) { return (double)(int64_t)random_bits() * 0x1p-63; }

#endif
