/* The parts of the HTML page. */
#ifndef FUZZ_REPORT_HTML_H
#define FUZZ_REPORT_HTML_H

#include "fuzz/report/formats.h"

void html_findings(text_buffer *to, const json_t *report);

/* A finding's storage pictures, and the legend for them. */
void html_pictures(text_buffer *to, const json_t *explanation);

void html_survey(text_buffer *to, const json_t *report);
void html_coverage(text_buffer *to, const json_t *report);

/* Around a table that may be wider than the page. */
#define HTML_TABLE_BEGIN "<div class=\"scroll\" tabindex=\"0\"><table>"
#define HTML_TABLE_END "</table></div>\n"

#endif
