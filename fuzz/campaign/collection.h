/* A SOURCE such as torch:opinfo has too many targets to load at once. It names its parts, and the
 * targets of a part are named PART/... */
#ifndef FUZZ_CAMPAIGN_COLLECTION_H
#define FUZZ_CAMPAIGN_COLLECTION_H

#include "fuzz/campaign/campaign.h"

/* Whether a glob names the target, or its part. */
bool glob_selects(const campaign *w, const char *glob, const char *name);

/* Lists in w->parts those that -t names, or else those of the cases that the command will load. */
bool choose_parts(campaign *w, error *err);

#endif
