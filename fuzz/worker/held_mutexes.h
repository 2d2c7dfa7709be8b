/* Unlocks the mutexes that a kernel held when the sandbox jumped out of its refusal. Each becomes
 * known when a later call waits for it although its own thread is the owner. */
#ifndef FUZZ_WORKER_HELD_MUTEXES_H
#define FUZZ_WORKER_HELD_MUTEXES_H

#include <sys/types.h>

/* From another thread: if `thread` waits for a mutex of its own that is not known yet, unlocks it.
 * To wait for a known one is the kernel's own deadlock. */
void unlock_awaited_mutex(pid_t thread);

/* Unlocks the known mutexes that `thread` owns. */
void unlock_known_mutexes(pid_t thread);

#endif
