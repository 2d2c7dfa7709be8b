/* The four file formats. Each adds to the text a report that worded_report() has prepared. */
#ifndef FUZZ_REPORT_FORMATS_H
#define FUZZ_REPORT_FORMATS_H

#include "fuzz/report/wording.h"

void write_html(text_buffer *to, const json_t *report);
void write_markdown(text_buffer *to, const json_t *report);
void write_junit(text_buffer *to, const json_t *report);
void write_sarif(text_buffer *to, const json_t *report);

#endif
