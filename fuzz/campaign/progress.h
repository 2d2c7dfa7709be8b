/* What a run shows and saves while it fuzzes a target. */
#ifndef FUZZ_CAMPAIGN_PROGRESS_H
#define FUZZ_CAMPAIGN_PROGRESS_H

#include "fuzz/campaign/run_store.h"
#include "fuzz/engine/tally.h"

typedef struct {
  campaign *job;
  run_store *store; /* may be NULL */
  json_t *summary;
  int announced;   /* of the witnesses of the present findings */
  double shown_at; /* the second of the turn at which the counts were last shown */
} progress;

/* Names each new witness at once. The counts are updated in place on a terminal, and printed every
 * ten seconds elsewhere. */
void progress_show(progress *p, const findings *f, const tally *so_far, double seconds);

void progress_end(const progress *p, const findings *f, const tally *counts, double seconds);

#endif
