/* Reads what `fuzz` left in an output folder. */
#ifndef FUZZ_REPORT_RUN_FILE_H
#define FUZZ_REPORT_RUN_FILE_H

#include "fuzz/case/json_values.h"

enum { RUN_FORMAT = 1 };

/* The folder's report.json, or NULL on error. Every key that a report reads is then absent, null or
 * of the right type, and each finding has an "id", a "cause", a "next" and a listed target. */
json_t *run_read(const char *folder, error *err);

#endif
