/* The shared objects under test, inside a worker. */
#ifndef FUZZ_WORKER_MODULES_H
#define FUZZ_WORKER_MODULES_H

#include "oracle/model/verdict.h"

/* Loads them in order, which registers their targets. */
bool modules_load(char *const *names, int count, error *err);

/* Adds the address to the outcome's stack if it lies in one of them. Signal-safe. */
void modules_add_frame(uintptr_t address, outcome *out);

#endif
