/* The cause of a failure: the traits that it needs. Its variant, kind and operands are the key of
 * its finding. */
#ifndef FUZZ_TRIAGE_CAUSE_H
#define FUZZ_TRIAGE_CAUSE_H

#include "fuzz/case/case_file.h"

/* The same for texts that differ only in their numbers. */
uint64_t hash_less_numbers(const char *text);

/* A number that tells kinds of failure apart: refusals by their text without its numbers, crashes
 * by their function, hangs, and fake strides. All other failures share 0, since the build and the
 * values can turn one into another. */
uint64_t failure_kind(const outcome *out);

typedef struct {
  int variant;
  uint64_t kind;
  uint64_t kind_in_source; /* the same, but telling crashes apart by their function in a SOURCE */
  bool covers_callees;     /* only that must agree, as its file has no `library_frames` */
  symptom symptom;
  traits needed[MAX_TENSORS];
  bool cut_short; /* the call does not return */
  bool costly; /* it hangs or ends the process, so cases that have its traits are better not run */
} cause;

/* The case must be reduced, so that it needs every trait that it has. */
cause cause_of(const case_file *file, int variant, const outcome *out);

uint32_t cause_operands(const cause *c); /* a bit for each */
traits cause_traits(const cause *c);     /* of all operands together */
int cause_size(const cause *c);          /* its traits, counted on each operand */

bool same_key(const cause *a, const cause *b);

/* Whether `whole` needs every trait that `part` does, on the same operands. */
bool needs_all_of(const cause *whole, const cause *part);

/* Whether `known` has the failure's key and covers its symptom, and the failure passes without the
 * traits of `known`. */
bool explains(const cause *known, const cause *failure);

/* Whether some tensor's plainest layout may be another than row-major. */
bool may_rule_out_row_major(const signature *sig);

/* "contiguous operands" and "contiguous copies", or other words where those may be untrue. */
const char *plain_operands_text(const signature *sig);
const char *plain_copies_text(const signature *sig);

/* "x permuted and unit; y gapped", or plain_operands_text(). */
phrase cause_text(const signature *sig, const cause *c);

/* Whether the outcome is a failure, and one of the sort that the file expects of the variant. */
bool is_expected_failure(const case_file *file, int variant, const outcome *seen);

/* For a case that used to fail. An outcome that could not be judged does not show a fix. */
bool shows_it_is_fixed(const case_file *file, int variant, const outcome *seen);

#endif
