/* Comparison feedback, in terms of cases.
 *
 * An engine can only look for a compared value in its input's bytes, and an extent or a stride is
 * seldom there: it is derived. So the compiler's comparison hooks are taken over. When the kernel
 * has compared one of the case's numbers with something else, the suggestion is a literal that
 * makes that number the other side. */
#ifndef FUZZ_ENGINE_COMPARISONS_H
#define FUZZ_ENGINE_COMPARISONS_H

#include "fuzz/generate/decode.h"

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

typedef struct {
  int count;
  literal items[MAX_LITERALS];
} literal_set;

typedef struct {
  literal_set literals;
  uint16_t site;
  int64_t aim; /* what that site should then see */
} suggestion;

/* Picks the unmet comparison that has been tried least, and gives `kept` with what should meet it.
 */
bool comparisons_suggest(const comparison_log *log, const signature *sig, const test_case *c,
                         const literal_set *kept, rng *r, suggestion *out);

bool comparisons_took_effect(const comparison_log *log, const suggestion *s);

#endif
