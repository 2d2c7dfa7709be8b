/* The life of a fuzzing worker: the opening pass, and then its engine. */
#include "fuzz/engine/loop.h"

#include <unistd.h>

static loop own;

/* The judge has a private copy of the case. The process then waits to be ended, as AFL++ would
 * start another on the tainted slot. */
static void rescue_case(void) {
  own.slot->rescued = own.judge->laid_out;
  own.slot->rescue_canary = CANARY;
  wake_supervisor(own.run);
  for (;;) pause();
}

static void run_if_mine(const test_case *c, void *context) {
  static uint64_t position;
  loop *l = context;
  const bool is_mine = position % l->stream_count == l->stream;
  if (++position <= l->slot->position || !is_mine) return;
  case_copy(&l->target->sig, loop_next(l), c);
  l->slot->position = position;
  loop_run(l);
}

void run_worker(int run_fd, int slot_index) {
  loop *l = &own;
  loop_open(l, run_fd, slot_index);
  protect_other_slots(l->run, l->slot);
  sandbox_on_overwrite(rescue_case);
  const engine chosen = l->run->engine;
  if (l->slot->opened && (chosen == ENGINE_LIBFUZZER || chosen == ENGINE_AFL)) run_guided(l);
  loop_begin(l);
  if (!l->slot->opened) {
    run_opening(l);
    l->slot->opened = true;
    /* A guided engine starts from a process that has run nothing, as AFL++ forks it. */
    if (chosen != ENGINE_RANDOM) _exit(0);
  }
  if (chosen == ENGINE_RANDOM) run_random(l);
  enumerate_cases(&l->target->sig, l->run->bounds, INT64_MAX, run_if_mine, l);
  loop_finish(l);
}
