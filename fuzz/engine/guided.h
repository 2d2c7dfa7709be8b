/* Runs the input of a guided engine, and now and then follows the comparisons that the kernel made.
 */
#ifndef FUZZ_ENGINE_GUIDED_H
#define FUZZ_ENGINE_GUIDED_H

#include "fuzz/engine/features.h"

/* Runs the input's case and, if its engine byte asks for it, those that its comparisons suggest. */
void run_input(loop *l, const uint8_t *bytes, size_t size);

#endif
