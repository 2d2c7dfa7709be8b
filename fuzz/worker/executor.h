/* The executor seam: whatever runs cases for triage and for a campaign. It decides where a case
 * runs and how a fresh process is had. fork_executor.h is the one in use; tests script another. */
#ifndef FUZZ_WORKER_EXECUTOR_H
#define FUZZ_WORKER_EXECUTOR_H

#include "fuzz/case/case_file.h"
#include "fuzz/worker/sandbox_state.h"
#include "fuzz/worker/worker_process.h"
#include "oracle/judge/judge.h"

typedef struct {
  bool has_inputs, has_expected, has_actual;
  value_set inputs, expected, actual;
} case_values;

static inline void case_values_free(case_values *values) {
  value_set_free(&values->inputs);
  value_set_free(&values->expected);
  value_set_free(&values->actual);
}

typedef struct {
  int variant; /* NONE for the inputs only */
  int first_pass;
  rigour how;
  bool fresh;          /* in a process that has run nothing else */
  double timeout;      /* of each call, if the kernel is quick enough; 0 for the executor's */
  case_values *values; /* to be filled, or NULL */
  bool alone;          /* see judge_run_alone() */
  char **script;       /* if not NULL, gets the plan of a reproducer, for the caller to free */
  bool locates;   /* then `script` gets the operation at fault instead; see target.can_locate */
  bool is_needed; /* it is run even if the executor's deadline has passed */
  bool is_probe;  /* varies a case that has run, so an excused call gets little time */
  bool one_pass;  /* only `first_pass` */
} query;

/* How to start a worker that fuzzes. */
typedef struct {
  int run_fd, slot;        /* the shared run's file, and the worker's place in it */
  string_list wrapper;     /* a command that runs the worker, such as afl-fuzz's; may be empty */
  string_list environment; /* NAME=VALUE entries to add */
  int output;              /* where its messages go */
  bool is_brief;           /* a quick start matters more than those messages */
} worker_order;

typedef struct executor executor;

typedef struct {
  void (*judge)(executor *ex, const case_file *file, const query *q, outcome *out);
  bool (*start_worker)(executor *ex, const worker_order *order, worker_process *started,
                       error *err);
  phrase (*frame_text)(const executor *ex, const outcome *out, int frame);
  void (*stop)(executor *ex);
  /* Passes a request of variations.h to the source, and adds the targets that it registers to
   * `variations`. Gives the source's reply. Only needed if some target is `by_example`. */
  json_t *(*vary)(executor *ex, const json_t *request);
} executor_kind;

struct executor {
  const executor_kind *kind; /* NULL if it is not started */
  void *state;               /* the kind's own */
  int target_count;
  target *targets;
  int variation_count;
  target **variations; /* their numbers follow those of `targets` */
  double *costs;       /* for each target and variation; see call_limits */
  string_list parts;   /* of a collection, which has no targets until some of these are opened */
  double timeout;      /* the seconds after which a call has hung */
  bool fresh_is_slow;  /* a fresh process costs as much as many cases */
  bool narrowed;       /* some target has another signature than it was registered with */
  bool no_variations;  /* vary no example, except to run a large one at its own size */
  bool echo_output;    /* pass on what kernels print */
  double deadline;     /* by seconds_now(), or 0. A query that would not end before it is skipped */
  double last_seconds; /* that the last query took */
  bool ran_out_of_time;    /* some query was skipped so */
  const char *last_output; /* the end of what the last case printed */
};

/* Whether there is time for one more query, and then for a needed one. */
bool executor_has_time(executor *ex);

/* The file's target is one of the executor's. */
void executor_judge(executor *ex, const case_file *file, query q, outcome *out);

/* "scale (kernel.c:12)" for a frame of an outcome; see address_text(). */
static inline phrase executor_frame_text(const executor *ex, const outcome *out, int frame) {
  return ex->kind->frame_text(ex, out, frame);
}

/* The seconds that the longest call of one of the executor's targets has taken, or 0. */
static inline double *executor_cost(const executor *ex, const target *t) {
  return &ex->costs[t->number];
}

static inline void executor_stop(executor *ex) {
  if (ex->kind) ex->kind->stop(ex);
  *ex = (executor){0};
}

#endif
