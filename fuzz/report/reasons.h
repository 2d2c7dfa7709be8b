/* Why cases were not judged, from a target's "skipped_because" and "unstable_because". */
#ifndef FUZZ_REPORT_REASONS_H
#define FUZZ_REPORT_REASONS_H

#include <jansson.h>

/* A new list of {"kind", "text", "cases"}, the commonest first. The kind is "skipped" or
 * "unstable", and the text may come from the code under test. */
json_t *target_reasons(const json_t *entry);

/* The same for a list of targets, with equal reasons added up. */
json_t *summed_reasons(const json_t *entries);

#endif
