/* Runs the input of a guided engine, and now and then follows the comparisons that the kernel
 * made. */
#include "fuzz/engine/guided.h"

#include "fuzz/engine/comparisons.h"

#include <string.h>

enum { FOLLOW_FROM = 250, FOLLOW_STEPS = 10 };

/* Adds a literal for one comparison after another, and keeps those that have an effect. */
static void follow_comparisons(loop *l, const uint8_t *input, size_t input_size) {
  const signature *sig = &l->target->sig;
  const size_t fixed = decode_size(sig);
  uint8_t bytes[MAX_INPUT_BYTES] = {0};
  memcpy(bytes, input, input_size < fixed ? input_size : fixed);
  rng r = {hash_add(l->seed, l->slot->tally.cases)};
  literal kept[MAX_LITERALS];
  int kept_count = 0;
  static comparison_log last, latest;
  comparisons_record(&last);
  test_case c = *run_bytes(l, bytes, fixed);
  comparisons_record(NULL);
  suggestion next;
  for (int step = 0; step < FOLLOW_STEPS; step++) {
    if (!comparisons_suggest(&last, sig, &c, kept, kept_count, &r, &next)) return;
    kept[kept_count] = next.literal;
    const size_t literal_bytes = (size_t)(kept_count + 1) * sizeof *kept;
    memcpy(bytes + fixed, kept, literal_bytes);
    comparisons_record(&latest);
    const test_case *tried = run_bytes(l, bytes, fixed + literal_bytes);
    comparisons_record(NULL);
    if (!comparisons_took_effect(&latest, &next)) continue;
    kept_count++;
    last = latest;
    c = *tried;
  }
}

void run_input(loop *l, const uint8_t *bytes, size_t size) {
  _Static_assert((int)FOLLOW_STEPS <= (int)MAX_LITERALS, "each step may add a literal");
  if (size > ENGINE_BYTE && bytes[ENGINE_BYTE] >= FOLLOW_FROM)
    follow_comparisons(l, bytes, size);
  else
    run_bytes(l, bytes, size);
}
