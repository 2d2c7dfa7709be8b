/* Comparison feedback, in terms of cases. When the kernel has compared one of the case's numbers
 * with something else, the suggestion is literals that make that number the other side. */
#ifndef FUZZ_ENGINE_SUGGESTIONS_H
#define FUZZ_ENGINE_SUGGESTIONS_H

#include "fuzz/engine/comparisons.h"
#include "fuzz/generate/decode.h"

typedef struct {
  int count;
  literal items[MAX_LITERALS];
} literal_set;

typedef struct {
  literal_set literals;
  uint16_t site;
  int64_t aim;    /* what that site should then see */
  bool was_below; /* it saw less than it wanted, so more may do too */
} suggestion;

/* Picks the least tried unmet comparison, and gives `kept` plus literals that should meet it. */
bool comparisons_suggest(const comparison_log *log, const signature *sig, const test_case *c,
                         const literal_set *kept, rng *r, suggestion *out);

bool comparisons_took_effect(const comparison_log *log, const suggestion *s);

#endif
