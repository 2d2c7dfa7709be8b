#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void open_pipe(int ends[2], int flags) {
  if (pipe2(ends, O_CLOEXEC | flags) != 0) die("cannot make a pipe: %s", strerror(errno));
}

typedef struct {
  const launch *l;
  char **environment;
  pid_t parent;
  int cause; /* the errno of a command that has not started */
} child;

/* It runs in the parent's memory, so it makes only system calls. */
static int run_as_child(void *context) {
  child *self = context;
  const launch *l = self->l;
  /* In its own group, so that Ctrl-C reaches only the front end, which then ends in order. */
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, l->death_signal ? l->death_signal : SIGKILL);
  if (getppid() != self->parent) return 1;
  signal(SIGTTOU, SIG_IGN);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(l->output < 0 ? nothing : l->output, STDOUT_FILENO);
  dup2(l->errors < 0 ? nothing : l->errors, STDERR_FILENO);
  if (l->shared >= 0 && dup2(l->shared, SHARED_FD) >= 0) fcntl(SHARED_FD, F_SETFD, 0);
  execvpe(l->argv[0], l->argv, self->environment);
  self->cause = errno;
  return 127;
}

/* Whether an entry of `changes`, from `first` on, sets or removes this variable. */
static bool is_changed(const char *entry, const string_list *changes, int first) {
  const size_t length = strcspn(entry, "=");
  for (int i = first; changes && i < changes->count; i++)
    if (strcspn(changes->items[i], "=") == length && !strncmp(changes->items[i], entry, length))
      return true;
  return false;
}

/* Not by fork(), whose time grows with this process's memory, and not by posix_spawn(), which
 * cannot have the child die with its parent. */
bool process_start(const launch *l, pid_t *pid, error *err) {
  enum { STACK_BYTES = 1 << 17 };
  AUTO_LIST environment = {0};
  for (char **entry = environ; entry && *entry; entry++)
    if (!is_changed(*entry, l->environment, 0)) list_add(&environment, *entry);
  for (int i = 0; l->environment && i < l->environment->count; i++) {
    const char *entry = l->environment->items[i];
    if (strchr(entry, '=') && !is_changed(entry, l->environment, i + 1))
      list_add(&environment, entry);
  }
  child started = {l, environment.count ? environment.items : (char *[]){NULL}, getpid(), 0};
  AUTO_FREE char *stack = must(malloc(STACK_BYTES));
  *pid = clone(run_as_child, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, &started);
  const int cause = *pid < 0 ? errno : started.cause;
  if (*pid > 0 && cause) process_wait(*pid);
  if (cause) *pid = 0;
  return !cause || FAIL(err, "cannot run %s: %s", l->argv[0], strerror(cause));
}

int process_wait(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

char *process_output(char *const *argv, int errors, size_t *size, error *err) {
  int ends[2];
  pid_t pid;
  open_pipe(ends, 0);
  const launch l = {.argv = argv, .output = ends[1], .errors = errors, .shared = -1};
  const bool started = process_start(&l, &pid, err);
  close(ends[1]);
  char *text = NULL, block[1 << 14];
  FILE *collected = must(open_memstream(&text, size));
  for (ssize_t got; (got = read(ends[0], block, sizeof block)) != 0;) {
    if (got < 0 && errno != EINTR) break;
    if (got > 0) fwrite(block, 1, (size_t)got, collected);
  }
  fclose(collected);
  close(ends[0]);
  if (started && process_wait(pid) == 0) return text;
  if (started) error_set(err, "%s failed", argv[0]);
  free(text);
  return NULL;
}

void fill_standard_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream)
      die("cannot open /dev/null: %s", strerror(errno));
}

bool program_on_path(const char *name) {
  if (strchr(name, '/')) return access(name, X_OK) == 0;
  for (const char *folder = getenv("PATH"); folder && *folder;) {
    const int length = (int)strcspn(folder, ":");
    if (access(path_of("%.*s/%s", length, folder, name).text, X_OK) == 0) return true;
    folder += length + (folder[length] == ':');
  }
  return false;
}

void output_pipe_open(output_pipe *output) {
  int ends[2];
  open_pipe(ends, O_NONBLOCK);
  *output = (output_pipe){.read_end = ends[0], .write_end = ends[1]};
}

void output_pipe_drain(output_pipe *output, bool echo) {
  char block[sizeof output->tail / 2];
  ssize_t got;
  for (int blocks = 0; blocks < 64 && (got = read(output->read_end, block, sizeof block - 1)) > 0;
       blocks++) {
    if (echo) fwrite(block, 1, (size_t)got, stderr);
    block[got] = '\0';
    const size_t used = strlen(output->tail);
    if (used > sizeof block)
      memmove(output->tail, output->tail + used - sizeof block, sizeof block + 1);
    APPEND(output->tail, "%s", block);
  }
}

void output_pipe_close(output_pipe *output) {
  close(output->read_end);
  close(output->write_end);
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
