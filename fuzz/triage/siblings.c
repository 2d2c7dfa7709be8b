#include "fuzz/triage/siblings.h"

#include <stdlib.h>
#include <string.h>

/* False if the signature lacks an operand at fault. */
static bool translate(const struct sibling_cause *from, const signature *sig, cause *to) {
  *to = from->cause;
  memset(to->needed, 0, sizeof to->needed);
  for (int i = 0; i < from->sig->operand_count; i++) {
    if (!from->cause.needed[i]) continue;
    const int index = signature_operand(sig, from->sig->operands[i].name);
    if (index == NONE) return false;
    to->needed[index] = from->cause.needed[i];
  }
  return true;
}

void siblings_forewarn(const siblings *kin, findings *f) {
  for (int i = 0; i < kin->count && f->seen_count < MAX_CAUSES / 2; i++)
    f->seen_count += translate(&kin->items[i], &f->target->sig, &f->seen[f->seen_count]);
}

void siblings_reconcile(siblings *kin, findings *f) {
  const int earlier = kin->count;
  for (finding_entry *e = f->entries; e < f->entries + f->entry_count; e++) {
    for (const struct sibling_cause *s = kin->items; s < kin->items + earlier; s++) {
      cause same;
      /* A known fault hides no new one. */
      e->superseded |= (e->known || !s->known) && translate(s, &f->target->sig, &same) &&
                       same_key(&same, &e->witness.cause) &&
                       symptom_covers(same.symptom, e->witness.cause.symptom);
    }
    kin->items = must(realloc(kin->items, (size_t)(kin->count + 1) * sizeof *kin->items));
    kin->items[kin->count++] = (struct sibling_cause){&f->target->sig, e->witness.cause, e->known};
  }
}
