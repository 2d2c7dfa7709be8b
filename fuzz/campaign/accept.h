/* Stores cases in the corpus, each expecting what it does now. */
#ifndef FUZZ_CAMPAIGN_ACCEPT_H
#define FUZZ_CAMPAIGN_ACCEPT_H

#include "fuzz/campaign/campaign.h"

/* Adds to `accepted` an entry for each case that it stores, and to `stale` the names of earlier
 * runs' witnesses that no longer fail. */
bool campaign_accept(campaign *job, json_t *accepted, json_t *stale, error *err);

#endif
