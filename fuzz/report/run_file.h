/* Reads the summaries that `fuzz` left in output folders, and merges them. */
#ifndef FUZZ_REPORT_RUN_FILE_H
#define FUZZ_REPORT_RUN_FILE_H

#include "fuzz/case/json_values.h"
#include "support/files.h"

enum { RUN_FORMAT = 1, MAX_RUN_FILE_BYTES = 1 << 29 };

/* Where the summaries other than report.json lie. They are JSON, but named so as not to be taken
 * for cases. */
#define OTHER_RUNS_NAME "runs"
#define OTHER_RUN_ENDING ".summary"

/* The folder's report.json, if it has one, and then its other summaries. */
string_list list_run_files(const char *folder);

/* A summary, or NULL on error. Every key that a report reads is then absent, null or of the right
 * type, and each finding has an "id", a "cause", a "next" and a listed target. */
json_t *run_read(const char *name, error *err);

/* A list of the folder's summaries, which is not empty, or NULL on error. */
json_t *runs_read(const char *folder, error *err);

/* The folders' runs in the form of one, with a list of "runs", and with warnings and severities
 * worked out afresh. A folder that is named twice counts once. NULL on error. */
json_t *merge_runs(const string_list *folders, error *err);

#endif
