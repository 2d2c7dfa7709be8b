/* Fuzzes one target: starts the workers, replaces those that die, and looks into what they see. */
#ifndef FUZZ_CAMPAIGN_SUPERVISOR_H
#define FUZZ_CAMPAIGN_SUPERVISOR_H

#include "fuzz/corpus/workspace.h"
#include "fuzz/engine/shared_run.h"

#include <signal.h>

typedef struct {
  engine engine;
  uint64_t seed;
  int jobs, shard, shard_count;
  bool is_split, seed_was_drawn, opening, brief_opening, no_batches;
  bounds bounds;
  seeding seeds;
  double seconds; /* INFINITY for no limit */
  uint64_t cases; /* UINT64_MAX for no limit */
  /* It goes on past `seconds` until it has run `least_cases`, but not past `most_seconds`. */
  uint64_t least_cases;
  double most_seconds;
  const double
      *ends_at; /* by seconds_now(), whatever is running; or NULL. It may change meanwhile */
  worker_process *idle; /* if not NULL, a worker to use again, and the place to leave one in */
  const volatile sig_atomic_t *interrupted;
  void (*on_progress)(void *context, const findings *f, const tally *so_far, double seconds);
  void *context;
} fuzz_plan;

typedef struct {
  tally tally;
  double seconds;
  double hang_seconds; /* of those, spent waiting for hangs, which the limit does not count */
  bool ran_out;        /* the engine had no more cases, or the quota was reached */
  bool gave_up;        /* a worker was not started again, as its memory kept being written over */
  bool left_a_call;    /* at `ends_at`, one had been running for longer than any before it */
  int seeded;          /* inputs of the pool that the engine started from */
} fuzz_result;

bool supervise(const fuzz_plan *plan, findings *f, fuzz_result *result, error *err);

/* In afl_launch.c. The second makes afl-fuzz the order's wrapper, to work in a slot's `folder`. */
bool afl_is_installed(error *err);
bool afl_prepare(const char *folder, const signature *sig, uint64_t seed, worker_order *order,
                 error *err);

#endif
