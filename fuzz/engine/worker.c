/* The life of a fuzzing worker: the opening pass, and then its engine. The workers of all slots and
 * shards take the systematic cases in turn, and one that replaces another goes on where that was.
 */
#include "fuzz/engine/loop.h"
#include "fuzz/generate/opening.h"
#include "fuzz/worker/protocol.h"

#include <setjmp.h>
#include <unistd.h>

#define SLOW_CALL_SECONDS 0.5

static loop own;

/* The judge has a private copy of the case. The process then waits to be ended, as AFL++ would
 * start another on the damaged slot. */
static void rescue_case(void) {
  own.slot->rescued = own.judge->laid_out;
  own.slot->rescue_canary = CANARY;
  wake_supervisor(own.run);
  for (;;) pause();
}

/* Counts one more systematic case, and gives the place for it if it is this worker's to run.
 * `*stored` is how far the slot's workers have come. */
static test_case *take_if_mine(uint64_t *position, uint64_t *stored) {
  const bool is_mine = *position % own.stream_count == own.stream;
  if (++*position <= *stored || !is_mine) return NULL;
  test_case *c = loop_next(&own); /* may end the process, which must not lose this position */
  *stored = *position;
  return c;
}

/* A large case is worth its time once, and again only if the kernel is quick. */
static bool is_too_costly(const test_case *c, const opening_goal *goal) {
  const worker_slot *slot = own.slot;
  const uint64_t elements = (uint64_t)case_elements(&own.target->sig, c);
  if (!goal->end || elements <= LARGE_CASE_ELEMENTS) return false;
  if (slot->slow_elements && 2 * elements >= slot->slow_elements) return true;
  const bool was_reached = slot->tally.reached[goal->end - own.ends.items];
  return (goal->just_inside && elements > MOST_END_ELEMENTS / 16) ||
         (was_reached && slot->sandbox.limits.cost > SLOW_CALL_SECONDS);
}

static void run_opening_case(const opening_goal *goal, void *position) {
  test_case *c = take_if_mine(position, &own.slot->opening_position);
  rng r = {hash_add(~own.seed, *(uint64_t *)position)};
  if (!c || !opening_draw(&own.target->sig, goal, &r, c) || is_too_costly(c, goal)) return;
  own.slot->at_range_end = goal->end != NULL;
  loop_run(&own);
  own.slot->at_range_end = false;
}

static void run_enumerated_case(const test_case *given, void *position) {
  test_case *c = take_if_mine(position, &own.slot->position);
  if (!c) return;
  case_copy(&own.target->sig, c, given);
  loop_run(&own);
}

static _Noreturn void run_random(void) {
  const signature *sig = &own.target->sig;
  for (uint8_t bytes[MAX_INPUT_BYTES];;) {
    test_case *c = loop_next(&own);
    next_random_input(&own, bytes);
    decode_next(sig, bytes, decode_size(sig), &own.shapes, c);
    loop_run(&own);
  }
}

static _Noreturn void run_opened_loop(void) {
  sandbox_set_hooks((sandbox_hooks){.on_overwrite = rescue_case});
  const engine chosen = own.run->engine;
  const signature *sig = &own.target->sig;
  if (own.slot->opened && is_guided(chosen)) run_guided(&own);
  loop_begin(&own);
  if (!own.slot->opened) {
    const target *t = own.target;
    opening_visit(&(opening_pass){sig, &own.ends, !t->by_example, run_opening_case, &(uint64_t){0},
                                  t->has_own_layouts ? t->own_layouts : NULL,
                                  own.run->brief_opening, t->is_slow});
    own.slot->opened = true;
    /* A guided engine starts from a process that has run nothing, as AFL++ forks it. */
    if (chosen != ENGINE_RANDOM) _exit(0);
  }
  if (chosen == ENGINE_RANDOM) run_random();
  enumerate_cases(sig, own.run->bounds, INT64_MAX, run_enumerated_case, &(uint64_t){0});
  loop_finish(&own);
}

void run_worker(int run_fd, int slot_index) {
  loop_open(&own, run_fd, slot_index);
  run_opened_loop();
}

static jmp_buf run_done;

static void leave_run(void) { longjmp(run_done, 1); }

static void run_until_done(int run_fd, int slot_index) {
  loop_open(&own, run_fd, slot_index);
  close(run_fd);
  own.leave = leave_run;
  if (setjmp(run_done) == 0) run_opened_loop();
  judge_free(own.judge);
  shared_run_unmap(own.run);
}

void run_workers(int run_fd, int slot_index, int orders) {
  for (; run_fd >= 0; run_fd = receive_descriptor(orders)) run_until_done(run_fd, slot_index);
  _exit(0);
}
