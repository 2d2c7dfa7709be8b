/* Which part of a split run this is. */
#ifndef FUZZ_CAMPAIGN_SHARD_H
#define FUZZ_CAMPAIGN_SHARD_H

#include "fuzz/campaign/campaign.h"

typedef struct {
  int index, count; /* the count is 0 if the run is not split */
  int64_t seed;     /* that all shards share, or NONE */
} shard_choice;

/* By --shard and --seed, or else by the place of this task in a Slurm job array. */
bool choose_shard(const campaign *w, shard_choice *chosen, error *err);

#endif
