/* Looks for the gentlest proposal that passes. Several clauses may be needed at once, so it starts
 * from one that passes, however strict, and takes only steps that pass too. */
#ifndef FUZZ_TRIAGE_PROPOSAL_SEARCH_H
#define FUZZ_TRIAGE_PROPOSAL_SEARCH_H

#include "fuzz/triage/proposal_test.h"

/* `start` is a proposal that has passed, or NULL to look for one. False if there is none, or if the
 * tester ran out of budget, which may have left clauses that are not needed. */
bool search_proposal(proposal_tester *t, const proposal *start, proposal *found);

/* Adds a sentence for each dim whose values the search only guessed, and tells whether there is
 * one. The kernel takes other values too, so that is no contract. In proposal_doubts.c. */
bool note_guesses(const proposal *p, const signature *declared, string_list *notes);

/* Adds a sentence for each way in which the proposal may hide a bug. False if it leaves too little
 * to be a contract. In proposal_doubts.c. */
bool review_proposal(proposal_tester *t, const proposal *p, string_list *doubts);

/* The search's steps. Each changes `p` only to a proposal that passes. */

static inline bool adopt(proposal_tester *t, proposal *p, const proposal *next, int focus) {
  const bool passes = test_proposal(t, next, focus) == TEST_PASSED;
  if (passes) *p = *next;
  return passes;
}

/* The elements of the largest tensor. */
int64_t largest_volume(const signature *sig, const binding *b);

/* The rule for strides that are multiples of a wide pitch, around a stride of 1. */
stride_rule pitched_strides(const signature *sig, int index, int unit_term);

bool find_strict_proposal(proposal_tester *t, proposal *p);   /* proposal_start.c */
void relax_dims(proposal_tester *t, proposal *p);             /* relax_dims.c */
void relax_tensors(proposal_tester *t, proposal *p);          /* relax_tensors.c */
void trim_tensor(proposal_tester *t, proposal *p, int index); /* drops or lowers single clauses */

#endif
