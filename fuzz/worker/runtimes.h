/* What a worker needs of the C++ and OpenMP runtimes that the code under test has loaded. */
#ifndef FUZZ_WORKER_RUNTIMES_H
#define FUZZ_WORKER_RUNTIMES_H

#include <sys/types.h>

/* For refusals: looks them up, and lets std::terminate() tell of its exception more than once in a
 * process. */
void runtimes_prepare(void);

/* How many OpenMP parallel regions this thread is in. */
int openmp_level(void);

/* Before forks: ends the threads of GNU OpenMP, for which a child would wait for ever. */
void openmp_end_threads(void);

/* LLVM's OpenMP keeps a file in /dev/shm for each process, and removes it only in exit(), which no
 * worker calls. */
void openmp_remove_file(pid_t process);

#endif
