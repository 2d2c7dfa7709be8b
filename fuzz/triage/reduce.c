/* Finds what a failure needs. It drops earlier cases in ever shorter runs, and then takes traits
 * away, from all operands at once and from each alone, until no removal leaves the case failing. */
#include "fuzz/triage/probe.h"

#include <stdlib.h>
#include <string.h>

/* The rarer go first, so that of two traits that each suffice the commoner is left. */
static const traits REMOVAL_ORDER[] = {
    TRAIT_SWAPPED,     TRAIT_READONLY,   TRAIT_LAZY,   TRAIT_FIELD,   TRAIT_HUGE,
    TRAIT_ALIASED,     TRAIT_MISALIGNED, TRAIT_OFFSET, TRAIT_UNIT,    TRAIT_REVERSED,
    TRAIT_OVERLAPPING, TRAIT_BROADCAST,  TRAIT_GAPPED, TRAIT_PERMUTED};

/* Tries the subject without some traits on some operands, if it has them on at least `least`. */
static bool try_without(prober *p, uint32_t operands, traits without, int least) {
  const signature *sig = &p->file->target->sig;
  test_case candidate = *p->subject;
  int changed = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    if (!(operands >> i & 1)) continue;
    case_remove_traits(sig, &candidate, i, without);
    changed += candidate.tensors[i].traits != p->subject->tensors[i].traits;
  }
  return changed >= least && probe_adopt(p, &candidate);
}

static bool try_filling(prober *p) {
  const signature *sig = &p->file->target->sig;
  const traits present = case_traits(sig, p->subject);
  for (int nth = 0; present & TRAIT_EMPTY && nth < MAX_RANK; nth++) {
    test_case candidate = *p->subject;
    if (case_fill_empty_dim(sig, &candidate, nth) && probe_adopt(p, &candidate)) return true;
  }
  return false;
}

static void reduce_subject(prober *p) {
  const int count = p->file->target->sig.operand_count;
  for (bool changed = true; changed;) {
    changed = try_without(p, UINT32_MAX, TRAITS_ALL, 2);
    for (int i = 0; i < count; i++) changed |= try_without(p, 1U << i, TRAITS_ALL, 1);
    changed |= try_filling(p);
    for (int t = 0; t < COUNT_OF(REMOVAL_ORDER); t++) {
      /* All at once first: a fast path for equal strides is lost if one operand changes alone. */
      changed |= try_without(p, UINT32_MAX, REMOVAL_ORDER[t], 2);
      for (int i = 0; i < count; i++)
        if (p->subject->tensors[i].traits != REMOVAL_ORDER[t])
          changed |= try_without(p, 1U << i, REMOVAL_ORDER[t], 1);
    }
  }
}

static void drop_earlier_cases(prober *p) {
  case_file *file = p->file;
  const size_t size = sizeof *file->before;
  AUTO_FREE test_case *kept = must(malloc((size_t)(file->before_count + 1) * size));
  for (int run = file->before_count; run > 0; run /= 2)
    for (int at = file->before_count - run; at >= 0; at -= run) {
      const int count = file->before_count;
      memcpy(kept, file->before, (size_t)count * size);
      memmove(file->before + at, kept + at + run, (size_t)(count - at - run) * size);
      file->before_count -= run;
      if (probe_adopt(p, &file->c)) continue;
      file->before_count = count;
      memcpy(file->before, kept, (size_t)count * size);
    }
}

void reduce(prober *p) {
  if (p->file->before_count) drop_earlier_cases(p);
  for (int b = 0; b < p->file->before_count; b++) {
    p->subject = &p->file->before[b];
    reduce_subject(p);
  }
  p->subject = &p->file->c;
  reduce_subject(p);
}
