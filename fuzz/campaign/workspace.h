/* The folders in which libFuzzer and afl-fuzz work on one target. Neither writes files atomically,
 * so neither touches the pool: each lane is given seeds, and what it finds is collected. */
#ifndef FUZZ_CAMPAIGN_WORKSPACE_H
#define FUZZ_CAMPAIGN_WORKSPACE_H

#include "fuzz/corpus/pool.h"
#include "support/scratch_folder.h"

/* Tells a libFuzzer worker its lane's folder, which holds these two. */
#define LANE_FOLDER_VARIABLE "LAYOUTFUZZ_LANE_FOLDER"
#define SEEDS_NAME "seeds"
#define FOUND_NAME "found"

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
  int lane_count;
  long *next_in_queue; /* for each lane, the first of afl-fuzz's inputs that is not collected */
  int added_since_trim;
  int seeded; /* the most inputs of the pool that a lane started from */
} workspace;

/* `out_folder` is NULL to keep nothing. */
bool workspace_open(workspace *w, const char *out_folder, const char *target_name,
                    const seeding *seeds, int lane_count, error *err);

path lane_folder(const workspace *w, int lane_index);

/* Collects what the lane's last process left, and sets its folder up for the next. */
bool workspace_prepare(workspace *w, int lane_index, bool with_seeds, error *err);

/* Adds the engines' new inputs to the pool. Does nothing if it is not open. */
bool workspace_collect(workspace *w, error *err);

void workspace_close(workspace *w);

#endif
