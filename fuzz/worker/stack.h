/* The stack of a fault, within the code under test and the libraries that it uses. */
#ifndef FUZZ_WORKER_STACK_H
#define FUZZ_WORKER_STACK_H

#include "oracle/model/verdict.h"

/* Gives `out`, which has no frames yet, those of this thread and the names of its functions.
 * `instruction` is the faulting one, or 0. For signal handlers, one thread at a time. */
void stack_record(outcome *out, uintptr_t instruction);

#endif
