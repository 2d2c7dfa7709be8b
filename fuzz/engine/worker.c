/* The life of a fuzzing worker: the opening pass, and then its engine. */
#include "fuzz/engine/loop.h"

#include <unistd.h>

static loop own;

/* The judge has a private copy of the case. The process then waits to be ended, as AFL++ would
 * start another on the spoilt lane. */
static void rescue_case(void) {
  own.lane->rescued = own.judge->laid_out;
  own.lane->rescue_seal = SEAL;
  board_ring(own.board);
  for (;;) pause();
}

static void run_if_mine(const test_case *c, void *context) {
  static uint64_t position;
  loop *l = context;
  const bool is_mine = position % l->stream_count == l->stream;
  if (++position <= l->lane->position || !is_mine) return;
  case_copy(&l->target->sig, loop_next(l), c);
  l->lane->position = position;
  loop_run(l);
}

void run_lane(int board_fd, int lane_index) {
  loop *l = &own;
  loop_open(l, board_fd, lane_index);
  board_protect(l->board, l->lane);
  sandbox_on_overwrite(rescue_case);
  const engine chosen = l->board->engine;
  if (l->lane->opened && (chosen == ENGINE_LIBFUZZER || chosen == ENGINE_AFL)) run_guided(l);
  loop_begin(l);
  if (!l->lane->opened) {
    run_opening(l);
    l->lane->opened = true;
    /* A guided engine starts from a process that has run nothing, as AFL++ forks it. */
    if (chosen != ENGINE_RANDOM) _exit(0);
  }
  if (chosen == ENGINE_RANDOM) run_random(l);
  enumerate_cases(&l->target->sig, l->board->bounds, INT64_MAX, run_if_mine, l);
  loop_finish(l);
}
