/* The parts of the HTML page. */
#ifndef FUZZ_REPORT_HTML_H
#define FUZZ_REPORT_HTML_H

#include "fuzz/report/escape.h"
#include "fuzz/report/report.h"

void html_style(FILE *to);

/* One finding's card, whose anchor is "finding-NUMBER". */
void html_finding(FILE *to, const json_t *report, const json_t *json, json_int_t number);
void html_badges(FILE *to, const json_t *json);

/* A finding's storage pictures, and the legend for them. */
void html_pictures(FILE *to, const json_t *pictures);

void html_survey(FILE *to, const json_t *report);
void html_coverage(FILE *to, const json_t *report);

/* Around a table that may be wider than the page. */
#define HTML_TABLE_BEGIN "<div class=\"scroll\" tabindex=\"0\"><table>"
#define HTML_TABLE_END "</table></div>\n"

#endif
