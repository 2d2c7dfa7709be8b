/* The seeded random engine. A case depends on the seed, the target's name and its number only. */
#include "fuzz/engine/loop.h"

void next_random_input(loop *l, uint8_t *bytes) {
  rng r = {hash_add(l->seed, l->slot->position++ * l->stream_count + l->stream)};
  random_bytes(&r, bytes, decode_size(&l->target->sig));
}

void run_random(loop *l) {
  const signature *sig = &l->target->sig;
  for (uint8_t bytes[MAX_INPUT_BYTES];;) {
    test_case *c = loop_next(l);
    next_random_input(l, bytes);
    decode_case(sig, bytes, decode_size(sig), NULL, c);
    loop_run(l);
  }
}
