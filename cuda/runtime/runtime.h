/* What the parts of the runtime know of one another. One launch runs at a time, on the thread that
 * asked for it, and one block after another. */
#ifndef CUDA_RUNTIME_RUNTIME_H
#define CUDA_RUNTIME_RUNTIME_H

#include "cuda/include/lf_cuda/core.h"

enum { WARP_SIZE = 32, MOST_THREADS = 1024 };

#pragma GCC visibility push(default)
extern uint3 threadIdx, blockIdx, blockDim, gridDim;
#pragma GCC visibility pop

/* launch.c */
bool is_in_kernel(void);
void launch_end_call(void);

/* block.c */
void block_run(const lf_cuda_launch *launch);

/* shared.c */
void shared_begin_launch(size_t dynamic_bytes);
void shared_begin_block(void);
void shared_end_block(void);
size_t shared_allowed_bytes(void);
void shared_name_memory(uintptr_t address, char *text, size_t size);

/* faults.c */
void note_progress(void);
_Noreturn void give_up(const char *reason);

#endif
