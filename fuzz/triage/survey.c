/* Makes the survey's table and its contract from a target's findings. */
#include "fuzz/triage/survey.h"

const char *const SURVEY_WORDS[] = {"ok", "refused*", "wrong*", "refused", "wrong"};

json_t *exercised_json(const signature *sig, const trait_tally *tried) {
  json_t *operands = json_object();
  for (int i = 0; i < sig->operand_count; i++) {
    if (is_returned(sig, i)) continue;
    json_t *counts = json_object();
    for (int bit = 0; bit < TRAIT_COUNT; bit++)
      if (tried->exercised[i][bit])
        json_object_set_new(counts, TRAIT_NAMES[bit],
                            json_integer((json_int_t)tried->exercised[i][bit]));
    json_object_set_new(operands, sig->operands[i].name, counts);
  }
  return operands;
}

/* A huge layout or a field cannot help having a gap or an offset, so those are not to blame. */
static traits essential(traits needed) {
  return needed & (TRAIT_HUGE | TRAIT_FIELD) ? needed & ~(traits)(TRAIT_GAPPED | TRAIT_OFFSET)
                                             : needed;
}

static bool is_of(const finding_entry *e, int variant) {
  return !e->superseded && e->witness.cause.variant == variant;
}

static const char *cell_text(const findings *f, int variant, int index, traits trait,
                             bool ever_passed) {
  int worst = 0;
  for (const finding_entry *e = f->entries; e < f->entries + f->entry_count; e++) {
    const cause *c = &e->witness.cause;
    /* A failure that needs no trait counts against each trait with which no case passed. */
    const bool fails_regardless = !ever_passed && !cause_operands(c);
    if (!is_of(e, variant) || !(fails_regardless || essential(c->needed[index]) & trait)) continue;
    /* A dim of 0 empties every operand that has it, so none of them can be empty alone. */
    const bool alone =
        fails_regardless || (essential(c->needed[index]) == trait &&
                             (cause_operands(c) == 1U << index || cause_traits(c) == TRAIT_EMPTY));
    const int level = 1 + (e->witness.outcome.verdict != VERDICT_REFUSED) + 2 * alone;
    if (level > worst) worst = level;
  }
  return SURVEY_WORDS[worst];
}

json_t *survey_json(const findings *f, int variant, const trait_tally *tried) {
  const signature *sig = &f->target->sig;
  json_t *operands = exercised_json(sig, tried); /* each count is replaced by a word */
  for (int i = 0; i < sig->operand_count; i++) {
    json_t *cells = json_object_get(operands, sig->operands[i].name);
    for (int bit = 0; bit < TRAIT_COUNT; bit++)
      if (json_object_get(cells, TRAIT_NAMES[bit]))
        json_object_set_new(
            cells, TRAIT_NAMES[bit],
            json_string(cell_text(f, variant, i, 1U << bit, tried->passed[variant][i] >> bit & 1)));
  }
  return operands;
}

static bool has_odd_last_stride(const witness *w, int index) {
  const layout *l = &w->file.c.tensors[index].layout;
  return l->rank > 1 && l->strides[l->rank - 1] != l->item;
}

static bool rules_out(const contract *c, const witness *w) {
  for (int i = 0; i < MAX_TENSORS; i++)
    if (w->cause.needed[i] && (c->forbidden[i] & w->cause.needed[i] ||
                               (c->inner[i] == INNER_REQUIRED && has_odd_last_stride(w, i))))
      return true;
  return false;
}

/* Demands a unit last stride of an operand if that rules out all its failures and there are
 * several, since it forbids less than their traits would. Takes the demand back if failures remain
 * under it. */
static bool reconsider_inner(contract *c, const findings *f, int variant, int index) {
  traits failing = 0;
  int witnesses = 0;
  bool all_have_it = true;
  for (const finding_entry *e = f->entries; e < f->entries + f->entry_count; e++) {
    const traits needed = essential(e->witness.cause.needed[index]);
    if (!is_of(e, variant) || !(needed & (NOT_DENSE | TRAIT_PERMUTED))) continue;
    failing |= needed;
    witnesses++;
    all_have_it &= has_odd_last_stride(&e->witness, index);
  }
  if (c->inner[index] == INNER_UNTRIED && all_have_it && witnesses > 1)
    c->inner[index] = INNER_REQUIRED;
  else if (c->inner[index] == INNER_REQUIRED && failing & (TRAIT_GAPPED | TRAIT_PERMUTED))
    c->inner[index] = INNER_NOT_ENOUGH;
  else
    return false;
  return true;
}

/* Forbids the rarest trait that the witness needs, which costs the kernel's users least. */
static void forbid_one(contract *c, const witness *w) {
  static const traits rarest_first[] = {
      TRAIT_SWAPPED,    TRAIT_READONLY, TRAIT_HUGE,   TRAIT_FIELD,       TRAIT_LAZY,
      TRAIT_MISALIGNED, TRAIT_ALIASED,  TRAIT_EMPTY,  TRAIT_OVERLAPPING, TRAIT_REVERSED,
      TRAIT_BROADCAST,  TRAIT_UNIT,     TRAIT_OFFSET, TRAIT_GAPPED,      TRAIT_PERMUTED};
  for (int t = 0; t < COUNT_OF(rarest_first); t++)
    for (int i = 0; i < MAX_TENSORS; i++) {
      if (!(w->cause.needed[i] & rarest_first[t])) continue;
      c->forbidden[i] |= rarest_first[t];
      return;
    }
}

bool contract_tighten(contract *c, const findings *f, int variant) {
  bool changed = false;
  for (int i = 0; i < f->target->sig.operand_count; i++)
    changed |= reconsider_inner(c, f, variant, i);
  /* Witnesses that need few traits leave no choice, and may rule out the others too. */
  for (int size = 0; size <= MAX_TENSORS * TRAIT_COUNT; size++)
    for (const finding_entry *e = f->entries; e < f->entries + f->entry_count; e++) {
      if (!is_of(e, variant) || cause_size(&e->witness.cause) != size || rules_out(c, &e->witness))
        continue;
      c->hopeless |= size == 0;
      changed |= size > 0;
      forbid_one(c, &e->witness);
    }
  return changed;
}
