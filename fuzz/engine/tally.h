/* What a run has counted: its cases, which of them were judged, and why the others were not. */
#ifndef FUZZ_ENGINE_TALLY_H
#define FUZZ_ENGINE_TALLY_H

#include "fuzz/triage/survey.h"

typedef struct {
  uint64_t cases, skipped, unstable;
  uint64_t digest; /* of the cases, in any order */
  trait_tally tried;
} tally;

void tally_add(tally *sum, const tally *part);

/* Whether the counts fit together. A tally lies in memory that a wild kernel can write, so call
 * this on a private copy before any other use. */
bool tally_is_sound(const tally *t);

#endif
