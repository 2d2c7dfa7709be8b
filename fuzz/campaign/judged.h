/* Turns a run's counts into the facts that say what it did not check. */
#ifndef FUZZ_CAMPAIGN_JUDGED_H
#define FUZZ_CAMPAIGN_JUDGED_H

#include "fuzz/engine/tally.h"

/* skipped_because, unstable_because, judged_by_variant, unjudged_traits and unreached_ends. */
json_t *judged_json(const target *t, const tally *counts);

#endif
