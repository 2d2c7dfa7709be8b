/* Several runs (shards, engines, seeds) as one. */
#ifndef FUZZ_REPORT_MERGE_H
#define FUZZ_REPORT_MERGE_H

#include "support/files.h"

#include <jansson.h>

/* The folders' runs in the form of one, with a list of "runs", and with warnings and severities
 * worked out afresh. A folder that is named twice counts once. NULL on error. */
json_t *merge_runs(const string_list *folders, error *err);

#endif
