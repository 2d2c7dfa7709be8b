/* The one fuzzing loop, to which every engine hands its cases, in a worker or a standalone binary.
 */
#ifndef FUZZ_ENGINE_LOOP_H
#define FUZZ_ENGINE_LOOP_H

#include "fuzz/engine/shared_run.h"
#include "fuzz/generate/decode.h"

enum { SHORT_RUN_CASES = 8192 }; /* of one worker */

typedef struct {
  shared_run *run;
  worker_slot *slot;
  const target *target;
  judge *judge;
  uint64_t stream, stream_count; /* this worker's place among those of all slots and shards */
  uint64_t seed;                 /* of the run and the target */
  range_end_list ends;
  decoded_shapes shapes;
  /* Takes the slot's `sighting`, and returns once it has been looked into. */
  void (*hand_over)(const shared_run *run, worker_slot *slot);
  void (*count_feature)(unsigned feature); /* set by a guided engine; see features.c */
  void (*leave)(void); /* if not NULL, jumps out of the loop once the run is done */
  bool keeps_styles;   /* never swaps a case's style of values for one that fares better */
} loop;

/* For a registered target. Sightings go to the supervisor. */
void loop_open(loop *l, int run_fd, int slot_index);

/* In the process that will run cases, so after any fork. */
void loop_begin(loop *l);

/* Where to put the next case. Ends the process once the quota is reached. */
test_case *loop_next(loop *l);

/* Judges it, counts it, and hands over any failure that is not known to this run. */
void loop_run(loop *l);

_Noreturn void loop_finish(loop *l);

/* A batch is a run of cases that differ in their layouts only, so that one call of the oracle
 * serves them all. This gives its length, a power of two, once so many cases have run. */
uint64_t batch_length(const loop *l, uint64_t cases);

/* This worker's next random input, of decode_size() bytes. It depends only on the seed, the
 * target's name and the input's number. */
void next_random_input(loop *l, uint8_t *bytes);

/* In worker.c: the whole life of a worker that fuzzes. */
_Noreturn void run_worker(int run_fd, int slot_index);

/* The same, but after each run it takes the next one's descriptor from the socket `orders`. An
 * example has dozens of variations, and a fork can cost more than the cases of one. */
_Noreturn void run_workers(int run_fd, int slot_index, int orders);

/* libFuzzer or AFL++, whichever this worker is linked with. */
_Noreturn void run_guided(loop *l);

#endif
