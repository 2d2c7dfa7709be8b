/* The memory that the supervisor shares with the workers that fuzz one target. All progress is kept
 * here, so a worker can die at any time and another take over. */
#ifndef FUZZ_ENGINE_SHARED_RUN_H
#define FUZZ_ENGINE_SHARED_RUN_H

#include "fuzz/engine/style_record.h"
#include "fuzz/engine/tally.h"
#include "fuzz/generate/exhaustive.h"
#include "fuzz/worker/sandbox.h"

#include <stdatomic.h>

typedef enum {
  ENGINE_LIBFUZZER,
  ENGINE_AFL,
  ENGINE_RANDOM,
  ENGINE_EXHAUSTIVE,
  ENGINE_COUNT
} engine;

static inline bool is_guided(engine e) { return e == ENGINE_LIBFUZZER || e == ENGINE_AFL; }

enum { HISTORY = 64 }; /* cases that a worker remembers, as a failure may need earlier calls */

/* Tells a libFuzzer worker its slot's folder, which holds these two. */
#define SLOT_FOLDER_VARIABLE "LAYOUTFUZZ_SLOT_FOLDER"
#define SEEDS_NAME "seeds"
#define FOUND_NAME "found"

/* One worker's part, and all that it can write. snapshot.c checks each field. */
typedef struct {
  _Alignas(4096) sandbox_state sandbox;
  volatile pid_t pid; /* of the process that runs the cases */
  tally tally;
  style_record styles;
  uint64_t slow_elements;              /* if not 0, a plain call on so many elements was too slow */
  uint64_t quota;                      /* of cases */
  uint64_t opening_position, position; /* how far the opening pass and the engine have come */
  volatile bool opened, done;          /* whether each has ended */

  volatile bool running;  /* if a new process finds this set, the last died on history's newest */
  bool at_range_end;      /* that case was drawn to reach the end of a declared range */
  int variant;            /* that was running */
  uint64_t history_count; /* cases that this process has started */

  atomic_uint posted; /* 1 while `sighting` waits for the supervisor */
  bool must_restart;  /* the supervisor asks for a fresh process */
  int repeat_deaths;  /* on cases that had the traits of a costly cause */
  uint64_t ignore;    /* failures to pass over, as the last sightings led to nothing new */
  uint64_t canary;

  /* These are not part of a snapshot. */
  test_case first, history[HISTORY]; /* the process's first case, and a ring of its latest */
  sighting sighting;
  test_case rescued; /* the running case, put back by a worker whose kernel wrote over the slot */
  _Atomic uint64_t rescue_canary; /* set once that is done */
  volatile uint64_t end_canary;
} worker_slot;

typedef struct {
  engine engine;
  int target;
  signature sig; /* the target's, which `survey` may have narrowed */
  uint64_t seed;
  int slot_count, shard, shard_count;
  bounds bounds;
  bool brief_opening; /* see opening_pass */
  bool no_batches;
  unsigned wake_word; /* always 0; the supervisor sleeps on its address */
  /* The kernel cannot be called again once a call was cut short. */
  volatile bool needs_restart_after_cut;
  atomic_int cause_count;
  cause causes[MAX_CAUSES];
  worker_slot slots[];
} shared_run;

/* A run whose slots have no quota yet. `*fd` is its file, for shared_run_map() in other processes.
 */
shared_run *shared_run_new(int slot_count, double timeout, double known_cost, int *fd);
shared_run *shared_run_map(int fd);
void shared_run_unmap(shared_run *run);

/* For a worker: makes all but its own slot read-only. */
void protect_other_slots(shared_run *run, worker_slot *own);

/* For a worker: wakes the supervisor. */
void wake_supervisor(const shared_run *run);

/* For a worker: hands over its slot's sighting, and waits for release_worker(). */
void post_sighting(const shared_run *run, worker_slot *own);

/* For the supervisor: sleeps until a worker wakes it, or for `seconds`, which must be under 1. */
void wait_for_workers(const shared_run *run, double seconds);
void release_worker(worker_slot *own);

#endif
