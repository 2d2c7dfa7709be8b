/* Holds back what a call writes to standard error, so that the message of its abort can be read.
 * It takes the file descriptor, so it sees stdio, raw writes, every library and every thread. All
 * but capture_open() is signal-safe. */
#ifndef FUZZ_WORKER_CAPTURE_H
#define FUZZ_WORKER_CAPTURE_H

#include <stdbool.h>

/* Makes the file that holds the text. Forks share it until they call this themselves, so a parent
 * can pass on the last words of its child. */
void capture_open(void);

void capture_begin(void);

/* The end of what was written since capture_begin(), or "" after capture_end(). The next use of
 * this module overwrites it. */
const char *capture_text(void);

/* Gives standard error back, and with `pass_on` writes there what was held back. */
void capture_end(bool pass_on);

/* For a parent whose child has ended in the midst of a call. */
void capture_pass_on(void);

#endif
