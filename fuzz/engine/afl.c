/* The AFL++ engine: the worker as a persistent-mode target with a deferred fork server. */
#include "fuzz/engine/guided.h"
#include "fuzz/worker/runtimes.h"
#include "support/process.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#pragma GCC visibility push(default)
int __afl_sharedmem_fuzzing = 1;
extern unsigned *__afl_fuzz_len;
extern uint8_t *__afl_fuzz_ptr, *__afl_area_ptr;
extern unsigned __afl_map_size;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned inputs);
void __sanitizer_cov_trace_pc_guard_init(uint32_t *first, uint32_t *end);
void __sanitizer_cov_trace_pc_guard(uint32_t *guard);
void __sanitizer_cov_8bit_counters_init(uint8_t *first, const uint8_t *end);
#pragma GCC visibility pop

/* afl-fuzz looks for these in the binary. */
__attribute__((used)) static const char MODES[] =
    "##SIG_AFL_PERSISTENT##\0##SIG_AFL_DEFER_FORKSRV##";

/* A round trip to afl-fuzz costs dozens of small cases, so each input stands for many. */
enum { NEIGHBOURS = 7, FRESH_CASES = 16, INPUTS_A_PROCESS = 1000000 };

/* Fresh cases fill each input's time up to this. A short run keeps its cases for more inputs. */
#define SECONDS_AN_INPUT 0.002

static uint32_t guards[FEATURE_COUNT];

/* Takes the place of the runtime's, which costs several times as much. A count never wraps to 0. */
void __sanitizer_cov_trace_pc_guard(uint32_t *guard) {
  uint8_t *count = &__afl_area_ptr[*guard];
  if (*count != UINT8_MAX) ++*count;
}

static void count_feature(unsigned feature) { __sanitizer_cov_trace_pc_guard(&guards[feature]); }

/* Sources count their edges in line, as for libFuzzer, which spares a call for each. Every counter
 * has a guard, and so a place in the map. */
typedef struct counter_block {
  struct counter_block *next;
  uint8_t *counts;
  size_t size;
  uint32_t guards[];
} counter_block;

static counter_block *counter_blocks;

void __sanitizer_cov_8bit_counters_init(uint8_t *first, const uint8_t *end) {
  const size_t size = (size_t)(end - first);
  if (!size || (counter_blocks && counter_blocks->counts == first)) return;
  counter_block *added = must(calloc(1, sizeof *added + size * sizeof *added->guards));
  *added = (counter_block){counter_blocks, first, size};
  __sanitizer_cov_trace_pc_guard_init(added->guards, added->guards + size);
  counter_blocks = added;
}

static void clear_counters(void) {
  for (const counter_block *b = counter_blocks; b; b = b->next) memset(b->counts, 0, b->size);
}

static void copy_counters_to_map(void) {
  for (const counter_block *b = counter_blocks; b; b = b->next)
    for (size_t i = 0; i < b->size; i++)
      if (b->counts[i]) __afl_area_ptr[b->guards[i]] = b->counts[i];
}

/* The changes depend on few of the bytes, so an input's mutants mostly keep its neighbours. */
static void run_neighbours(loop *l, const uint8_t *input, size_t size) {
  const size_t fixed = decode_size(&l->target->sig);
  uint8_t base[MAX_INPUT_BYTES] = {0}, bytes[MAX_INPUT_BYTES];
  memcpy(base, input, size < fixed ? size : fixed);
  rng r = {(uint64_t)(base[ENGINE_BYTE] << 8 | base[ENGINE_BYTE - 1])};
  const uint64_t batch = batch_length(l, l->slot->tally.cases);
  for (uint64_t n = 0; n < NEIGHBOURS; n++) {
    if (n % batch) {
      redraw_layouts(&l->target->sig, &r, true, bytes);
      run_input(l, bytes, fixed);
      continue;
    }
    memcpy(bytes, base, fixed);
    for (size_t changes = fixed / 4; changes > 0; changes--)
      bytes[rng_below(&r, (int64_t)fixed)] ^= (uint8_t)rng_next(&r);
    bytes[ENGINE_BYTE] = 0;
    bytes[SIZE_BYTE] = (uint8_t)rng_next(&r); /* or a large input would cost eight times over */
    run_input(l, bytes, fixed);
  }
}

/* These do not depend on the input, so their coverage goes to a map that afl-fuzz does not see. */
static void run_fresh_cases(loop *l, double until) {
  static uint8_t unread[1 << 23];
  uint8_t *map = __afl_area_ptr, bytes[MAX_INPUT_BYTES];
  if (__afl_map_size <= sizeof unread) __afl_area_ptr = unread;
  do {
    for (int64_t n = max64(FRESH_CASES, (int64_t)batch_length(l, l->slot->position)); n > 0; n--) {
      next_random_input(l, bytes);
      run_input(l, bytes, decode_size(&l->target->sig));
    }
  } while (l->slot->tally.cases > SHORT_RUN_CASES && seconds_now() < until);
  __afl_area_ptr = map;
}

/* afl-fuzz runs each seed and each find seven times over, to see whether its coverage varies. With
 * a full pool that would take minutes, so a repeat is given the first answer again. */
static void answer(loop *l, const uint8_t *input, size_t size) {
  static uint8_t last_input[MAX_INPUT_BYTES], last_map[1 << 18];
  static size_t last_size = SIZE_MAX;
  if (size == last_size && memcmp(input, last_input, size) == 0) {
    memcpy(__afl_area_ptr, last_map, __afl_map_size);
    return;
  }
  const double began = seconds_now();
  clear_counters();
  const uint64_t skipped = l->slot->tally.skipped;
  run_input(l, input, size);
  /* Skipped cases are quick, so afl-fuzz favours them, and most of their neighbours are skipped. */
  if (l->slot->tally.skipped == skipped) run_neighbours(l, input, size);
  copy_counters_to_map();
  run_fresh_cases(l, began + SECONDS_AN_INPUT);
  if (size > sizeof last_input || __afl_map_size > sizeof last_map) return;
  last_size = size;
  memcpy(last_input, input, size);
  memcpy(last_map, __afl_area_ptr, __afl_map_size);
}

void run_guided(loop *l) {
  l->count_feature = count_feature;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  __sanitizer_cov_trace_pc_guard_init(guards, guards + FEATURE_COUNT);
  const pid_t fork_server = getpid();
  openmp_end_threads();
  __afl_manual_init();
  /* A child that lost its parent before it asked to die with it would stop, and stay for ever. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getpid() != fork_server && getppid() != fork_server) _exit(0);
  loop_begin(l);
  while (__afl_persistent_loop(INPUTS_A_PROCESS)) {
    if (!__afl_fuzz_ptr) die("afl-fuzz gave no shared memory for its inputs");
    answer(l, __afl_fuzz_ptr, *__afl_fuzz_len);
  }
  _exit(0);
}
