/* The front end's hold on a serving worker, through which it runs every case that it looks into. */
#ifndef FUZZ_WORKER_EXECUTOR_H
#define FUZZ_WORKER_EXECUTOR_H

#include "fuzz/case/case_file.h"
#include "fuzz/source/program.h"
#include "fuzz/worker/protocol.h"
#include "support/process.h"

typedef struct {
  const program *program;
  int target_count;
  target *targets;
  string_list parts; /* of a collection, which has no targets until some of these are opened */
  double timeout;    /* --timeout */
  double *costs;     /* for each target; see call_limits */
  bool echo_output;  /* pass on what kernels print */
  pid_t pid;
  int socket;
  int last_target;
  bool used; /* a process that has run something waits for the next request */
  output_pipe output;
} executor;

/* Stop it even if this fails. */
bool executor_start(executor *ex, const program *p, double timeout, error *err);
void executor_stop(executor *ex);

/* Has a collection start a worker for some of its parts. executor_greet() then waits for their
 * targets, and may be called from a forked process. */
void executor_open_parts(executor *collection, const string_list *names, executor *ex);
bool executor_greet(executor *ex, error *err);

/* Has a Python worker fork a process that fuzzes. `*exit_notice` reads as closed once that has
 * ended.
 */
pid_t executor_start_worker(executor *ex, int run_fd, int slot, int *exit_notice);

typedef struct {
  bool has_inputs, has_expected, has_actual;
  value_set inputs, expected, actual;
} case_values;

void case_values_free(case_values *values);

typedef struct {
  int variant; /* NONE for the inputs only */
  int first_pass;
  rigour how;
  bool fresh;          /* in a process that has run nothing else */
  double timeout;      /* of each call, if the kernel is quick enough; 0 for the executor's */
  case_values *values; /* to be filled, or NULL */
  bool alone;          /* see judge_run_alone() */
  char **script;       /* if not NULL, gets a Python target's reproducer for the caller to free */
  script_order order;  /* for that script */
  bool is_probe;       /* varies a case that has run, so an excused call gets little time */
  bool one_pass;       /* only `first_pass` */
} query;

/* The file's target is one of the executor's. */
void executor_judge(executor *ex, const case_file *file, query q, outcome *out);

/* The seconds that the longest call of one of the executor's targets has taken, or 0. */
static inline double *executor_cost(const executor *ex, const target *t) {
  return &ex->costs[t - ex->targets];
}

/* "scale (kernel.c:12)" for a frame of an outcome; just the function without debug information. */
phrase executor_frame_text(const executor *ex, const outcome *out, int frame);

#endif
