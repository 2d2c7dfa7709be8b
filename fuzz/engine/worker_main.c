/* The worker program for C targets. It has two roles:
 *
 * `worker-BUILD serve SECONDS MODULE...` judges single cases, with a socket as SHARED_FD. SECONDS
 * limits a call that is made while loading. This worker makes none, and ignores it.
 *
 * `worker-BUILD fuzz SLOT MODULE...` fuzzes one target, with the shared run as SHARED_FD. */
#include "fuzz/engine/loop.h"
#include "fuzz/worker/modules.h"
#include "fuzz/worker/runtimes.h"
#include "fuzz/worker/server.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char **module_names;
static int module_count;

static const char *load_modules(const char *parts, greeting *hello) {
  (void)parts;
  if (!modules_load(module_names, module_count, &hello->failure)) return NULL;
  openmp_end_threads();
  return "";
}

static void run_forked_worker(int run_fd, int slot, int orders) {
  (void)orders; /* a C target has no variations, so there is no second run */
  run_worker(run_fd, slot);
}

int main(int argc, char **argv) {
  enum { FIRST_MODULE = 3 };
  if (argc <= FIRST_MODULE) die("a worker is started by layoutfuzz only");
  module_names = argv + FIRST_MODULE;
  module_count = argc - FIRST_MODULE;
  if (strcmp(argv[1], "serve") == 0)
    _exit(serve(SHARED_FD,
                &(host){.load = load_modules, .fork = fork, .run_worker = run_forked_worker}));
  shared_run *run = shared_run_map(SHARED_FD);
  register_only(run->target);
  shared_run_unmap(run);
  error err;
  if (!modules_load(module_names, module_count, &err)) die("%s", err.text);
  run_worker(SHARED_FD, (int)strtol(argv[2], NULL, 10));
}
