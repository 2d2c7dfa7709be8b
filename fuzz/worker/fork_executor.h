/* The executor that runs a program's worker. That worker loads the targets once, and forks whenever
 * a fresh process is wanted. server.h is its side. */
#ifndef FUZZ_WORKER_FORK_EXECUTOR_H
#define FUZZ_WORKER_FORK_EXECUTOR_H

#include "fuzz/source/program.h"
#include "fuzz/worker/protocol.h"

/* Stop it even if this fails. `hello` gets what the worker said of its loading. */
bool fork_executor_start(executor *ex, const program *p, double timeout, greeting *hello,
                         error *err);

/* Has a collection start a worker for some of its parts. fork_executor_greet() then waits for their
 * targets, and may be called from a forked process. */
void fork_executor_open_parts(executor *collection, const string_list *names, executor *ex);
bool fork_executor_greet(executor *ex, greeting *hello, error *err);

/* Discards what the worker has printed, so that it can go on printing. */
void fork_executor_drain(executor *ex);

#endif
