/* Stacks on which a block's threads can wait. The launching thread's own stack is one of them, so a
 * kernel that never waits needs no other. */
#ifndef CUDA_RUNTIME_FIBERS_H
#define CUDA_RUNTIME_FIBERS_H

#include <stdbool.h>

typedef struct fiber fiber;

fiber *fiber_current(void);
fiber *fiber_of_launcher(void);

/* An idle fiber, the launcher's first. If there is none, a new one that will run `work`. */
fiber *fiber_take(void (*work)(void));

void fiber_switch(fiber *to);
void fiber_retire(fiber *to); /* switches, and leaves the current one idle */

/* While it is, ASan cannot be told of a jump. */
bool fiber_is_switching(void);

/* After a jump has left a kernel, and landed on the launcher's stack. */
void fibers_discard(void);

#endif
