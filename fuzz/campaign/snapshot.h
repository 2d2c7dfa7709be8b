/* The supervisor's checked copy of a lane. A wild kernel can write anything to the lane itself, so
 * the supervisor acts on the copy alone. */
#ifndef FUZZ_CAMPAIGN_SNAPSHOT_H
#define FUZZ_CAMPAIGN_SNAPSHOT_H

#include "fuzz/engine/shared_run.h"

/* Of a sound lane, for the caller to free. */
lane *snapshot_new(const lane *shared);

/* Copies all but the cases and the sighting. False if the lane has been written over, which leaves
 * the snapshot as it was. */
bool snapshot_update(lane *snapshot, const lane *shared, engine e);

/* Puts a lane whose worker has ended back as the snapshot has it, with no case under way. */
void snapshot_restore(lane *snapshot, lane *shared);

/* Copies the sound ones of the worker's first case, on which a kernel may have sized something, and
 * of those just before its newest. Gives their count. */
int copy_history(const lane *snapshot, const lane *shared, const signature *sig,
                 test_case out[HISTORY]);

/* The case that was running when the lane was written over. False if it is lost. */
bool recover_case(const lane *shared, const signature *sig, test_case *out);

#endif
