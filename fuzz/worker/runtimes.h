/* What a refusal needs of the C++ and OpenMP runtimes that the code under test has loaded. */
#ifndef FUZZ_WORKER_RUNTIMES_H
#define FUZZ_WORKER_RUNTIMES_H

/* Looks them up, and lets std::terminate() tell of its exception more than once in a process. */
void runtimes_prepare(void);

/* How many OpenMP parallel regions this thread is in. */
int openmp_level(void);

#endif
