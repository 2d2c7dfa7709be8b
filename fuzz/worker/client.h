/* The front end's hold on a serving worker, through which it runs every case that it looks into. */
#ifndef FUZZ_WORKER_CLIENT_H
#define FUZZ_WORKER_CLIENT_H

#include "fuzz/case/case_file.h"
#include "fuzz/worker/process.h"
#include "fuzz/worker/program.h"
#include "fuzz/worker/protocol.h"

typedef struct {
  const program *program;
  int target_count;
  target *targets;
  double timeout;   /* --timeout */
  bool echo_output; /* pass on what kernels print */
  pid_t pid;
  int socket;
  bool used; /* the current process has run something */
  output_tap output;
} client;

/* Stop it even if this fails. */
bool client_start(client *c, const program *p, double timeout, error *err);
void client_stop(client *c);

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
  double timeout;      /* 0 for the client's */
  case_values *values; /* to be filled, or NULL */
  bool alone;          /* see judge_run_alone() */
} query;

/* The file's target is one of the client's. */
void client_judge(client *c, const case_file *file, query q, outcome *out);

/* "scale (kernel.c:12)" for a frame of an outcome; just the function without debug information. */
phrase client_frame_text(const client *c, const outcome *out, int frame);

#endif
