/* From a case back to bytes, so that a case file can seed an engine. */
#ifndef FUZZ_GENERATE_ENCODE_H
#define FUZZ_GENERATE_ENCODE_H

#include "fuzz/generate/decode.h"

typedef struct {
  uint8_t bytes[MAX_INPUT_BYTES];
  size_t size;
} engine_input;

/* The most bytes that the decoder reads. */
static inline size_t longest_input(const signature *sig) {
  return decode_size(sig) + MAX_LITERALS * sizeof(literal);
}

/* Tells whether the bytes give the case's very dtypes, scalars, shapes and layouts. If not, as when
 * the literals run out or an operand is aliased, they give a case near it. Values are not kept. */
bool encode_case(const signature *sig, const test_case *c, engine_input *input);

#endif
