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

void board_protect(board *b, lane *own) {
  const int64_t page = sysconf(_SC_PAGESIZE), start = (char *)own - (char *)b;
  const int64_t before = start / page * page, after = round_up(start + (int64_t)sizeof *own, page);
  const int64_t end = (char *)(b->lanes + b->lane_count) - (char *)b;
  mprotect(b, (size_t)before, PROT_READ);
  if (end > after) mprotect((char *)b + after, (size_t)(end - after), PROT_READ);
}

void board_ring(const board *b) { wake(&b->bell); }

void board_wait(const board *b, double seconds) { wait_while(&b->bell, 0, seconds); }

void lane_post(const board *b, lane *own) {
  own->posted = true;
  board_ring(b);
  for (unsigned posted; (posted = own->posted);) wait_while(&own->posted, posted, 0.5);
}

void lane_release(lane *own) {
  own->posted = false;
  wake(&own->posted);
}
