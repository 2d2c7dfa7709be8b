/* The worker's side of fuzzing: what every engine hands its cases to. */
#ifndef FUZZ_ENGINE_LOOP_H
#define FUZZ_ENGINE_LOOP_H

#include "fuzz/engine/shared_run.h"
#include "fuzz/generate/decode.h"

typedef struct {
  shared_run *run;
  worker_slot *slot;
  const target *target;
  judge *judge;
  uint64_t stream, stream_count; /* this worker's place among those of all slots and shards */
  uint64_t seed;                 /* of the run and the target */
  range_end_list ends;
} loop;

_Noreturn void run_worker(int run_fd, int slot_index);

void loop_open(loop *l, int run_fd, int slot_index);

/* In the process that will run cases, so after any fork. */
void loop_begin(loop *l);

/* Where to put the next case. Ends the process once the quota is reached. */
test_case *loop_next(loop *l);

/* Judges it, counts it, and passes on any failure that is not known to this run. */
void loop_run(loop *l);

_Noreturn void loop_finish(loop *l);

/* The engines. Each runs until the process ends. */
_Noreturn void run_random(loop *l);
_Noreturn void run_guided(loop *l); /* libFuzzer or AFL++, whichever this worker is linked with */

/* Each trait and pair of traits on each operand, before the engine starts. */
void run_opening(loop *l);

/* This worker's next random input, of decode_size() bytes. */
void next_random_input(loop *l, uint8_t *bytes);

#endif
