/* Runs stored cases, and compares what they do with what they expect. */
#ifndef FUZZ_CAMPAIGN_REPLAY_H
#define FUZZ_CAMPAIGN_REPLAY_H

#include "fuzz/campaign/campaign.h"

/* Replays the settings' paths, or else the corpus. `on_result` may be NULL, or sees each case's
 * result as it comes. Gives them all, or NULL on error. */
json_t *campaign_replay(campaign *job, void (*on_result)(const named_case *c, const json_t *result),
                        error *err);

#endif
