/* Logs what the kernel compares, for suggestions.h.
 *
 * An engine can only look for a compared value in its input's bytes, and an extent or a stride is
 * seldom there: it is derived. So the compiler's comparison hooks are taken over. */
#ifndef FUZZ_ENGINE_COMPARISONS_H
#define FUZZ_ENGINE_COMPARISONS_H

#include <stdbool.h>
#include <stdint.h>

enum { SITE_COUNT = 4096, MOST_COMPARISONS = 384 };

typedef struct {
  uint16_t site;
  bool with_constant; /* `wanted` is one, so only `seen` can be changed */
  int64_t seen, wanted;
} comparison;

typedef struct {
  int count;
  comparison items[MOST_COMPARISONS];
  uint8_t logged[SITE_COUNT]; /* items for each site */
  bool met[SITE_COUNT];       /* its sides were equal at some time */
} comparison_log;

/* Clears the log and records into it from now on. NULL stops that. */
void comparisons_record(comparison_log *log);

#endif
