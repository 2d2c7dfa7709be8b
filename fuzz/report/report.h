/* The four reports, and what they say alike. A `report` is the JSON that merge_runs() gives, with
 * the new findings moved before the known ones. */
#ifndef FUZZ_REPORT_REPORT_H
#define FUZZ_REPORT_REPORT_H

#include "fuzz/explain/explain.h"

void write_html(FILE *to, const json_t *report);
void write_markdown(FILE *to, const json_t *report);
void write_junit(FILE *to, const json_t *report);
void write_sarif(FILE *to, const json_t *report);

/* Of two counts. It stops at the largest integer. */
json_int_t saturated_sum(json_int_t a, json_int_t b);

/* VERDICT_OK if no verdict has that name. */
verdict verdict_named(const char *name);
const char *failure_meaning(verdict v);

/* 0 for "ok" and more for what is worse, or NONE if no cell of a survey says that. */
int survey_severity(const char *cell);

const json_t *target_named(const json_t *report, const char *name);
bool is_finding_of(const json_t *json, const json_t *entry);
bool no_case_ran(const json_t *entry);

/* The cases of a target's entry that were neither skipped nor unstable. */
json_int_t judged_cases(const json_t *entry);
phrase unjudged_text(const json_t *entry); /* "3 skipped, 0 unstable, 12 empty" */

/* A new list of sentences: a target's warnings, and then its fixed failures, its missing shards and
 * an incomplete search. */
json_t *target_remarks(const json_t *entry);

/* Findings or witnesses in a new list, in which both kinds keep their order. */
json_t *new_then_known(const json_t *list);

/* Of one target, or of all if that is NULL. */
json_int_t count_findings(const json_t *report, const char *target_name, bool known);
json_int_t count_idle_targets(const json_t *report);

/* The parts of a sweep that ended in an error. */
json_int_t count_failed_operators(const json_t *run);

/* "s", or "" for 1. */
const char *plural(json_int_t count);

/* "2 new findings, 1 known" */
phrase report_headline(const json_t *report);

/* "3 targets, 900 cases, 2 runs" */
phrase report_extent(const json_t *report);

/* What the kernel did: the finding's own words, or else its verdict's meaning. */
const char *finding_detail(const json_t *json);

/* Whether a witness shows anything that the finding's own cause does not. */
bool is_other_witness(const json_t *json, const json_t *one);

/* The finding as the terminal shows it, ending with the next command. The caller frees it. */
typedef enum { BRIEFLY, IN_FULL } text_length;
char *finding_text(const json_t *json, text_length length);

#endif
