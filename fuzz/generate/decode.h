/* The one decoder from bytes to cases, for every engine. Any bytes give a valid case, missing bytes
 * count as 0, and all zeros give the smallest contiguous case.
 *
 * Each decision has its own place in the bytes, so a mutation changes one thing. */
#ifndef FUZZ_GENERATE_DECODE_H
#define FUZZ_GENERATE_DECODE_H

#include "oracle/model/case.h"

/* Sets one number of the case outright, which is how a comparison's operand gets into it. */
typedef struct {
  uint8_t kind;
  uint8_t index; /* of the symbol or the tensor */
  uint8_t dim;   /* within a group or a tensor */
  uint8_t unused[5];
  int64_t value; /* in elements */
} literal;

enum {
  LITERAL_NONE,
  LITERAL_SYMBOL,
  LITERAL_RANK,
  LITERAL_STRIDE,
  LITERAL_OFFSET,
  LITERAL_STYLE,
  LITERAL_KINDS
};

enum {
  MAX_LITERALS = 12,
  MAX_INPUT_BYTES = 1024,
  SIZE_BYTE = 0,   /* how large the tensors may be */
  ENGINE_BYTE = 3, /* the decoder leaves this one to the engine */
};

/* Overrules the bytes' choice of traits. */
typedef struct {
  int operand; /* the only one that is not contiguous, or NONE for all alike */
  traits wanted;
} steering;

/* Where the literals start. Random bytes of this length make a random case. */
size_t decode_size(const signature *sig);

void random_bytes(rng *r, uint8_t *bytes, size_t size);

/* Draws anew the bytes that decide the layouts, and ENGINE_BYTE. The shapes, dtypes and values
 * stay. With `slightly`, it changes only a few of them. */
void redraw_layouts(const signature *sig, rng *r, bool slightly, uint8_t *bytes);

/* Draws anew the bytes that decide the values and their style. */
void redraw_values(rng *r, uint8_t *bytes);

/* `steer` may be NULL. */
void decode_case(const signature *sig, const uint8_t *bytes, size_t size, const steering *steer,
                 test_case *c);

/* The shapes of the last input that decode_next() saw. Start it as {0}, for each signature. */
typedef struct {
  size_t size;
  uint8_t bytes[MAX_INPUT_BYTES]; /* with all that decides no shape or dtype set to 0 */
  test_case plain;
} decoded_shapes;

/* Gives the same case as decode_case(), but sooner if the shapes and dtypes are the last ones. */
void decode_next(const signature *sig, const uint8_t *bytes, size_t size, decoded_shapes *last,
                 test_case *c);

#endif
