/* Which variations of a target are fuzzed, and how its turn is shared among them. */
#ifndef FUZZ_CAMPAIGN_VARIATION_PLAN_H
#define FUZZ_CAMPAIGN_VARIATION_PLAN_H

#include "fuzz/campaign/schedule.h"

typedef struct {
  const target *target;
  uint64_t cases;       /* UINT64_MAX for no limit */
  double share;         /* of the turn's time; all add up to 1 */
  uint64_t least_cases; /* for which it may take more than that */
} planned_variation;

typedef struct {
  planned_variation *items; /* the listed target first */
  int count;
  json_t *summary;  /* for the key "variations" of the target's entry, or NULL if it has none */
  json_t *warnings; /* of its source, or NULL */
} variation_plan;

/* Has the source explore, if both the target and the run do. With `cases_are_own`, the turn's
 * cases are the listed target's, and each variation gets those that its source asks for. */
variation_plan plan_variations(executor *ex, const turn *next, uint64_t seed, bool explores,
                               bool cases_are_own);

/* Counts a variation in the summary: as tried, as dropped for that failure, or as left untried. */
void note_tried(variation_plan *plan, const target *t, uint64_t cases);
void note_dropped(variation_plan *plan, const outcome *on_plain_layouts);
void note_cut_short(variation_plan *plan); /* one had time for only some of its cases */
void note_untried(variation_plan *plan);

void variation_plan_free(variation_plan *plan);

#endif
