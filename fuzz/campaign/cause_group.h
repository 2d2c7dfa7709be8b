/* Gives findings of different targets the same group if they have one cause. */
#ifndef FUZZ_CAMPAIGN_CAUSE_GROUP_H
#define FUZZ_CAMPAIGN_CAUSE_GROUP_H

#include "fuzz/triage/findings.h"

/* `origin` is where the worker's experiments place the fault. If it is NULL, so is the result, and
 * the finding is a group by itself. */
json_t *cause_group(const finding *found, const json_t *origin);

#endif
