/* Finds out by experiment how a kernel has misread a layout. Grouping tells two faults of one
 * operand apart by this, and the explanation puts it in words. */
#ifndef FUZZ_TRIAGE_FIND_MISREADINGS_H
#define FUZZ_TRIAGE_FIND_MISREADINGS_H

#include "fuzz/triage/misread.h"
#include "fuzz/triage/witness.h"

typedef struct {
  /* For each misreading that gives the kernel's result, a bit for each operand that is misread. */
  uint32_t operands[MISREAD_COUNT];
  bool by_address; /* a 32-bit index was told by where the kernel strayed, not by its results */
} misreadings;

/* Whether wrong address arithmetic could explain the witness, and experiments on it are cheap. */
bool is_about_addresses(const witness *w);

/* The witness must be reduced. There may be none. */
misreadings find_misreadings(executor *ex, const witness *w);

/* A bit for each kind that was found. */
unsigned misreading_kinds(const misreadings *found);

#endif
