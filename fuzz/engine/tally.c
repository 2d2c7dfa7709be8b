#include "fuzz/engine/tally.h"

void tally_add(tally *sum, const tally *part) {
  sum->cases += part->cases;
  sum->skipped += part->skipped;
  sum->unstable += part->unstable;
  sum->digest += part->digest;
  for (int i = 0; i < MAX_TENSORS; i++) {
    for (int t = 0; t < TRAIT_COUNT; t++) sum->tried.exercised[i][t] += part->tried.exercised[i][t];
    for (int v = 0; v < MAX_VARIANTS; v++) sum->tried.passed[v][i] |= part->tried.passed[v][i];
  }
}

bool tally_is_sound(const tally *t) {
  /* The worker may count on while the copy is made, so the counts are not held to one another. */
  const uint64_t most = UINT64_C(1) << 44;
  bool sound = t->cases < most && t->skipped < most && t->unstable < most;
  for (int i = 0; i < MAX_TENSORS; i++)
    for (int bit = 0; bit < TRAIT_COUNT; bit++) sound &= t->tried.exercised[i][bit] < most;
  return sound;
}
