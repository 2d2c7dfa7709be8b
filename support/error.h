/* Errors that reach the user as one message. */
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <stdbool.h>

enum { EXIT_NOTHING_NEW = 0, EXIT_FINDING = 1, EXIT_BAD_INPUT = 2 };

typedef struct {
  char text[4096];
} error;

void error_set(error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts the place, such as a file name, before the message. */
void error_prefix(error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For `return FAIL(err, ...)`. A macro, so that analysers can see that it is false. */
#define FAIL(err, ...) (error_set(err, __VA_ARGS__), false)
#define FAIL_AT(err, ...) (error_prefix(err, __VA_ARGS__), false)

/* Ends the process with status 2, for what no caller can mend: no memory, no address space. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Passes an allocation through, or dies if it failed. */
void *must(void *allocation) __attribute__((returns_nonnull));

#endif
