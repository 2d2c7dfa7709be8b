/* The worker's side of protocol.h. */
#ifndef FUZZ_WORKER_SERVER_H
#define FUZZ_WORKER_SERVER_H

#include "fuzz/worker/protocol.h"

#include <sys/types.h>

/* The process in which the targets live: a C worker, or a Python interpreter. */
typedef struct {
  /* Registers the targets, or with `parts` those of a collection's parts, a line each. Gives the
   * names of the parts that there are, "" if there are none, or NULL and the cause in `hello`. */
  const char *(*load)(const char *parts, greeting *hello);
  pid_t (*fork)(void);

  /* What a fork runs if it is to fuzz. */
  void (*run_worker)(int run_fd, int slot, int orders); /* see run_workers() */

  /* For one that `describes_calls`. */
  lf_kernel describe_call; /* in place of making the call, writes its reproducer's plan */
  lf_kernel locate_fault;  /* likewise, writes which operation inside the call is at fault */
  const char *(*last_plan)(void);

  /* For one whose targets are `by_example`. See variations.h. */
  const char *(*vary)(const char *request);
} host;

/* Answers until the socket closes. */
int serve(int socket, const host *h);

#endif
