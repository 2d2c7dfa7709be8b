/* Runs one block. A thread runs until it ends or must wait for others, and only then does the next
 * one start, so the order is the same in every run. */
#include "cuda/runtime/fibers.h"
#include "cuda/runtime/runtime.h"

#include <string.h>

typedef enum { RUNS, AT_BARRIER, AT_EXCHANGE, AT_ACTIVE_LANES, IS_STUCK } thread_state;

typedef struct {
  const char *file;
  int line;
} site;

/* Filled in only when the thread first waits. */
typedef struct {
  thread_state state;
  fiber *fiber;
  site at;
  unsigned mask;
  int source;
  uint64_t value;
  lf_cuda_exchanged result;
} thread;

static thread threads[MOST_THREADS];
static int ready[MOST_THREADS]; /* a ring of the threads that can go on */

static struct {
  const lf_cuda_launch *launch;
  int count, started, exited, running;
  uint3 next_index;
  unsigned ready_first, ready_end;
  int at_barrier, votes;
  site barrier;
  struct {
    unsigned exited, waiting;
  } warps[MOST_THREADS / WARP_SIZE];
} block;

static unsigned lane_bit(int number) { return 1U << number % WARP_SIZE; }
static bool any_is_ready(void) { return block.ready_first != block.ready_end; }

static bool is_waiting(int number, thread_state state) {
  return block.warps[number / WARP_SIZE].waiting & lane_bit(number) &&
         threads[number].state == state;
}

static bool same_site(site a, site b) {
  return a.line == b.line && (a.file == b.file || strcmp(a.file, b.file) == 0);
}

static void release(int number, thread_state state) {
  threads[number].state = state;
  block.warps[number / WARP_SIZE].waiting &= ~lane_bit(number);
  ready[block.ready_end++ % MOST_THREADS] = number;
}

static void release_barrier(void) {
  for (int t = 0; t < block.count; t++) {
    if (!is_waiting(t, AT_BARRIER)) continue;
    threads[t].result.value = (uint64_t)block.votes;
    release(t, RUNS);
  }
  block.at_barrier = block.votes = 0;
}

/* Completes the exchange that this thread waits in, if all its lanes have come. */
static void try_exchange(int number) {
  const int warp = number / WARP_SIZE, first = warp * WARP_SIZE;
  thread *lanes = &threads[first];
  const unsigned mask = threads[number].mask, needed = mask & ~block.warps[warp].exited;
  if (needed & ~block.warps[warp].waiting) return;
  const uint64_t undefined = lf_cuda_undefined_byte() * UINT64_C(0x0101010101010101);
  unsigned nonzero = 0;
  for (int l = 0; l < WARP_SIZE; l++) {
    if (!(needed >> l & 1)) continue;
    if (lanes[l].state != AT_EXCHANGE || lanes[l].mask != mask) return;
    nonzero |= lanes[l].value ? lane_bit(l) : 0;
  }
  for (int l = 0; l < WARP_SIZE; l++) {
    if (!(needed >> l & 1)) continue;
    const int source = lanes[l].source;
    lanes[l].result = (lf_cuda_exchanged){needed >> source & 1 ? lanes[source].value : undefined,
                                          nonzero, needed};
    release(first + l, RUNS);
  }
}

static void release_active_lanes(int number) {
  const int first = number - number % WARP_SIZE;
  unsigned lanes = 0;
  for (int t = first; t < first + WARP_SIZE; t++)
    if (is_waiting(t, AT_ACTIVE_LANES) && same_site(threads[t].at, threads[number].at))
      lanes |= lane_bit(t);
  for (int t = first; t < first + WARP_SIZE; t++) {
    if (!(lanes & lane_bit(t))) continue;
    threads[t].result.lanes = lanes;
    release(t, RUNS);
  }
}

/* Every thread waits or has exited. If none can go on, one is woken to report that, so that the
 * finding has its stack. */
static void release_some(void) {
  for (int t = 0; t < block.count; t++)
    if (is_waiting(t, AT_EXCHANGE)) try_exchange(t);
  for (int t = 0; t < block.count && !any_is_ready(); t++)
    if (is_waiting(t, AT_ACTIVE_LANES)) release_active_lanes(t);
  for (int t = 0; t < block.count && !any_is_ready(); t++)
    if (is_waiting(t, AT_EXCHANGE)) release(t, IS_STUCK);
  if (!any_is_ready() && block.launch->exited_threads_arrive) release_barrier();
  for (int t = 0; t < block.count && !any_is_ready(); t++)
    if (is_waiting(t, AT_BARRIER)) release(t, IS_STUCK);
}

static fiber *next_ready(void) {
  if (!any_is_ready()) release_some();
  return threads[ready[block.ready_first++ % MOST_THREADS]].fiber;
}

static bool should_start_thread(void) { return !any_is_ready() && block.started < block.count; }

static void run_next_thread(void) {
  const int number = block.running = block.started++;
  uint3 *next = &block.next_index;
  threadIdx = *next;
  if (++next->x == blockDim.x) {
    next->x = 0;
    if (++next->y == blockDim.y) *next = (uint3){0, 0, next->z + 1};
  }
  block.launch->thread(block.launch->arguments);
  block.warps[number / WARP_SIZE].exited |= lane_bit(number);
  block.exited++;
}

/* What every fiber does. It returns on the launcher's alone, when the block has ended. */
static void work(void) {
  for (;;) {
    while (should_start_thread()) run_next_thread();
    const bool has_ended = block.exited == block.count;
    if (has_ended && fiber_current() == fiber_of_launcher()) return;
    fiber_retire(has_ended ? fiber_of_launcher() : next_ready());
  }
}

void block_run(const lf_cuda_launch *launch) {
  memset(&block, 0, sizeof block);
  block.launch = launch;
  block.count = (int)(blockDim.x * blockDim.y * blockDim.z);
  if (block.count % WARP_SIZE)
    block.warps[block.count / WARP_SIZE].exited = ~(lane_bit(block.count) - 1);
  work();
}

static thread *begin_waiting(thread_state state) {
  if (!is_in_kernel()) lf_cuda_fault("a barrier or a warp function was called outside a kernel");
  thread *self = &threads[block.running];
  self->state = state;
  self->fiber = fiber_current();
  block.warps[block.running / WARP_SIZE].waiting |= lane_bit(block.running);
  return self;
}

/* False if the thread would wait for ever. */
static bool let_others_run(void) {
  const int number = block.running;
  const uint3 index = threadIdx;
  fiber_switch(should_start_thread() ? fiber_take(work) : next_ready());
  block.running = number;
  threadIdx = index;
  return threads[number].state != IS_STUCK;
}

int lf_cuda_barrier(bool vote, const char *file, int line) {
  const thread *self = begin_waiting(AT_BARRIER);
  if (block.at_barrier && !same_site(block.barrier, (site){file, line}))
    lf_cuda_fault("a barrier that some threads never reach: they wait at %s:%d instead",
                  basename(block.barrier.file), block.barrier.line);
  block.barrier = (site){file, line};
  block.votes += vote;
  if (++block.at_barrier == block.count) release_barrier();
  if (!let_others_run())
    lf_cuda_fault("a barrier that some threads never reach: %d of the block's %d have exited "
                  "(to allow that, give -- -DLF_CUDA_EXITED_THREADS_ARRIVE)",
                  block.exited, block.count);
  return (int)self->result.value;
}

lf_cuda_exchanged lf_cuda_exchange(unsigned mask, uint64_t value, int source) {
  thread *self = begin_waiting(AT_EXCHANGE);
  if (!(mask & lane_bit(block.running)))
    lf_cuda_fault("a warp function whose mask 0x%08x leaves out the calling lane", mask);
  self->mask = mask;
  self->value = value;
  self->source = source;
  try_exchange(block.running);
  if (!let_others_run())
    lf_cuda_fault("a warp function that some lanes of its mask 0x%08x never reach", mask);
  return self->result;
}

unsigned lf_cuda_active_lanes(const char *file, int line) {
  thread *self = begin_waiting(AT_ACTIVE_LANES);
  self->at = (site){file, line};
  let_others_run();
  return self->result.lanes;
}
