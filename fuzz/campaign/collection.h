/* A collection is a SOURCE, such as torch:opinfo, with too many targets to load at once. It names
 * its parts, and the targets of a part are named PART/... */
#ifndef FUZZ_CAMPAIGN_COLLECTION_H
#define FUZZ_CAMPAIGN_COLLECTION_H

#include "fuzz/campaign/settings.h"

/* Adds to `wanted` all parts, or those that the globs name, or those of the cases to be loaded. */
bool choose_parts(const settings *o, const string_list *all, bool takes_all, string_list *wanted,
                  error *err);

#endif
