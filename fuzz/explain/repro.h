/* Reproducers: programs that build a case's very layouts and values, fail on its bug, and pass once
 * it is fixed. Each function returns the text, for the caller to free, or NULL on error. */
#ifndef FUZZ_EXPLAIN_REPRO_H
#define FUZZ_EXPLAIN_REPRO_H

#include "fuzz/triage/witness.h"

/* How a program in C is built, and which of the header's rarer functions its sources call. */
typedef struct {
  const char *command;
  bool calls_byte_strides, calls_span;
} repro_build;

/* A cmocka test, which looks for every kind of fault. */
char *repro_in_c(executor *ex, const witness *found, const repro_build *build, error *err);

/* A short program, which looks for wrong values and for the witness's own kind of fault. */
char *repro_in_plain_c(executor *ex, const witness *found, const repro_build *build, error *err);

/* A script. If the target's worker can say how its function is called, `framework` is NULL. Else it
 * is "numpy" or "torch", and the function is left for the reader to fill in. */
char *repro_in_python(executor *ex, const witness *found, const char *framework, bool plain,
                      error *err);

#endif
