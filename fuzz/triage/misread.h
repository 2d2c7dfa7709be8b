/* The ways in which kernels commonly mistake a layout, as the addresses that they then use. */
#ifndef FUZZ_TRIAGE_MISREAD_H
#define FUZZ_TRIAGE_MISREAD_H

#include "oracle/tensor/traits.h"

typedef enum {
  MISREAD_CONTIGUOUS,
  MISREAD_NO_OFFSET,
  MISREAD_UNIT_LAST_STRIDE,
  MISREAD_PACKED_PITCH,
  MISREAD_DIM_ORDER,
  MISREAD_32_BIT,
  MISREAD_NO_SIGN,
  MISREAD_COUNT
} misreading;

typedef struct {
  const char *id, *words, *fix;
} misreading_info;

extern const misreading_info MISREADINGS[MISREAD_COUNT];

typedef struct {
  layout as;
  int64_t wrap_unit; /* the 32 bits count so many bytes */
  enum { WRAP_NONE, WRAP_SIGNED, WRAP_UNSIGNED } wrap;
  bool wraps_offset; /* the offset is part of the sum that wraps */
} mistake;

/* A misreading has several forms, such as one for each other order of dims. False past the last. */
bool mistake_for(const layout *l, misreading kind, int form, mistake *m);

/* The storage byte used for the element of this row-major index. */
int64_t mistaken_address(const mistake *m, int64_t index);

static inline int64_t true_address(const layout *l, int64_t index) {
  return mistaken_address(&(mistake){.as = *l}, index);
}

#endif
