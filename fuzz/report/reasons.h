/* Why cases were not judged, from a target's "skipped_because" and "unstable_because". */
#ifndef FUZZ_REPORT_REASONS_H
#define FUZZ_REPORT_REASONS_H

#include <jansson.h>
#include <stdbool.h>

/* Its text belongs to the target's entry, and may come from the code under test. */
typedef struct {
  const char *kind; /* "skipped" or "unstable" */
  const char *text;
  json_int_t cases;
} reason;

typedef struct {
  reason *items; /* the commonest first; the caller frees them */
  size_t count;
} reason_list;

reason_list target_reasons(const json_t *entry);

/* Of all targets in a list, with equal reasons added up. */
reason_list summed_reasons(const json_t *entries);

#endif
