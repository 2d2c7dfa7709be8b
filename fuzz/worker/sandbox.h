/* Calls kernels so that the process outlives their crashes, exits and hangs where it can, and
 * leaves word of the cause where it cannot. */
#ifndef FUZZ_WORKER_SANDBOX_H
#define FUZZ_WORKER_SANDBOX_H

#include "oracle/trial.h"

/* Lives in memory that the watching process shares. */
typedef struct {
  volatile double timeout; /* seconds for one call */
  volatile uint64_t calls; /* started so far */
  volatile bool in_call;
  volatile bool spoilt;  /* a call was cut short, and may have left a lock held */
  volatile bool excused; /* see lf_call */
  bool never_escapes;    /* an interpreter cannot go on once its frames have been left by force */
  bool wants_stack;      /* also for stray accesses, which are common and need none to be grouped */
  outcome last_words;    /* `fatal` is set if the process died knowing why */
} sandbox_state;

/* Once in each process, after any fork. */
void sandbox_start(sandbox_state *shared);

lf_status sandbox_invoke(lf_kernel kernel, lf_call *call, outcome *seen);

/* For sanitizer hooks. An access to a tensor's guarded storage is noted and may go ahead, so that a
 * stray write can follow a stray read; this returns false for any other address. */
bool sandbox_note_access(uintptr_t address, bool is_write);
_Noreturn void sandbox_crash(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* What became of the case of a process that ended with this wait status. */
void sandbox_autopsy(const sandbox_state *shared, int status, outcome *out);

#endif
