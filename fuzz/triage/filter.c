/* Recognises failures that have been seen. A known cause accounts for a failure if the case has the
 * cause's traits, still fails alike with the other operands contiguous, and passes once the traits
 * of the known causes are taken away. */
#include "fuzz/triage/filter.h"

#include "oracle/model/relayout.h"

static bool has_traits_of(const signature *sig, const test_case *c, const cause *seen) {
  for (int i = 0; i < sig->operand_count; i++)
    if (seen->needed[i] & ~c->tensors[i].traits) return false;
  return true;
}

bool is_bound_to_be_costly(cause_list seen, const signature *sig, const test_case *c, int variant) {
  for (const cause *s = seen.items; s < seen.items + seen.count; s++)
    if (s->costly && s->variant == variant && cause_operands(s) && has_traits_of(sig, c, s))
      return true;
  return false;
}

static bool is_like(const cause *seen, const outcome *failure) {
  return seen->kind == failure_kind(failure) && symptom_covers(seen->symptom, symptom_of(failure));
}

/* A failure that needs some other operand's layout too is not the one that was seen. */
static bool fails_by_itself(judge *j, const test_case *c, const cause *seen, int pass, rigour how) {
  const signature *sig = &j->target->sig;
  test_case alone;
  case_copy(sig, &alone, c);
  bool differs = false;
  for (int i = 0; i < sig->operand_count; i++) {
    if (seen->needed[i] || !(c->tensors[i].traits & ~(traits)TRAIT_EMPTY)) continue;
    case_remove_traits(sig, &alone, i, TRAITS_ALL);
    differs = true;
  }
  if (!differs || seen->costly) return true;
  outcome out;
  judge_relayout(j, &alone);
  judge_pass(j, seen->variant, pass, how, &out);
  return is_failure(out.verdict) && is_like(seen, &out);
}

static const cause *find_sufficient(judge *j, cause_list seen, int variant, const test_case *c,
                                    const outcome *out, rigour how) {
  uint32_t tried[8];
  int tried_count = 0;
  for (const cause *s = seen.items; s < seen.items + seen.count; s++) {
    if (s->variant != variant || !has_traits_of(&j->target->sig, c, s) || !is_like(s, out))
      continue;
    bool is_new = tried_count < COUNT_OF(tried);
    for (int i = 0; i < tried_count; i++) is_new &= tried[i] != cause_operands(s);
    if (!is_new) continue;
    tried[tried_count++] = cause_operands(s);
    if (fails_by_itself(j, c, s, out->pass, how)) return s;
  }
  return NULL;
}

bool filter_explains(judge *j, cause_list seen, int variant, rigour how, test_case *c,
                     outcome *out) {
  const signature *sig = &j->target->sig;
  for (int round = 0; round < 4; round++) {
    const cause *match = find_sufficient(j, seen, variant, c, out, how);
    if (!match) return false;
    /* What is left of an empty case, or one that fails when contiguous, shows nothing new. */
    if (!cause_operands(match) || cause_traits(match) & TRAIT_EMPTY) return true;

    traits accounted[MAX_TENSORS] = {0};
    for (const cause *s = seen.items; s < seen.items + seen.count; s++)
      if (s->variant == variant && has_traits_of(sig, c, s))
        for (int i = 0; i < sig->operand_count; i++) accounted[i] |= s->needed[i];
    for (int i = 0; i < sig->operand_count; i++) case_remove_traits(sig, c, i, accounted[i]);
    judge_relayout(j, c);
    judge_pass(j, variant, out->pass, how, out);
    if (!is_failure(out->verdict)) return true;
  }
  return false;
}
