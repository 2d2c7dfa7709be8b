/* How much a finding matters: what goes wrong, and how common the layouts are that it needs. */
#ifndef FUZZ_REPORT_SEVERITY_H
#define FUZZ_REPORT_SEVERITY_H

#include <jansson.h>

typedef enum { SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH } severity;

/* Sets the "severity" of a finding, by its most severe witness, or of anything else that has a
 * "verdict" and "traits". */
void note_severity(json_t *found);

severity severity_of(const json_t *found); /* as noted */

/* Notes the severity of a run's findings, and sorts them: the highest first, then new before
 * known. */
void rank_findings(json_t *run);

#endif
