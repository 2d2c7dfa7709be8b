/* Runs the input of a guided engine, and now and then follows the comparisons that the kernel
 * made. */
#include "fuzz/engine/guided.h"

#include "fuzz/engine/comparisons.h"

#include <string.h>

enum { FOLLOW_FROM = 250, FOLLOW_STEPS = 10, LAYOUTS_AT_THE_END = 6 };

/* `bytes` has room for the literals after its `fixed` bytes. */
static const test_case *run_with(loop *l, uint8_t *bytes, size_t fixed,
                                 const literal_set *literals) {
  const size_t literal_bytes = (size_t)literals->count * sizeof *literals->items;
  memcpy(bytes + fixed, literals->items, literal_bytes);
  return run_bytes(l, bytes, fixed + literal_bytes);
}

/* Adds literals for one comparison after another, and keeps those that have an effect. The path
 * that they lead to is then tried with other layouts. */
static void follow_comparisons(loop *l, const uint8_t *input, size_t input_size) {
  const signature *sig = &l->target->sig;
  const size_t fixed = decode_size(sig);
  uint8_t bytes[MAX_INPUT_BYTES] = {0};
  memcpy(bytes, input, input_size < fixed ? input_size : fixed);
  rng r = {hash_add(l->seed, l->slot->tally.cases)};
  literal_set kept = {0};
  static comparison_log last, latest;
  comparisons_record(&last);
  test_case c = *run_bytes(l, bytes, fixed);
  comparisons_record(NULL);
  suggestion next;
  for (int step = 0; step < FOLLOW_STEPS && comparisons_suggest(&last, sig, &c, &kept, &r, &next);
       step++) {
    comparisons_record(&latest);
    const test_case *tried = run_with(l, bytes, fixed, &next.literals);
    comparisons_record(NULL);
    if (!comparisons_took_effect(&latest, &next)) continue;
    kept = next.literals;
    last = latest;
    c = *tried;
  }
  for (int n = 0; kept.count && n < LAYOUTS_AT_THE_END; n++) {
    redraw_layouts(sig, &r, false, bytes);
    run_with(l, bytes, fixed, &kept);
  }
}

void run_input(loop *l, const uint8_t *bytes, size_t size) {
  if (size > ENGINE_BYTE && bytes[ENGINE_BYTE] >= FOLLOW_FROM)
    follow_comparisons(l, bytes, size);
  else
    run_bytes(l, bytes, size);
}
