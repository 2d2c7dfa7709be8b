/* Finds out which layouts a target takes, and the `where` clause that says so. */
#ifndef FUZZ_CAMPAIGN_SURVEY_H
#define FUZZ_CAMPAIGN_SURVEY_H

#include "fuzz/campaign/campaign.h"

/* Adds an entry to `surveys` for each of the target's variants. */
bool campaign_survey(campaign *job, target *t, json_t *surveys, error *err);

#endif
