/* The process of a worker that fuzzes, which may be a child of this one or of a serving worker. */
#ifndef FUZZ_WORKER_WORKER_PROCESS_H
#define FUZZ_WORKER_WORKER_PROCESS_H

#include "support/process.h"

typedef struct {
  pid_t pid;       /* also that of its group; 0 if there is none */
  int exit_notice; /* if it is no child of ours, a socket that reads as closed once it has ended */
  bool is_wrapper; /* it runs the worker, and must be given time to clean up */
} worker_process;

/* Whether it has ended since the last call, after which its `pid` is 0. */
bool worker_has_ended(worker_process *process);

void worker_stop(worker_process *process);

/* The same, but if it is no child of ours, this does not wait while its memory is freed. */
void worker_dismiss(worker_process *process);

#endif
