/* What libFuzzer takes from us, in a worker and in a standalone binary: counters and a mutator. */
#ifndef FUZZ_ENGINE_LIBFUZZER_HOOKS_H
#define FUZZ_ENGINE_LIBFUZZER_HOOKS_H

#include "fuzz/engine/features.h"

/* libFuzzer's own mutator then makes `own_in_16` of 16 mutants. It is the one that can use the
 * operands of the kernel's comparisons. */
void libfuzzer_mutate_for(const loop *l, int own_in_16);

#endif
