/* Runs the input of a guided engine, and now and then follows the comparisons that the kernel
 * made. */
#include "fuzz/engine/guided.h"

#include "fuzz/engine/suggestions.h"

#include <string.h>

enum { FOLLOW_FROM = 250, FOLLOW_STEPS = 10, LAYOUTS_AT_THE_END = 6 };

/* `bytes` has room for the literals after its `fixed` bytes. Tells whether the case was judged. */
static bool run_with(loop *l, uint8_t *bytes, size_t fixed, const literal_set *literals,
                     test_case *c) {
  const uint64_t skipped = l->slot->tally.skipped;
  const size_t literal_bytes = (size_t)literals->count * sizeof *literals->items;
  memcpy(bytes + fixed, literals->items, literal_bytes);
  case_copy(&l->target->sig, c, run_bytes(l, bytes, fixed + literal_bytes));
  return l->slot->tally.skipped == skipped;
}

/* Adds literals for one comparison after another, and keeps those that have an effect. The path
 * that they lead to is then tried with other layouts, until the kernel skips one. */
static void follow_comparisons(loop *l, const uint8_t *input, size_t input_size) {
  const signature *sig = &l->target->sig;
  const size_t fixed = decode_size(sig);
  uint8_t bytes[MAX_INPUT_BYTES] = {0};
  memcpy(bytes, input, input_size < fixed ? input_size : fixed);
  rng r = {hash_add(l->seed, l->slot->tally.cases)};
  literal_set kept = {0};
  static comparison_log last, latest;
  comparisons_record(&last);
  test_case c, tried;
  bool is_judged = run_with(l, bytes, fixed, &kept, &c);
  comparisons_record(NULL);
  suggestion next;
  for (int step = 0; step < FOLLOW_STEPS && comparisons_suggest(&last, sig, &c, &kept, &r, &next);
       step++) {
    redraw_values(&r, bytes); /* or these cases would add nothing for faults that need a value */
    comparisons_record(&latest);
    const bool was_judged = run_with(l, bytes, fixed, &next.literals, &tried);
    comparisons_record(NULL);
    if (!comparisons_took_effect(&latest, &next)) continue;
    kept = next.literals;
    last = latest;
    c = tried;
    is_judged = was_judged;
  }
  for (int n = 0; kept.count && is_judged && n < LAYOUTS_AT_THE_END; n++) {
    redraw_layouts(sig, &r, false, bytes);
    if (batch_length(l, l->slot->tally.cases) == 1) redraw_values(&r, bytes);
    is_judged = run_with(l, bytes, fixed, &kept, &tried);
  }
}

void run_input(loop *l, const uint8_t *bytes, size_t size) {
  if (size > ENGINE_BYTE && bytes[ENGINE_BYTE] >= FOLLOW_FROM)
    follow_comparisons(l, bytes, size);
  else
    run_bytes(l, bytes, size);
}
