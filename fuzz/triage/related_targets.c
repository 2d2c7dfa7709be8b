/* Reports a fault once, for the first of several targets that call one operator. */
#include "fuzz/triage/findings.h"

#include <stdlib.h>
#include <string.h>

/* False if the signature lacks an operand at fault. */
static bool translate(const struct related_cause *from, const signature *sig, cause *to) {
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

void related_causes_apply(const related_causes *related, findings *f) {
  for (int i = 0; i < related->count && f->seen_count < MAX_CAUSES / 2; i++)
    f->seen_count += translate(&related->items[i], &f->target->sig, &f->seen[f->seen_count]);
}

void related_causes_record(related_causes *related, findings *f) {
  const int earlier = related->count;
  for (finding_entry *e = f->entries; e < f->entries + f->entry_count; e++) {
    for (const struct related_cause *s = related->items; s < related->items + earlier; s++) {
      cause same;
      /* A known fault hides no new one. */
      e->superseded |= (e->known || !s->known) && translate(s, &f->target->sig, &same) &&
                       same_key(&same, &e->witness.cause) &&
                       symptom_covers(same.symptom, e->witness.cause.symptom);
    }
    *LIST_PUSH(related->items, related->count) =
        (struct related_cause){&f->target->sig, e->witness.cause, e->known};
  }
}
