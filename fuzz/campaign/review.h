/* Answers a worker's sighting: has triage look into it, and tells the workers what was learnt,
 * which is the causes to pass over and how long a call may take. */
#ifndef FUZZ_CAMPAIGN_REVIEW_H
#define FUZZ_CAMPAIGN_REVIEW_H

#include "fuzz/engine/shared_run.h"

typedef struct {
  findings *findings;
  shared_run *run;
  worker_slot **trusted; /* for each slot, a copy that no kernel has written over */
  double hang_seconds;   /* spent so far on confirming hangs */
} review;

/* The sighting's case and outcome must be sound. `tainted` is as in findings_investigate(). */
sighting_kind review_sighting(review *r, int slot_index, sighting *seen, bool *tainted, error *err);

/* Gives the workers the causes that the findings have met. */
void publish_causes(const review *r);

#endif
