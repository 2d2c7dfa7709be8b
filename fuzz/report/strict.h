/* The exit status under --strict, for a run or for merged runs. */
#ifndef FUZZ_REPORT_STRICT_H
#define FUZZ_REPORT_STRICT_H

#include "support/error.h"

#include <jansson.h>

/* 1 for a new finding; else 2, with the cause in `err`, for any warning; else 0. */
int strict_status(const json_t *run, error *err);

#endif
