/* The result of `fuzz` on the terminal. */
#ifndef FUZZ_REPORT_SCREEN_H
#define FUZZ_REPORT_SCREEN_H

#include "fuzz/campaign/campaign.h"

void print_run(const json_t *summary, const workbench *w);

#endif
