/* Errors that reach the user as one message. */
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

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

/* As FAIL, but `err` may be NULL, for callers that ask often and want no message. */
#define REJECT(err, ...) ((err) ? error_set(err, __VA_ARGS__) : (void)0, false)

/* For what no caller can mend, such as a lack of memory. It ends the process with status 2, or
 * only the work of a catch_die() on this thread. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a library inside another program: a die() during `work` becomes its error. What the work had
 * allocated by then is lost. */
bool catch_die(bool (*work)(void *context, error *err), void *context, error *err);

/* Writes a remark on a run's progress, unless `log` is NULL. */
void remark(FILE *log, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The escape codes that erase the current line if the log is a terminal, and else "". */
const char *line_start(FILE *log);

/* Passes an allocation through, or dies if it failed. */
void *must(void *allocation) __attribute__((returns_nonnull));

/* Before a pointer's declaration: frees what it points to when it goes out of scope. */
#define AUTO_FREE __attribute__((cleanup(free_pointed_to)))
static inline void free_pointed_to(void *pointer) { free(*(void **)pointer); }

/* Makes room for one more item at the end of a list on the heap, and gives its place. */
#define LIST_PUSH(items, count)                                                                    \
  ((items) = must(realloc((void *)(items), (size_t)((count) + 1) * sizeof(__typeof__(*(items))))), \
   &(items)[(count)++])

#endif
