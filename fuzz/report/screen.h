/* Prints the result of a run for a terminal. */
#ifndef FUZZ_REPORT_SCREEN_H
#define FUZZ_REPORT_SCREEN_H

#include <jansson.h>

/* `accept_command` is suggested at the end, unless it is NULL. */
void print_run(const json_t *summary, const char *accept_command);

#endif
