/* The sanitizers' settings for a worker: ours, merged with those in the user's environment. */
#ifndef FUZZ_WORKER_SANITIZER_OPTIONS_H
#define FUZZ_WORKER_SANITIZER_OPTIONS_H

#include "fuzz/worker/program.h"

/* Adds ASAN_OPTIONS and its like to the environment of a program whose build is chosen. */
void add_sanitizer_options(program *p);

#endif
