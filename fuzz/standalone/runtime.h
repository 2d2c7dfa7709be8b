/* Shares the process with an engine and the sanitizers: the sandbox has the signals while cases
 * run, and gives them back so that the engine sees a finding as a crash and keeps its input. */
#ifndef FUZZ_STANDALONE_RUNTIME_H
#define FUZZ_STANDALONE_RUNTIME_H

#include "fuzz/case/case_file.h"
#include "fuzz/engine/loop.h"

/* Set in the environment of the binary when it is started as a serving worker. */
#define WORKER_VARIABLE "LAYOUTFUZZ_STANDALONE_WORKER"

void runtime_open(loop *l);

/* Before each input: begins the loop if this process has not yet. */
void runtime_begin(void);

/* Prints the input's case, and aborts. */
_Noreturn void runtime_abort(void);

/* Prints a case file under a heading, and releases it. */
void print_case(const char *heading, json_t *json);

#endif
