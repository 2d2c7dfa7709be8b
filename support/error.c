#include "support/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

void error_set(error *err, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(err->text, sizeof err->text, format, args);
  va_end(args);
}

void error_prefix(error *err, const char *format, ...) {
  const error cause = *err;
  va_list args;
  va_start(args, format);
  vsnprintf(err->text, sizeof err->text, format, args);
  va_end(args);
  const error place = *err;
  error_set(err, "%s: %s", place.text, cause.text);
}

static _Thread_local struct {
  jmp_buf back;
  error *err; /* NULL outside catch_die() */
} catcher;

void die(const char *format, ...) {
  error cause;
  va_list args;
  va_start(args, format);
  vsnprintf(cause.text, sizeof cause.text, format, args);
  va_end(args);
  if (catcher.err) {
    *catcher.err = cause;
    longjmp(catcher.back, 1);
  }
  fprintf(stderr, "layoutfuzz: %s\n", cause.text);
  _Exit(EXIT_BAD_INPUT);
}

bool catch_die(bool (*work)(void *context, error *err), void *context, error *err) {
  volatile bool done = false;
  catcher.err = err;
  if (setjmp(catcher.back) == 0) done = work(context, err);
  catcher.err = NULL;
  return done;
}

void remark(FILE *log, const char *format, ...) {
  va_list args;
  va_start(args, format);
  if (log) vfprintf(log, format, args);
  va_end(args);
}

const char *line_start(FILE *log) { return log && isatty(fileno(log)) ? "\r\033[K" : ""; }

void *must(void *allocation) {
  if (!allocation) die("out of memory");
  return allocation;
}
