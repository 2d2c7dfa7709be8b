/* The result of `fuzz` on the terminal. */
#ifndef FUZZ_CLI_RUN_SCREEN_H
#define FUZZ_CLI_RUN_SCREEN_H

#include "fuzz/cli/workbench.h"

void print_run(const json_t *summary, const workbench *w);

#endif
