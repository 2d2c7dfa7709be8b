/* What a failure is put down to. Its variant, kind and operands are the key of its finding. */
#ifndef FUZZ_TRIAGE_CAUSE_H
#define FUZZ_TRIAGE_CAUSE_H

#include "fuzz/case/case_file.h"

/* Stands for: a refusal and its text less numbers; a hang; a crash and its function; or any other
 * failure, since those turn into one another with the build and the values. */
uint64_t failure_kind(const outcome *out);

typedef struct {
  int variant;
  uint64_t kind;
  traits needed[MAX_TENSORS];
  bool cut_short; /* the call does not return */
  bool costly; /* it hangs or ends the process, so cases that have its traits are better not run */
} cause;

/* Of a reduced case, in which every trait that is left is needed. */
cause cause_of(const case_file *file, int variant, const outcome *out);

uint32_t cause_operands(const cause *c); /* a bit for each */
traits cause_traits(const cause *c);     /* of all operands together */

bool same_key(const cause *a, const cause *b);

/* Whether `whole` needs every trait that `part` does, on the same operands. */
bool needs_all_of(const cause *whole, const cause *part);

/* Whether `known` has the failure's key, and the failure passes without the traits of `known`. */
bool explains(const cause *known, const cause *failure);

/* "x permuted and unit; y gapped", or "contiguous operands". */
phrase cause_text(const signature *sig, const cause *c);

/* Whether a verdict is what a case file expects. */
bool meets_expectation(verdict expected, verdict seen);

#endif
