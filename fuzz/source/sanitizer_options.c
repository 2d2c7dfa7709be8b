/* The sanitizers' settings for a worker: ours, merged with those in the user's environment.
 *
 * A sanitizer reads its settings from left to right, and the last value of each wins. ASan reads
 * ASAN_OPTIONS, LSAN_OPTIONS and UBSAN_OPTIONS in that order, and any of them can set the flags
 * that the sanitizers have in common. */
#include "fuzz/source/program.h"

#include <stdlib.h>

/* afl-fuzz does not start unless the text has the first two, whatever follows them. */
#define ASAN_DEFAULTS                                                                              \
  "abort_on_error=1:symbolize=0:detect_leaks=0:allocator_may_return_null=1:intercept_strlen=0:"    \
  "use_sigaltstack=0:detect_odr_violation=0:detect_stack_use_after_return=0:"                      \
  "quarantine_size_mb=8:malloc_context_size=0:verify_asan_link_order=0"

/* The sandbox handles these signals itself. */
#define COMMON_REQUIRED                                                                            \
  "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:handle_sigtrap=0:handle_abort=0"

/* The gaps of a tensor are poisoned, and a copy that touches one must not end the process. */
#define ASAN_REQUIRED COMMON_REQUIRED ":allow_user_poisoning=1:replace_intrin=0:intercept_memcmp=0"
#define OTHERS_REQUIRED COMMON_REQUIRED ":intercept_memcmp=0"

static void merge(program *p, const char *name, const char *defaults, const char *required) {
  const char *users = getenv(name);
  list_addf(&p->environment, "%s=%s:%s:%s", name, defaults, users ? users : "", required);
}

void add_sanitizer_options(program *p) {
  const bool under_afl = p->build == BUILD_AFL;
  merge(p, "ASAN_OPTIONS", ASAN_DEFAULTS, ASAN_REQUIRED);
  merge(p, "UBSAN_OPTIONS", "halt_on_error=1", OTHERS_REQUIRED);
  /* afl-fuzz checks these two as well. No worker has MSan, and a bare name removes a variable. */
  if (getenv("LSAN_OPTIONS"))
    merge(p, "LSAN_OPTIONS", under_afl ? "symbolize=0" : "", OTHERS_REQUIRED);
  if (under_afl) list_add(&p->environment, "MSAN_OPTIONS");
}
