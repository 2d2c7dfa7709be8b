/* Calls kernels so that the process outlives their crashes, exits and hangs where it can, and
 * leaves word of the cause where it cannot. */
#ifndef FUZZ_WORKER_SANDBOX_H
#define FUZZ_WORKER_SANDBOX_H

#include "fuzz/worker/sandbox_state.h"
#include "oracle/judge/trial.h"

/* Once in each process, after any fork, and on the thread that will call the kernels. */
void sandbox_start(sandbox_state *shared);

/* From here on, an abort whose message matches makes the call return LF_SKIP. The pattern is a
 * target's `refusal`. capture_open() must have been called, unless it is empty. */
void sandbox_expect_refusals(const char *regex);

/* Calls are counted from here for the state's `refusals`, which the caller has set or cleared. */
void sandbox_begin_case(void);

/* For a process that cannot simply end. Each may be NULL. */
typedef struct {
  void (*on_overwrite)(void);         /* a kernel has written over the shared state */
  void (*on_end)(const outcome *why); /* the sandbox is about to end the process */
  void (*on_asan_report)(void);       /* takes the place of the sandbox; ASan then reports */
} sandbox_hooks;

void sandbox_set_hooks(sandbox_hooks given);

/* While a call compiles code just in time, it is not hung, and the wait is no part of its cost. */
void sandbox_pause_clock(bool paused);

/* For an emulator: the call has come so far that it is not hung. */
void sandbox_restart_clock(void);

/* For an emulator: ends the call, which then returns LF_SKIP. */
_Noreturn void sandbox_skip(const char *reason);

/* From here on no fault belongs to a call, and no call is timed. */
void sandbox_stop(void);

/* A failure of an excused call is raised like any other, for the caller to excuse. */
lf_status sandbox_invoke(lf_kernel kernel, lf_call *call, outcome *seen);

/* For sanitizer hooks. An access to a tensor's guarded storage is noted and may go ahead, so that a
 * stray write can follow a stray read; this returns false for any other address. */
bool sandbox_note_access(uintptr_t address, bool is_write);

/* For sanitizer hooks: ends the call with a crash. */
typedef enum { CRASH_OTHER, CRASH_OVERFLOW } crash_kind;
_Noreturn void sandbox_crash(crash_kind kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
