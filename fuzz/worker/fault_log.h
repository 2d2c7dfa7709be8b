/* The worst fault of the current call. Any number of threads and signal handlers may add to it. */
#ifndef FUZZ_WORKER_FAULT_LOG_H
#define FUZZ_WORKER_FAULT_LOG_H

#include "oracle/model/verdict.h"

#include <stdatomic.h>

extern atomic_int worst_fault; /* its verdict; VERDICT_OK if there is none */

/* `instruction` is the faulting one, or 0. Of two faults with one verdict, the function's name
 * decides which is kept, so the order in which threads get here does not. */
void fault_log_add(const outcome *fault, bool with_stack, uintptr_t instruction);

/* Whether a signal has interrupted this thread's fault_log_add(). */
bool fault_log_is_interrupted(void);

/* Raises `out` by the worst fault, and empties the log. */
void fault_log_take(outcome *out);

#endif
