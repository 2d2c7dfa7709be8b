/* Fuzzes a campaign that was opened TO_FUZZ, and stores its summary in the output folder. */
#ifndef FUZZ_CAMPAIGN_FUZZ_H
#define FUZZ_CAMPAIGN_FUZZ_H

#include "fuzz/campaign/campaign.h"

/* `*summary` is for the caller to release, and NULL if no target gave a result. What earlier
 * targets gave is there even if a later one was in error. */
bool campaign_fuzz(campaign *job, json_t **summary, error *err);

#endif
