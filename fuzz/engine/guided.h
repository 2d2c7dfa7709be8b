/* What the guided engines share. A standalone binary uses all but run_input(). */
#ifndef FUZZ_ENGINE_GUIDED_H
#define FUZZ_ENGINE_GUIDED_H

#include "fuzz/engine/loop.h"

enum { FEATURE_COUNT = 4096 };

/* In features.c: decodes the input, reports the case's features, and runs it. */
const test_case *run_bytes(loop *l, const uint8_t *bytes, size_t size);

/* In guided.c: runs the input's case and, if its engine byte asks for it, the cases that its
 * comparisons suggest. */
void run_input(loop *l, const uint8_t *bytes, size_t size);

/* In libfuzzer_hooks.c: has libFuzzer count the loop's features and use our mutator. `own_in_16` of
 * 16 mutants are left to libFuzzer's own, which can use the operands of the kernel's comparisons.
 */
void libfuzzer_attach(loop *l, int own_in_16);

#endif
