/* The folders in which libFuzzer and afl-fuzz work on one target. Neither writes files atomically,
 * so neither touches the pool: each slot is given seeds, and what it finds is collected. */
#ifndef FUZZ_CORPUS_WORKSPACE_H
#define FUZZ_CORPUS_WORKSPACE_H

#include "fuzz/corpus/pool.h"
#include "fuzz/engine/shared_run.h"
#include "support/scratch_folder.h"

/* What the engines start from. */
typedef struct {
  bool from_pool;
  engine_input *cases; /* of the corpus */
  int case_count;
} seeding;

typedef struct {
  scratch_folder scratch;
  path pool; /* "" to keep nothing */
  const seeding *seeds;
  int slot_count;
  long *next_in_queue; /* for each slot, the first of afl-fuzz's inputs that is not collected */
  int added_since_trim;
  int seeded; /* the most inputs of the pool that a slot started from */
} workspace;

/* `out_folder` is NULL to keep nothing. */
bool workspace_open(workspace *w, const char *out_folder, const char *target_name,
                    const seeding *seeds, int slot_count, error *err);

path slot_folder(const workspace *w, int slot_index);

/* Collects what the slot's last process left, and sets its folder up for the next. */
bool workspace_prepare(workspace *w, int slot_index, bool with_seeds, error *err);

/* Adds the engines' new inputs to the pool. Does nothing if it is not open. */
bool workspace_collect(workspace *w, error *err);

void workspace_close(workspace *w);

#endif
