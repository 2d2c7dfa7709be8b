/* What libFuzzer and AFL++ have in common: running an input, and feedback beside code coverage. */
#ifndef FUZZ_ENGINE_GUIDED_H
#define FUZZ_ENGINE_GUIDED_H

#include "fuzz/engine/loop.h"

enum { FEATURE_COUNT = 4096 };

/* Defined by the engine: counts a feature of the case as if it were an edge in the code. */
void engine_feature(unsigned feature);

/* Runs the input's case and, if its engine byte asks for it, those that its comparisons suggest. */
void run_input(loop *l, const uint8_t *bytes, size_t size);

#endif
