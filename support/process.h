/* Child processes, started without a shell. None outlives this process. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include "support/files.h"

#include <sys/types.h>

enum { SHARED_FD = 3 };

typedef struct {
  char *const *argv;
  const string_list *environment; /* NAME=VALUE to set and NAME to remove; or NULL */
  int output, errors;             /* file descriptors; -1 for /dev/null */
  int shared;                     /* becomes SHARED_FD, or -1 */
  int death_signal;               /* sent to it when this process ends; 0 for SIGKILL */
} launch;

bool process_start(const launch *l, pid_t *pid, error *err);
int process_wait(pid_t pid); /* the wait status */

/* Runs a command and collects its standard output, for the caller to free. NULL if it cannot start
 * or does not succeed. `errors` is as in a launch. */
char *process_output(char *const *argv, int errors, size_t *size, error *err);

/* Opens /dev/null in the place of each standard stream that is closed. Else the next file or socket
 * would take its number, and get what is printed. */
void fill_standard_streams(void);

bool program_on_path(const char *name);

/* A pipe for a child's output that never blocks it, however much it prints. */
typedef struct {
  int read_end, write_end;
  char tail[2048]; /* the last that was drained */
} output_pipe;

void output_pipe_open(output_pipe *output);
void output_pipe_drain(output_pipe *output, bool echo);
void output_pipe_close(output_pipe *output);

double seconds_now(void);

#endif
