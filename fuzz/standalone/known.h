/* Tells a standalone binary's new failures from known ones. They get the review that they would
 * under `layoutfuzz fuzz`; here the serving worker is this same binary, started again. */
#ifndef FUZZ_STANDALONE_KNOWN_H
#define FUZZ_STANDALONE_KNOWN_H

#include "fuzz/engine/shared_run.h"

/* Runs the embedded cases of the registered target with this index, and makes a shared run of one
 * slot that has their causes. Being shared, it outlives each process that AFL++ forks. */
bool known_learn(int target_index, int *run_fd, error *err);

/* Looks into the slot's sighting. A new finding is printed, and a known one joins the run's causes.
 */
bool is_new_finding(worker_slot *slot);

#endif
