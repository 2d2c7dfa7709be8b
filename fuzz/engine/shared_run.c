/* The two sides wait on bare futexes: a semaphore that has been written over can abort its user. */
#include "fuzz/engine/shared_run.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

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
