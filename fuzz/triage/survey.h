/* What a run shows of each operand and trait, and the contract that would rule out its failures. */
#ifndef FUZZ_TRIAGE_SURVEY_H
#define FUZZ_TRIAGE_SURVEY_H

#include "fuzz/triage/findings.h"

#define NOT_DENSE (TRAIT_GAPPED | TRAIT_REVERSED | TRAITS_SHARING)

typedef struct {
  uint64_t exercised[MAX_TENSORS][TRAIT_COUNT]; /* judged cases that had each trait */
  traits passed[MAX_VARIANTS][MAX_TENSORS];     /* in at least one case */
} trait_tally;

/* What a cell of the survey can say, the mildest first. */
extern const char *const SURVEY_WORDS[5];

/* {OPERAND: {TRAIT: cases}}, leaving out the traits that no judged case had. */
json_t *exercised_json(const signature *sig, const trait_tally *tried);

/* {OPERAND: {TRAIT: "ok" | "refused" | "wrong"}} for one variant. A failure that also needs another
 * trait or operand has a '*' after it. */
json_t *survey_json(const findings *f, int variant, const trait_tally *tried);

typedef struct {
  traits forbidden[MAX_TENSORS];
  enum { INNER_UNTRIED, INNER_REQUIRED, INNER_NOT_ENOUGH } inner[MAX_TENSORS];
  bool hopeless; /* it fails with contiguous operands, which no clause on layouts rules out */
} contract;

/* Tightens the contract until it rules out the variant's witnesses. False if it had no need to. */
bool contract_tighten(contract *c, const findings *f, int variant);

#endif
