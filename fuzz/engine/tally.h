/* What a run has counted: its cases, which of them were judged, and why the others were not. */
#ifndef FUZZ_ENGINE_TALLY_H
#define FUZZ_ENGINE_TALLY_H

#include "fuzz/generate/range_ends.h"
#include "fuzz/triage/survey.h"

#define MOST_COUNTED (UINT64_C(1) << 44) /* a count above this has been written over */

enum { MAX_REASONS = 16, REASON_BYTES = 200 };

/* The last place is kept for "other reasons". */
typedef struct {
  int count;
  struct {
    uint64_t cases;
    uint64_t wording; /* a hash of the text less its numbers */
    char text[REASON_BYTES];
  } items[MAX_REASONS];
} reason_counts;

typedef struct {
  uint64_t cases, skipped, unstable;
  uint64_t empty;  /* cases that passed, but whose results had no element to compare */
  uint64_t digest; /* of the cases, in any order */
  uint64_t judged_by_variant[MAX_VARIANTS];
  trait_tally tried;
  uint8_t reached[MAX_RANGE_ENDS]; /* not 0 for each of list_range_ends() that a judged case had */
  reason_counts skipped_because, unstable_because;
} tally;

void tally_skip(tally *t, const char *reason);
void tally_unstable(tally *t, const char *reason);

void tally_add(tally *sum, const tally *part);

/* The same for counts of another signature, whose operands are matched by name. */
void tally_add_by_name(tally *sum, const signature *own, const tally *part, const signature *other);

/* Whether the counts fit together. A tally lies in memory that a wild kernel can write, so call
 * this on a private copy before any other use. */
bool tally_is_sound(const tally *t);

#endif
