/* Checks on cases and outcomes that come from a process that ran a kernel, whose wild writes may
 * have reached them. Each is safe on any bytes. Call them on a private copy. */
#ifndef FUZZ_WORKER_SOUNDNESS_H
#define FUZZ_WORKER_SOUNDNESS_H

#include "oracle/model/verdict.h"

static inline bool is_bool(const volatile void *flag) {
  return *(const volatile unsigned char *)flag <= 1;
}

static inline bool is_index(int64_t index, int64_t count) { return index >= 0 && index < count; }

/* Whether it is a valid case of the signature, with all its values from the seed. */
bool case_is_sound(const signature *sig, const test_case *c);

/* An outcome that makes no sense becomes that of wild writes. `sig` and `c` are its case, which
 * must be sound, or both NULL. */
void outcome_distrust(outcome *out, const signature *sig, const test_case *c, int module_count);

/* A fatal crash: the kernel wrote over the harness. */
void outcome_of_wild_writes(outcome *out);

#endif
