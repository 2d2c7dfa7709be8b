/* The sanitizers' settings for a worker: ours, merged with those in the user's environment. */
#ifndef FUZZ_SOURCE_SANITIZER_OPTIONS_H
#define FUZZ_SOURCE_SANITIZER_OPTIONS_H

#include "fuzz/source/program.h"

/* Adds ASAN_OPTIONS and its like to the environment of a program whose build is chosen. */
void add_sanitizer_options(program *p);

#endif
