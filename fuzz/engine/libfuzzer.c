/* The libFuzzer engine, run as a library inside the worker. */
#include "fuzz/engine/guided.h"
#include "fuzz/generate/encode.h"

#include <inttypes.h>
#include <stdlib.h>

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *bytes, size_t size));

static loop *running;

static int test_input(const uint8_t *bytes, size_t size) {
  running->count_feature(0); /* libFuzzer gives up on a first input without any */
  run_input(running, bytes, size);
  return 0;
}

void run_guided(loop *l) {
  running = l;
  libfuzzer_attach(l, 1); /* guided.c follows the comparisons here */
  loop_begin(l);
  /* A worker that takes over from a dead one must not repeat its cases. */
  const uint64_t stream_seed = hash_add(hash_add(l->seed, l->stream), l->slot->tally.cases);
  string_list words = {0};
  list_add(&words, "worker");
  list_addf(&words, "-seed=%" PRIu64, 1 + stream_seed % INT32_MAX);
  list_addf(&words, "-max_len=%zu", longest_input(&l->target->sig));
  const char *folder = getenv(SLOT_FOLDER_VARIABLE);
  if (!folder) die("a worker is started by layoutfuzz only");
  /* Crashes, hangs and memory are left to the sandbox and the supervisor. `entropic` weighs inputs,
   * which is of no use when most cases are drawn afresh. */
  static const char *const switched_off[] = {
      "len_control",  "verbosity",   "timeout",     "rss_limit_mb", "malloc_limit_mb",
      "detect_leaks", "handle_segv", "handle_bus",  "handle_abrt",  "handle_ill",
      "handle_fpe",   "handle_int",  "handle_term", "handle_xfsz",  "handle_usr1",
      "handle_usr2",  "use_cmp",     "use_memmem",  "reload",       "entropic"};
  for (int i = 0; i < COUNT_OF(switched_off); i++) list_addf(&words, "-%s=0", switched_off[i]);
  list_add(&words, "-report_slow_units=1000000");
  list_add(&words, "-exact_artifact_path=/dev/null");
  list_addf(&words, "%s/" FOUND_NAME, folder);
  list_addf(&words, "%s/" SEEDS_NAME, folder);
  LLVMFuzzerRunDriver(&words.count, &words.items, test_input);
  die("libFuzzer stopped");
}
