/* The two sides wait on bare futexes: a semaphore that has been written over can abort its user. */
#include "fuzz/engine/shared_run.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FIRST_SOFT_LIMIT 1.0 /* a quick kernel's call that takes longer is looked into */

static size_t bytes_for(int slot_count) {
  return sizeof(shared_run) + (size_t)slot_count * sizeof(worker_slot);
}

shared_run *shared_run_map(int fd) {
  struct stat status;
  void *run = MAP_FAILED;
  if (fstat(fd, &status) == 0)
    run = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (run == MAP_FAILED) die("a worker is started by layoutfuzz only (%s)", strerror(errno));
  return run;
}

shared_run *shared_run_new(int slot_count, double timeout, double known_cost, int *fd) {
  *fd = memfd_create("layoutfuzz", MFD_CLOEXEC);
  if (*fd < 0 || ftruncate(*fd, (off_t)bytes_for(slot_count)) != 0)
    die("cannot share memory with the workers: %s", strerror(errno));
  shared_run *run = shared_run_map(*fd);
  run->slot_count = slot_count;
  run->shard_count = 1;
  for (worker_slot *slot = run->slots; slot < run->slots + slot_count; slot++) {
    slot->sandbox.limits = (call_limits){timeout, FIRST_SOFT_LIMIT, EXCUSED_SOFT_LIMIT, known_cost};
    slot->sandbox.fuzzing = true;
    slot->sandbox.canary = slot->sandbox.end_canary = slot->canary = slot->end_canary = CANARY;
  }
  return run;
}

void shared_run_unmap(shared_run *run) { munmap(run, bytes_for(run->slot_count)); }

static void wait_while(const void *word, unsigned value, double seconds) {
  syscall(SYS_futex, word, FUTEX_WAIT, value, &(struct timespec){0, (long)(seconds * 1e9)});
}

static void wake(const void *word) { syscall(SYS_futex, word, FUTEX_WAKE, 1); }

void protect_other_slots(shared_run *run, worker_slot *own) {
  const int64_t page = sysconf(_SC_PAGESIZE), start = (char *)own - (char *)run;
  const int64_t before = start / page * page, after = round_up(start + (int64_t)sizeof *own, page);
  const int64_t end = (char *)(run->slots + run->slot_count) - (char *)run;
  mprotect(run, (size_t)before, PROT_READ);
  if (end > after) mprotect((char *)run + after, (size_t)(end - after), PROT_READ);
}

void wake_supervisor(const shared_run *run) { wake(&run->wake_word); }

void wait_for_workers(const shared_run *run, double seconds) {
  wait_while(&run->wake_word, 0, seconds);
}

void post_sighting(const shared_run *run, worker_slot *own) {
  own->posted = true;
  wake_supervisor(run);
  for (unsigned posted; (posted = own->posted);) wait_while(&own->posted, posted, 0.5);
}

void release_worker(worker_slot *own) {
  own->posted = false;
  wake(&own->posted);
}
