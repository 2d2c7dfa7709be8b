/* The worker: `worker-BUILD serve|fuzz LANE MODULE...`, with a socket or the board as SHARED_FD. */
#include "fuzz/engine/loop.h"
#include "fuzz/worker/modules.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void run_if_mine(const test_case *c, void *context) {
  static uint64_t position;
  loop *l = context;
  const bool is_mine = position % l->stream_count == l->stream;
  if (++position <= l->lane->position || !is_mine) return;
  case_copy(&l->target->sig, loop_next(l), c);
  l->lane->position = position;
  loop_run(l);
}

static _Noreturn void fuzz(loop *l) {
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

int main(int argc, char **argv) {
  enum { FIRST_MODULE = 3 };
  if (argc <= FIRST_MODULE) die("a worker is started by layoutfuzz only");
  if (strcmp(argv[1], "serve") == 0)
    _exit(serve(SHARED_FD, argv + FIRST_MODULE, argc - FIRST_MODULE));
  error err;
  if (!modules_load(argv + FIRST_MODULE, argc - FIRST_MODULE, &err)) die("%s", err.text);
  loop l;
  loop_open(&l, SHARED_FD, (int)strtol(argv[2], NULL, 10));
  fuzz(&l);
}
