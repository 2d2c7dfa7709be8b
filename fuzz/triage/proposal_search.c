#include "fuzz/triage/proposal_search.h"

#include <string.h>

enum { MOST_SWEEPS = 3 };

int64_t largest_volume(const signature *sig, const binding *b) {
  int64_t most = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    layout l;
    if (!operand_shape(sig, &sig->operands[i], b, &l)) return INT64_MAX;
    most = max64(most, layout_volume(&l));
  }
  return most;
}

bool search_proposal(proposal_tester *t, const proposal *start, proposal *found) {
  if (start)
    *found = *start;
  else if (!find_strict_proposal(t, found))
    return false;
  /* Dims go first: on a single shape, many a layout passes by chance. */
  relax_dims(t, found);
  relax_tensors(t, found);
  /* One clause may have made another needless, as a pitch does for a multiple of the width. */
  for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    const path before = proposal_text(found, t->declared);
    relax_dims(t, found);
    for (int i = 0; i < t->declared->operand_count; i++) trim_tensor(t, found, i);
    if (strcmp(before.text, proposal_text(found, t->declared).text) == 0) break;
  }
  return !t->ran_out;
}
