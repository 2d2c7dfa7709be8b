#include "fuzz/worker/worker_process.h"

#include "fuzz/worker/runtimes.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_noticed(const worker_process *process, int milliseconds) {
  return poll(&(struct pollfd){.fd = process->exit_notice, .events = POLLIN}, 1, milliseconds) > 0;
}

static void forget(worker_process *process) {
  openmp_remove_file(process->pid);
  if (process->exit_notice) close(process->exit_notice);
  process->pid = process->exit_notice = 0;
}

bool worker_has_ended(worker_process *process) {
  const bool ended = process->pid > 0 &&
                     (process->exit_notice ? is_noticed(process, 0)
                                           : waitpid(process->pid, NULL, WNOHANG) == process->pid);
  if (ended) forget(process);
  return ended;
}

void worker_stop(worker_process *process) {
  if (process->pid <= 0) return;
  siginfo_t ended = {0};
  if (process->is_wrapper) kill(process->pid, SIGTERM);
  for (int polls = 0; process->is_wrapper && polls < 1000 && !ended.si_pid; polls++) {
    usleep(2000);
    waitid(P_PID, (id_t)process->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
  }
  kill(-process->pid, SIGKILL);
  if (process->exit_notice)
    is_noticed(process, 1000);
  else
    process_wait(process->pid);
  forget(process);
}

void worker_dismiss(worker_process *process) {
  if (process->pid > 0 && process->exit_notice) {
    kill(-process->pid, SIGKILL);
    forget(process);
  }
  worker_stop(process);
}
