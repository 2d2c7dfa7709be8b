/* What libFuzzer takes from us, in a worker and in a standalone binary: counters and a mutator. */
#include "fuzz/engine/guided.h"

#include <string.h>

#pragma GCC visibility push(default)
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);
#pragma GCC visibility pop

__attribute__((section("__libfuzzer_extra_counters"), used,
               aligned(64))) static uint8_t features[FEATURE_COUNT];

static const loop *running;
static int own_share;

static void count_feature(unsigned feature) { features[feature] = 1; }

void libfuzzer_attach(loop *l, int own_in_16) {
  l->count_feature = count_feature;
  running = l;
  own_share = own_in_16;
}

/* Bytes mean something by their place, so most mutations keep them there. Fresh draws are mixed in,
 * since most layout faults add no coverage until they strike. */
static size_t mutate(uint8_t *bytes, size_t size, size_t most, rng r, bool *is_fresh) {
  const size_t fixed = (size_t)min64((int64_t)decode_size(&running->target->sig), (int64_t)most);
  const int64_t form = rng_below(&r, 16);
  if (form < own_share && size > 0) {
    size = LLVMFuzzerMutate(bytes, size, most);
    if (form == 0 || size <= SIZE_BYTE) return size;
  } else if (form < 10 || size < decode_size(&running->target->sig)) {
    random_bytes(&r, bytes, fixed);
    *is_fresh = true;
    return fixed;
  } else {
    /* Most bytes belong to traits that a case does not have, so change many. */
    for (int64_t n = 1 + rng_below(&r, (int64_t)fixed / 4); n > 0; n--)
      bytes[rng_below(&r, (int64_t)fixed)] = (uint8_t)rng_next(&r);
    bytes[ENGINE_BYTE] = (uint8_t)rng_next(&r);
  }
  /* Long loops look like new coverage, so the corpus leans to large cases. Its mutants must not. */
  if (!rng_one_in(&r, 16)) bytes[SIZE_BYTE] = (uint8_t)rng_next(&r);
  return size;
}

/* A mutant starts a batch, and the next inputs are that mutant with other layouts. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
  static struct {
    uint8_t bytes[MAX_INPUT_BYTES];
    size_t size;
    bool is_fresh;
    uint64_t left;
  } batch;
  const signature *sig = &running->target->sig;
  const uint64_t cases = running->slot->tally.cases;
  rng r = {hash_add(seed, cases)};
  if (batch.left && batch.size <= most) {
    batch.left--;
    memcpy(bytes, batch.bytes, batch.size);
    redraw_layouts(sig, &r, !batch.is_fresh && batch.left % 2, bytes);
    return batch.size;
  }
  batch.is_fresh = false;
  batch.size = mutate(bytes, size, most, r, &batch.is_fresh);
  const bool is_whole = batch.size >= decode_size(sig) && batch.size <= MAX_INPUT_BYTES;
  batch.left = is_whole ? batch_length(running, cases) - 1 : 0;
  if (batch.left) memcpy(batch.bytes, bytes, batch.size);
  return batch.size;
}
