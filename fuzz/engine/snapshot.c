#include "fuzz/engine/snapshot.h"

#include "fuzz/worker/soundness.h"

#include <stdlib.h>
#include <string.h>

#define HEAD_BYTES offsetof(worker_slot, first)

worker_slot *snapshot_new(const worker_slot *shared) {
  return memcpy(must(aligned_alloc(_Alignof(worker_slot), sizeof(worker_slot))), shared,
                HEAD_BYTES);
}

static bool has_grown(uint64_t now, uint64_t before) { return now >= before && now < MOST_COUNTED; }

/* Whether the fields that only the supervisor sets are as it left them. */
static bool keeps_given_limits(const worker_slot *now, const worker_slot *before) {
  const call_limits *a = &now->sandbox.limits, *b = &before->sandbox.limits;
  return a->timeout == b->timeout && a->soft_limit == b->soft_limit &&
         a->excused_soft_limit == b->excused_soft_limit && now->quota == before->quota &&
         now->ignore <= before->ignore;
}

static bool can_follow(const worker_slot *now, const worker_slot *before, engine e) {
  if (now->canary != CANARY || !sandbox_state_is_sound(&now->sandbox) ||
      !tally_is_sound(&now->tally) || !is_bool(&now->opened) || !is_bool(&now->done) ||
      !is_bool(&now->running) || !is_bool(&now->must_restart) || !is_bool(&now->at_range_end))
    return false;
  return keeps_given_limits(now, before) && has_grown(now->tally.cases, before->tally.cases) &&
         has_grown(now->position, before->position) &&
         has_grown(now->opening_position, before->opening_position) &&
         now->tally.cases <= now->quota &&
         (!now->done || now->tally.cases == now->quota || e == ENGINE_EXHAUSTIVE) &&
         now->history_count < MOST_COUNTED && is_index(now->variant, MAX_VARIANTS) &&
         now->posted <= 1 && now->repeat_deaths >= 0;
}

bool snapshot_update(worker_slot *snapshot, const worker_slot *shared, engine e) {
  worker_slot *copy = snapshot_new(snapshot);
  bool is_sound = false;
  /* The worker runs on meanwhile, so one copy may mix two moments. */
  for (int attempt = 0; attempt < 3 && !is_sound; attempt++) {
    memcpy(copy, shared, HEAD_BYTES);
    atomic_thread_fence(memory_order_seq_cst);
    is_sound = shared->end_canary == CANARY && can_follow(copy, snapshot, e);
  }
  if (is_sound) memcpy(snapshot, copy, HEAD_BYTES);
  free(copy);
  return is_sound;
}

void snapshot_restore(worker_slot *snapshot, worker_slot *shared) {
  snapshot->running = snapshot->sandbox.in_call = false;
  snapshot->posted = false;
  snapshot->history_count = 0;
  memset(shared, 0, sizeof *shared);
  memcpy(shared, snapshot, HEAD_BYTES);
  shared->end_canary = CANARY;
}

static bool copy_case(const test_case *shared, const signature *sig, test_case *out) {
  memcpy(out, shared, sizeof *out);
  return case_is_sound(sig, out);
}

int copy_history(const worker_slot *snapshot, const worker_slot *shared, const signature *sig,
                 test_case out[HISTORY]) {
  if (snapshot->history_count < 2) return 0;
  const uint64_t newest = snapshot->history_count - 1;
  int count = copy_case(&shared->first, sig, out);
  for (uint64_t n = newest >= HISTORY ? newest - HISTORY + 1 : 1; n < newest; n++)
    count += copy_case(&shared->history[n % HISTORY], sig, &out[count]);
  return count;
}

bool recover_case(const worker_slot *shared, const signature *sig, test_case *out) {
  if (shared->rescue_canary == CANARY) return copy_case(&shared->rescued, sig, out);
  return copy_case(&shared->history[(shared->history_count - 1) % HISTORY], sig, out);
}
