/* What the libFuzzer drivers of the parsers share. */
#ifndef TESTS_FUZZ_PARSERS_DRIVER_H
#define TESTS_FUZZ_PARSERS_DRIVER_H

#include "support/error.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Aborts, so that libFuzzer keeps the input. */
static inline _Noreturn void fail(const char *what, const error *err) {
  fprintf(stderr, "%s: %s\n", what, err->text);
  abort();
}

#endif
