/* Keeps the summaries in an output folder that runs may share, at once or in turn.
 *
 * report.json is that of the last run to end, and the others lie in runs/. A run removes the
 * summaries that were there when it began. It keeps two things: the other shards of its own split,
 * and new findings that it did not meet itself and that still fail. */
#ifndef FUZZ_CAMPAIGN_RUN_STORE_H
#define FUZZ_CAMPAIGN_RUN_STORE_H

#include "fuzz/campaign/campaign.h"

typedef struct {
  campaign *campaign;
  phrase id;       /* starts the names of this run's checkpoints */
  json_t *earlier; /* the hashes of the summaries that were there at the start */
  size_t findings_saved;
  path latest;                        /* checkpoint of this id, or "" */
  string_list finished_parts;         /* the ids of the checkpoints that stay until the end */
  size_t first_target, first_finding; /* that those do not hold */
} run_store;

/* Fails at once if the folder cannot be written. There is nothing to close then. */
bool run_store_open(run_store *store, campaign *job, error *err);

/* Saves the summary so far if it has more findings, for `report` to read if the run is killed.
 * Unless it `is_final`, its last target is still running, and will be saved again. */
bool run_store_checkpoint(run_store *store, const json_t *summary, bool is_final, error *err);

bool run_store_publish(run_store *store, const json_t *summary, error *err);

void run_store_close(run_store *store);

#endif
