/* How much a finding matters: what goes wrong, and how common the layouts are that it needs. */
#ifndef FUZZ_REPORT_SEVERITY_H
#define FUZZ_REPORT_SEVERITY_H

#include <jansson.h>

typedef enum { SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH } severity;

/* Of a finding, by its most severe witness; or of anything else with a "verdict" and "traits". */
severity severity_of(const json_t *json);

/* Stores that as its "severity". */
void note_severity(json_t *json);

/* Does so for a run's findings, and sorts them: the highest first, and then new before known. */
void rank_findings(json_t *run);

#endif
