/* Reads facts from a run's summary, or from the `report` that merge_runs() makes of several.
 * Throughout this folder, an `entry` is an item of its "targets", and `found` one of its
 * "findings". */
#ifndef FUZZ_REPORT_REPORT_H
#define FUZZ_REPORT_REPORT_H

#include "fuzz/explain/explain.h"
#include "fuzz/triage/survey.h"

/* The sum of two counts, or the largest integer if it would overflow. */
json_int_t saturated_sum(json_int_t a, json_int_t b);

/* "s", or "" for 1. */
const char *plural(json_int_t count);

/* Rounded down to a tenth, so that 100 means all. */
double percent(json_int_t part, json_int_t whole);

/* The "verdict" of a finding or a witness, or VERDICT_OK if it has none. */
verdict verdict_of(const json_t *failure);

const json_t *target_of(const json_t *report, const json_t *found);
bool is_finding_of(const json_t *found, const json_t *entry);
bool no_case_ran(const json_t *entry);

/* The cases that were not skipped, unstable or empty. */
json_int_t judged_cases(const json_t *entry);
phrase unjudged_text(const json_t *entry); /* "3 skipped, 0 unstable, 12 empty" */

/* Why a target's cases were not judged: a new list of {"kind", "text", "cases"}, the commonest
 * first. The kind is "skipped" or "unstable", and the text may come from the code under test. */
json_t *target_reasons(const json_t *entry);

/* The same for a list of targets, with equal reasons added up. */
json_t *summed_reasons(const json_t *entries);

/* An order for sorted(), of findings or of witnesses. */
bool new_before_known(const json_t *a, const json_t *b);

/* Of one target, or of all if that is NULL. */
json_int_t count_findings(const json_t *report, const char *target_name, bool known);

json_int_t count_cases(const json_t *report);
json_int_t count_idle_targets(const json_t *report); /* those of which no case ran */
json_int_t count_warned_targets(const json_t *report);

/* The parts of a sweep that ended in an error. */
json_int_t count_failed_operators(const json_t *report);
const char *part_word(const json_t *report); /* "operator", or "function" of a harvest */

#endif
