/* The supervisor's checked copy of a slot. A wild kernel can write anything to the slot itself, so
 * the supervisor acts on the copy alone. */
#ifndef FUZZ_ENGINE_SNAPSHOT_H
#define FUZZ_ENGINE_SNAPSHOT_H

#include "fuzz/engine/shared_run.h"

/* Of a sound slot, for the caller to free. */
worker_slot *snapshot_new(const worker_slot *shared);

/* Copies all but the cases and the sighting. False if the slot has been written over, which leaves
 * the snapshot as it was. */
bool snapshot_update(worker_slot *snapshot, const worker_slot *shared, engine e);

/* Puts a slot whose worker has ended back as the snapshot has it, with no case under way. */
void snapshot_restore(worker_slot *snapshot, worker_slot *shared);

/* Copies the sound ones of the worker's first case, on which a kernel may have sized something, and
 * of those just before its newest. Gives their count. */
int copy_history(const worker_slot *snapshot, const worker_slot *shared, const signature *sig,
                 test_case out[HISTORY]);

/* The case that was running when the slot was written over. False if it is lost. */
bool recover_case(const worker_slot *shared, const signature *sig, test_case *out);

#endif
