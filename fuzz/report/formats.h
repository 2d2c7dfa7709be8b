/* The forms that results are given in: the screen, and four file formats. */
#ifndef FUZZ_REPORT_FORMATS_H
#define FUZZ_REPORT_FORMATS_H

#include "fuzz/report/escape.h"
#include "fuzz/report/report.h"

/* Prints a run's summary. `accept_command` is suggested at the end, unless it is NULL. */
void print_run(const json_t *summary, const char *accept_command);

/* Each adds to the text a report that worded_report() has prepared. */
typedef void report_format(text_buffer *to, const json_t *report);
report_format write_html, write_markdown, write_junit, write_sarif;
report_format write_new_as_sarif; /* for GitHub, which ignores that a result is suppressed */

/* What they all say alike, from wording.c. */

/* A copy of a merged report, ready for the formats:
 * - New findings come before known ones, as long lists are cut at their end.
 * - Each finding has a "detail", and only such "witnesses" as show another cause.
 * - "groups" has the findings again, as one_for_each_group() gives them.
 * - Each target has its "reasons" (see target_reasons()), each with a "line" that says it all.
 * - Its "warnings" also tell of fixed failures, missing shards and an incomplete search.
 * - "warned" counts the targets that had warnings before that. */
json_t *worded_report(const json_t *merged);

extern const char *const FAILURE_MEANINGS[VERDICT_COUNT]; /* NULL for what is no failure */

/* "2 new findings, 1 known", and "3 targets, 900 cases, 2 runs". Neither needs escaping. */
void put_headline(text_buffer *to, const json_t *report);
void put_extent(text_buffer *to, const json_t *report);

/* " in 3 groups", or nothing if each new finding is a group by itself. Returns the whole text. */
const char *put_group_count(text_buffer *to, const json_t *report);

/* ", no variations" for a run with --no-variations, and else "". */
const char *variations_remark(const json_t *run);

/* "a, b and 5 more", into an empty buffer. It is not escaped. */
enum { MOST_NAMES = 12 };
const char *put_names(text_buffer *to, const json_t *names, size_t most);

/* " (known)" for a known witness of a new finding, or else "". */
const char *known_suffix(const json_t *found, const json_t *other);

/* Prints what follows a finding's explanation: severity, other witnesses and next command. */
void print_finding_end(FILE *to, const json_t *found, const json_t *others);

/* The finding as the terminal shows it. The caller frees it. */
typedef enum { BRIEFLY, IN_FULL } text_length;
char *finding_text(const json_t *found, text_length length);

/* "contiguous", or "the plainest" for a target whose signature may rule that out. */
const char *plain_word(const json_t *entry);

#endif
