/* Feedback for a guided engine beside code coverage: a case's layouts count as edges in the code.
 */
#ifndef FUZZ_ENGINE_FEATURES_H
#define FUZZ_ENGINE_FEATURES_H

#include "fuzz/engine/loop.h"

enum { FEATURE_COUNT = 4096 };

/* Each engine defines this. */
void engine_feature(unsigned feature);

/* Decodes the input, reports the case's features, and runs it. */
const test_case *run_bytes(loop *l, const uint8_t *bytes, size_t size);

#endif
