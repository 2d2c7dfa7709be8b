/* Fuzzes one target: starts the workers, replaces those that die, and looks into what they see. */
#ifndef FUZZ_CAMPAIGN_SUPERVISOR_H
#define FUZZ_CAMPAIGN_SUPERVISOR_H

#include "fuzz/campaign/workspace.h"
#include "fuzz/engine/shared_run.h"

#include <signal.h>

extern const char *const ENGINE_NAMES[ENGINE_COUNT];

static inline bool is_guided(engine e) { return e == ENGINE_LIBFUZZER || e == ENGINE_AFL; }

static inline engine default_engine(const program *p) {
  return !p->has_coverage ? ENGINE_RANDOM : p->build == BUILD_AFL ? ENGINE_AFL : ENGINE_LIBFUZZER;
}

typedef struct {
  engine engine;
  uint64_t seed;
  int jobs, shard, shard_count;
  bool opening;
  bounds bounds;
  seeding seeds;
  double seconds; /* INFINITY for no limit */
  uint64_t cases; /* UINT64_MAX for no limit */
  const volatile sig_atomic_t *interrupted;
  void (*on_progress)(const findings *f, const tally *so_far, double seconds);
} fuzz_plan;

typedef struct {
  tally tally;
  double seconds;
  double hang_seconds; /* of those, spent waiting for hangs, which the limit does not count */
  bool ran_out;        /* the engine had no more cases, or the quota was reached */
  int seeded;          /* inputs of the pool that the engine started from */
} fuzz_result;

bool supervise(const fuzz_plan *plan, findings *f, fuzz_result *result, error *err);

bool afl_is_installed(error *err);

/* For supervisor.c: the afl-fuzz command that goes before the worker's, and its environment. It
 * works in a slot's `folder`. */
bool afl_prepare(const char *folder, const signature *sig, uint64_t seed, string_list *argv,
                 string_list *environment, error *err);

#endif
