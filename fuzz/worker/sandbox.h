/* Calls kernels so that the process outlives their crashes, exits and hangs where it can, and
 * leaves word of the cause where it cannot. */
#ifndef FUZZ_WORKER_SANDBOX_H
#define FUZZ_WORKER_SANDBOX_H

#include "fuzz/worker/sandbox_state.h"
#include "oracle/judge/trial.h"

/* Once in each process, after any fork, and on the thread that will call the kernels. */
void sandbox_start(sandbox_state *shared);

/* If a kernel writes over the shared state, `hook` is called in place of ending the process. */
void sandbox_on_overwrite(void (*hook)(void));

/* From here on no fault belongs to a call, and no call is timed. */
void sandbox_stop(void);

/* A failure of an excused call is raised like any other, for the caller to excuse. */
lf_status sandbox_invoke(lf_kernel kernel, lf_call *call, outcome *seen);

/* For sanitizer hooks. An access to a tensor's guarded storage is noted and may go ahead, so that a
 * stray write can follow a stray read; this returns false for any other address. */
bool sandbox_note_access(uintptr_t address, bool is_write);
_Noreturn void sandbox_crash(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void sandbox_overflow(const char *report); /* a crash too */

#endif
