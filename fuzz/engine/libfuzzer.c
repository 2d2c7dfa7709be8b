/* The libFuzzer engine, run as a library inside the worker. */
#include "fuzz/campaign/workspace.h"
#include "fuzz/engine/guided.h"

#include <inttypes.h>
#include <stdlib.h>

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *bytes, size_t size));
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);

__attribute__((section("__libfuzzer_extra_counters"), used,
               aligned(64))) static uint8_t features[FEATURE_COUNT];

static loop *running;

void engine_feature(unsigned feature) { features[feature] = 1; }

static int test_input(const uint8_t *bytes, size_t size) {
  engine_feature(0); /* libFuzzer gives up on a first input without any */
  run_input(running, bytes, size);
  return 0;
}

/* Bytes mean something by their place, so most mutations keep them there. Fresh draws are mixed in,
 * since most layout faults add no coverage until they strike. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
  const signature *sig = &running->target->sig;
  const size_t fixed = decode_size(sig);
  rng r = {hash_add(seed, running->slot->tally.cases)};
  const int64_t form = rng_below(&r, 16);
  if (form == 0 && size > 0) return LLVMFuzzerMutate(bytes, size, most);
  if (form < 10 || size < fixed) {
    random_bytes(&r, bytes, fixed);
    return fixed;
  }
  /* Most bytes belong to traits that a case does not have, so change many. */
  for (int64_t n = 1 + rng_below(&r, (int64_t)fixed / 4); n > 0; n--)
    bytes[rng_below(&r, (int64_t)fixed)] = (uint8_t)rng_next(&r);
  bytes[ENGINE_BYTE] = (uint8_t)rng_next(&r);
  /* Long loops look like new coverage, so the corpus leans to large cases. Its mutants must not. */
  if (!rng_one_in(&r, 16)) bytes[SIZE_BYTE] = (uint8_t)rng_next(&r);
  return size;
}

void run_guided(loop *l) {
  running = l;
  loop_begin(l);
  /* A worker that takes over from a dead one must not repeat its cases. */
  const uint64_t stream_seed = hash_add(hash_add(l->seed, l->stream), l->slot->tally.cases);
  phrase seed, length;
  PRINT_TO(seed.text, "-seed=%" PRIu64, 1 + stream_seed % INT32_MAX);
  PRINT_TO(length.text, "-max_len=%zu", longest_input(&l->target->sig));
  const char *folder = getenv(SLOT_FOLDER_VARIABLE);
  if (!folder) die("a worker is started by layoutfuzz only");
  path found = path_of("%s/" FOUND_NAME, folder), seeds = path_of("%s/" SEEDS_NAME, folder);
  /* Crashes, hangs and memory are the sandbox's and the supervisor's business. */
  char *arguments[] = {"worker",
                       seed.text,
                       length.text,
                       "-len_control=0",
                       "-verbosity=0",
                       "-timeout=0",
                       "-rss_limit_mb=0",
                       "-malloc_limit_mb=0",
                       "-detect_leaks=0",
                       "-handle_segv=0",
                       "-handle_bus=0",
                       "-handle_abrt=0",
                       "-handle_ill=0",
                       "-handle_fpe=0",
                       "-handle_int=0",
                       "-handle_term=0",
                       "-handle_xfsz=0",
                       "-handle_usr1=0",
                       "-handle_usr2=0",
                       "-use_cmp=0",
                       "-use_memmem=0",
                       "-report_slow_units=1000000",
                       "-exact_artifact_path=/dev/null",
                       "-reload=0",
                       "-entropic=0", /* it weighs inputs, and most cases are drawn afresh */
                       found.text,
                       seeds.text,
                       NULL};
  int count = (int)(sizeof arguments / sizeof(char *)) - 1;
  char **argv = arguments;
  LLVMFuzzerRunDriver(&count, &argv, test_input);
  die("libFuzzer stopped");
}
