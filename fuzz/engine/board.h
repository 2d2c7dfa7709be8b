/* The memory that the supervisor shares with the workers that fuzz one target. All progress is kept
 * here, so a worker can die at any time and another take over. */
#ifndef FUZZ_ENGINE_BOARD_H
#define FUZZ_ENGINE_BOARD_H

#include "fuzz/engine/exhaustive.h"
#include "fuzz/engine/tally.h"
#include "fuzz/worker/sandbox.h"

#include <semaphore.h>
#include <stdatomic.h>

typedef enum {
  ENGINE_LIBFUZZER,
  ENGINE_AFL,
  ENGINE_RANDOM,
  ENGINE_EXHAUSTIVE,
  ENGINE_COUNT
} engine;

enum { HISTORY = 64 };

/* One worker's part. */
typedef struct {
  sandbox_state sandbox;
  volatile pid_t pid; /* of the process that runs the cases */
  tally tally;
  uint64_t quota; /* of cases */
  uint64_t opening_position, position;
  volatile bool opened, done;

  volatile bool running; /* if a new process finds this set, the last died on history's newest */
  int variant;
  uint64_t history_count; /* cases that this process has started */
  test_case first, history[HISTORY];

  atomic_bool posted; /* `sighting` waits for the supervisor, and the worker for `answered` */
  sighting sighting;
  sem_t answered;
  bool must_restart;
  int repeat_deaths; /* on cases that had the traits of a costly cause */
  uint64_t ignore;   /* so many unexplained failures, as the last ones led to nothing new */
} lane;

typedef struct {
  engine engine;
  int target;
  signature sig; /* the target's, which `survey` may have narrowed */
  uint64_t seed;
  int lane_count, shard, shard_count;
  bounds bounds;
  sem_t bell;            /* wakes the supervisor */
  volatile bool fragile; /* the kernel cannot be called again once a call was cut short */
  atomic_int cause_count;
  cause causes[MAX_CAUSES];
  lane lanes[];
} board;

#endif
