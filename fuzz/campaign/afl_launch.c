/* How afl-fuzz is started. No setting of the system is needed or changed. */
#include "fuzz/campaign/supervisor.h"

#include <inttypes.h>

bool afl_is_installed(error *err) {
  return program_on_path("afl-fuzz") || FAIL(err, "afl-fuzz is missing; install the package afl++");
}

bool afl_prepare(const char *folder, const signature *sig, uint64_t seed, worker_order *order,
                 error *err) {
  if (!afl_is_installed(err)) return false;
  rng r = {seed};
  const size_t size = decode_size(sig);
  for (int i = 0; i < 4; i++) {
    uint8_t bytes[MAX_INPUT_BYTES];
    random_bytes(&r, bytes, size);
    if (!write_file(path_of("%s/" SEEDS_NAME "/%d", folder, i).text, bytes, size, err))
      return false;
  }
  const path seeds = path_of("%s/" SEEDS_NAME, folder), state = path_of("%s/state", folder);
  const path seed_text = path_of("%" PRIu64, seed % INT32_MAX);
  const path most = path_of("%zu", longest_input(sig));
  /* The timeout is a day: the sandbox times calls, and a worker waits while a finding is shrunk. */
  const char *const words[] = {"afl-fuzz", "-i",           seeds.text, "-o",      state.text,
                               "-s",       seed_text.text, "-G",       most.text, "-m",
                               "none",     "-t",           "86400000", "--"};
  static const char *const settings[] = {
      "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
      "AFL_NO_AFFINITY=1",  "AFL_NO_UI=1",
      "AFL_DISABLE_TRIM=1", "AFL_FORKSRV_INIT_TMOUT=60000"};
  for (int i = 0; i < COUNT_OF(words); i++) list_add(&order->wrapper, words[i]);
  for (int i = 0; i < COUNT_OF(settings); i++) list_add(&order->environment, settings[i]);
  return true;
}
