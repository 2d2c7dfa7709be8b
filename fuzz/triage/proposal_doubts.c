/* Any bug can be ruled out by some clause. A kernel that means to have a limit usually checks it,
 * so the doubt is about the clauses outside which it goes wrong unawares. */
#include "fuzz/triage/proposal_search.h"

enum { TINY_EXTENT = 8 };

/* `without` is the proposal less the clauses of `only`. Tells whether it added the doubt. */
static bool doubt_if_unchecked(proposal_tester *t, const proposal *without, const proposal *only,
                               string_list *doubts) {
  if (test_proposal(t, without, NONE) == TEST_DECLINED) return false;
  list_addf(doubts, "Outside `%s` it goes wrong and does not refuse, so that may be a bug.",
            proposal_text(only, t->declared).text);
  return true;
}

static int64_t largest_value(const dim_rule *r) {
  return r->count ? r->listed[r->count - 1] : r->has_high ? r->high : INT64_MAX;
}

static bool review_dims(proposal_tester *t, const proposal *p, string_list *doubts) {
  const signature *sig = t->declared;
  bool any_tiny = false, any_roomy = sig->group_count > 0, too_narrow = false;
  for (int i = 0; i < sig->symbol_count; i++) {
    const dim_rule *r = &p->dims[i];
    const bool is_dim = sig->symbols[i].kind == SYMBOL_DIM,
               is_tiny = is_dim && largest_value(r) < TINY_EXTENT;
    any_tiny |= is_tiny;
    any_roomy |= is_dim && !is_tiny;
    if (!limits_dim(r)) continue;
    proposal without = *p, only = {0};
    without.dims[i] = (dim_rule){0};
    only.dims[i] = *r;
    too_narrow |= doubt_if_unchecked(t, &without, &only, doubts) && is_tiny;
    too_narrow |= is_dim && largest_value(r) < 2;
  }
  for (int n = 0; n < p->relation_count; n++) {
    proposal without = *p;
    without.relations[n] = without.relations[--without.relation_count];
    doubt_if_unchecked(t, &without,
                       &(proposal){.relation_count = 1, .relations = {p->relations[n]}}, doubts);
  }
  return !too_narrow && (any_roomy || !any_tiny);
}

static void review_tensor(proposal_tester *t, const proposal *p, int index, string_list *doubts) {
  const tensor_rule *r = &p->tensors[index];
  const char *name = t->declared->operands[index].name;
  if (r->overread)
    list_addf(doubts,
              "It reads past the elements of %s, which is a bug unless its callers leave room.",
              name);
  if (r->sorted || r->distinct) {
    proposal without = *p, only = {0};
    without.tensors[index].sorted = without.tensors[index].distinct = false;
    only.tensors[index] = (tensor_rule){.sorted = r->sorted, .distinct = r->distinct};
    doubt_if_unchecked(t, &without, &only, doubts);
  }
  const traits nearly_all = TRAIT_GAPPED | TRAIT_OFFSET;
  if ((r->forbidden & nearly_all) == nearly_all)
    list_addf(doubts, "That leaves %s hardly any layouts, so it may hide a bug.", name);
}

bool note_guesses(const proposal *p, const signature *declared, string_list *notes) {
  const int before = notes->count;
  for (int i = 0; i < declared->symbol_count; i++)
    if (p->dims[i].count && p->dims[i].is_guess)
      list_addf(notes,
                "It takes only some values of %s, and the search found no clause that fits them.",
                declared->symbols[i].name);
  return notes->count > before;
}

bool review_proposal(proposal_tester *t, const proposal *p, string_list *doubts) {
  for (int i = 0; i < t->declared->operand_count; i++) review_tensor(t, p, i, doubts);
  return review_dims(t, p, doubts);
}
