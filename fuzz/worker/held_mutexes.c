#include "fuzz/worker/held_mutexes.h"

#include "support/files.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_KNOWN = 64, CONTENDED = 2 /* the lock word of a glibc mutex that has a waiter */ };

static pthread_mutex_t *known[MOST_KNOWN];
static atomic_int known_count;

static bool is_owned_by(const pthread_mutex_t *mutex, pid_t thread) {
  return mutex->__data.__lock && mutex->__data.__owner == thread;
}

/* The lock word comes first in a mutex, so its address is the mutex's. */
static pthread_mutex_t *awaited_mutex(pid_t thread) {
  char text[256] = "", *rest;
  const int fd = open(path_of("/proc/self/task/%d/syscall", thread).text, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return NULL;
  const ssize_t got = read(fd, text, sizeof text - 1);
  close(fd);
  if (got <= 0 || strtol(text, &rest, 10) != SYS_futex) return NULL;
  const uintptr_t address = strtoull(rest, &rest, 16);
  const uint64_t operation = strtoull(rest, &rest, 16), value = strtoull(rest, &rest, 16);
  const bool is_mutex = operation == FUTEX_WAIT_PRIVATE && value == CONTENDED &&
                        address % _Alignof(pthread_mutex_t) == 0;
  return is_mutex ? (pthread_mutex_t *)address : NULL;
}

void unlock_awaited_mutex(pid_t thread) {
  pthread_mutex_t *mutex = awaited_mutex(thread);
  if (!mutex || !is_owned_by(mutex, thread) || known_count == MOST_KNOWN) return;
  for (int i = 0; i < known_count; i++)
    if (known[i] == mutex) return;
  known[known_count] = mutex;
  known_count++;
  pthread_mutex_unlock(mutex);
}

void unlock_known_mutexes(pid_t thread) {
  for (int i = 0; i < known_count; i++)
    if (is_owned_by(known[i], thread)) pthread_mutex_unlock(known[i]);
}
