#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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

void die(const char *format, ...) {
  va_list args;
  va_start(args, format);
  fputs("layoutfuzz: ", stderr);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
  va_end(args);
  _Exit(2);
}

void *must(void *allocation) {
  if (!allocation) die("out of memory");
  return allocation;
}
