#include "fuzz/engine/comparisons.h"

#include <string.h>

enum { MOST_A_SITE = 6 };

static comparison_log *recording;

void comparisons_record(comparison_log *log) {
  if (log) {
    log->count = 0;
    memset(log->logged, 0, sizeof log->logged);
    memset(log->met, 0, sizeof log->met);
  }
  recording = log;
}

static void record(uintptr_t place, int64_t seen, int64_t wanted, bool with_constant) {
  comparison_log *log = recording;
  if (__builtin_expect(!log, 1)) return;
  const uint16_t site = (uint16_t)((place * UINT64_C(0x9e3779b97f4a7c15)) >> 52);
  log->met[site] |= seen == wanted;
  const int count = log->count; /* read once: a kernel's threads come here too */
  if (log->logged[site] >= MOST_A_SITE || count >= MOST_COMPARISONS) return;
  log->logged[site]++;
  log->items[count] = (comparison){site, with_constant, seen, wanted};
  log->count = count + 1;
}

/* Takes the low `bits` of `value`, rotates them left, and gives them as a signed number. */
static int64_t rotated(uint64_t value, int bits, int by) {
  const uint64_t top = value << (64 - bits);
  return (int64_t)(top << by | (by ? top >> (64 - by) << (64 - bits) : 0)) >> (64 - bits);
}

/* If a switch's cases are a power of two apart, as 64, 80 and 96 are, the compiler subtracts the
 * lowest and rotates the rest right. This gives the least rotation that makes `value` small again.
 */
static int rotation_of(uint64_t value, int bits) {
  enum { MOST_ROTATION = 8, SMALL = 1 << 20 };
  for (int by = 0; by <= MOST_ROTATION && bits >= 32; by++)
    if (rotated(value, bits, by) > -SMALL && rotated(value, bits, by) < SMALL) return by;
  return 0;
}

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define COMPARISON_HOOKS(bytes, type)                                                              \
  void __sanitizer_cov_trace_cmp##bytes(type a, type b) { record(CALLER, a, b, false); }           \
  void __sanitizer_cov_trace_const_cmp##bytes(type constant, type value) {                         \
    record(CALLER, value, constant, true);                                                         \
  }

COMPARISON_HOOKS(4, int32_t)
COMPARISON_HOOKS(8, int64_t)

/* Narrower numbers are values and flags, and ASan's own checks, never layouts. */
void __sanitizer_cov_trace_cmp1(void) {}
void __sanitizer_cov_trace_cmp2(void) {}
void __sanitizer_cov_trace_const_cmp1(void) {}
void __sanitizer_cov_trace_const_cmp2(void) {}

/* `cases` holds their count, their width in bits, and then each constant. */
void __sanitizer_cov_trace_switch(int64_t value, const int64_t *cases) {
  if (__builtin_expect(!recording, 1)) return;
  const int bits = (int)cases[1], by = rotation_of((uint64_t)value, bits);
  for (int64_t i = 0; i < cases[0]; i++)
    record(CALLER + (uintptr_t)(i << 32), rotated((uint64_t)value, bits, by),
           rotated((uint64_t)cases[2 + i], bits, by), true);
}

#pragma GCC visibility pop
