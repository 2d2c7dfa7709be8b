/* The cases in tests/golden/, as calls. */
#ifndef TESTS_KERNELS_GOLDEN_CASES_H
#define TESTS_KERNELS_GOLDEN_CASES_H

#include "host.h"

typedef struct golden_case {
  const char *place;    /* file and line, for messages */
  const lf_call *start; /* the inputs, and unwritten outputs */
  const lf_call *end;   /* the same operands after the upstream library ran */
} golden_case;

/* Calls `check` on every case of every file, and host_release() after each. */
void golden_for_each(void (*check)(const golden_case *golden));

#endif
