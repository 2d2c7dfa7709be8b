/* What a failure is put down to. Its variant, kind and operands are the key of its finding. */
#ifndef FUZZ_TRIAGE_CAUSE_H
#define FUZZ_TRIAGE_CAUSE_H

#include "fuzz/case/case_file.h"

/* The same for texts that differ only in their numbers. */
uint64_t hash_less_numbers(const char *text);

/* Stands for: a refusal and its text less numbers; a hang; a crash and its function; or any other
 * failure, since those turn into one another with the build and the values. */
uint64_t failure_kind(const outcome *out);

typedef struct {
  int variant;
  uint64_t kind;
  symptom symptom;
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

/* Whether `known` has the failure's key and covers its symptom, and the failure passes without the
 * traits of `known`. */
bool explains(const cause *known, const cause *failure);

/* "x permuted and unit; y gapped", or "contiguous operands". */
phrase cause_text(const signature *sig, const cause *c);

/* Whether the outcome is a failure, and one of the sort that the file expects of the variant. */
bool is_expected_failure(const case_file *file, int variant, const outcome *seen);

/* Of a case that used to fail. One that could not be judged shows nothing. */
bool shows_it_is_fixed(const outcome *seen);

#endif
