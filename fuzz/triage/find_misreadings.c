#include "fuzz/triage/find_misreadings.h"

#include "fuzz/triage/experiment.h"

enum { MOST_ELEMENTS = 1 << 19 };

static const signature *signature_of(const witness *w) { return &w->file.target->sig; }

unsigned misreading_kinds(const misreadings *found) {
  unsigned kinds = 0;
  for (int kind = 0; kind < MISREAD_COUNT; kind++)
    kinds |= (unsigned)(found->operands[kind] != 0) << kind;
  return kinds;
}

/* Tests each of the `kinds` on a variation of the witness. False if none is confirmed. */
static bool find_matches(executor *ex, const witness *w, const test_case *relative, unsigned kinds,
                         misreadings *found) {
  const uint32_t at_fault = cause_operands(&w->cause);
  experiment *e = experiment_new(ex, w, relative);
  *found = (misreadings){0};
  for (misreading kind = 0; e->run_count && kind < MISREAD_COUNT; kind++) {
    uint32_t *operands = &found->operands[kind];
    if (!(kinds >> kind & 1)) continue;
    for (uint32_t left = at_fault; left && !*operands; left &= left - 1) {
      const int index = __builtin_ctz(left);
      /* Where nothing is huge only an unsigned index can wrap, and that ends the call. */
      const bool can_finish = kind != MISREAD_32_BIT || w->cause.needed[index] & TRAIT_HUGE;
      if (can_finish && experiment_confirms(e, 1U << index, kind)) *operands = 1U << index;
      if (*operands || kind != MISREAD_32_BIT) continue;
      found->by_address = experiment_confirms_address(e, index, kind);
      if (found->by_address) *operands = 1U << index;
    }
    if (!*operands && kind != MISREAD_32_BIT && at_fault & (at_fault - 1) &&
        experiment_confirms(e, at_fault, kind))
      *operands = at_fault;
  }
  experiment_free(e);
  return misreading_kinds(found) != 0;
}

/* On two elements most misreadings are one and the same. This gives the case room to tell them
 * apart: no dim of size 1, and gaps at every level of the operands at fault. */
static bool add_gaps_everywhere(const witness *w, test_case *c) {
  const signature *sig = signature_of(w);
  binding bound = c->bound;
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (s->kind == SYMBOL_DIM)
      bound.values[i].integer =
          min64(max64(bound.values[i].integer, 2), symbol_range(sig, s, &bound).high);
    for (int d = 0; s->kind == SYMBOL_GROUP && d < bound.groups[s->group].count; d++)
      bound.groups[s->group].extents[d] = max64(bound.groups[s->group].extents[d], 2);
  }
  if (!binding_check(sig, &bound, true, NULL)) return false;
  c->bound = bound;
  case_make_plain(sig, c);
  for (int i = 0; i < sig->operand_count; i++) {
    layout *l = &c->tensors[i].layout;
    if (!w->cause.needed[i]) continue;
    /* A step past the whole row, where a lost sign and a lost stride would read the same gaps. */
    const bool ends_reversed = l->rank && w->file.c.tensors[i].layout.strides[l->rank - 1] < 0;
    int64_t stride = sig->operands[i].inner_contiguous ? 1
                     : ends_reversed                   ? l->shape[l->rank - 1] + 1
                                                       : 2;
    for (int d = l->rank - 1; d >= 0; stride = stride * l->shape[d--] + 1)
      l->strides[d] = (w->file.c.tensors[i].layout.strides[d] < 0 ? -stride : stride) * l->item;
    layout_move_to(l, sig->operands[i].allowed & TRAIT_OFFSET ? 3 * l->item : 0);
    if (!case_finish(sig, c, i, NULL)) return false;
  }
  return true;
}

/* Strides just past 2^32 wrap to memory that can be read, and overflow no signed product. */
static bool make_wrap_readable(const witness *w, test_case *c) {
  for (int i = 0; i < signature_of(w)->operand_count; i++) {
    layout *l = &c->tensors[i].layout;
    int moving[MAX_RANK];
    const int count = layout_moving_dims(l, moving);
    if (!(w->cause.needed[i] & TRAIT_HUGE) || count == 0) continue;
    case_remove_traits(signature_of(w), c, i, TRAITS_ALL);
    l->strides[moving[count - 1]] += 2 * HUGE_ELEMENTS * l->item;
    if (!case_finish(signature_of(w), c, i, NULL)) return false;
  }
  return true;
}

bool is_about_addresses(const witness *w) {
  return cause_operands(&w->cause) && !w->cause.costly &&
         !(cause_traits(&w->cause) & (TRAIT_ALIASED | TRAIT_EMPTY | TRAIT_LAZY | TRAIT_FIELD));
}

misreadings find_misreadings(executor *ex, const witness *w) {
  int64_t elements = 0;
  for (int i = 0; i < signature_of(w)->operand_count; i++)
    if (w->cause.needed[i]) elements += layout_count(&w->file.c.tensors[i].layout);
  if (!is_about_addresses(w) || w->outcome.verdict == VERDICT_REFUSED || elements > MOST_ELEMENTS)
    return (misreadings){0};

  const unsigned all = (1U << MISREAD_COUNT) - 1, narrow = 1U << MISREAD_32_BIT;
  const bool huge = cause_traits(&w->cause) & TRAIT_HUGE;
  misreadings found, again;
  test_case relative = w->file.c;
  find_matches(ex, w, &relative, huge ? narrow : all, &found);
  const int count = __builtin_popcount(misreading_kinds(&found));
  if (huge && (count == 0 || found.by_address) && make_wrap_readable(w, &relative) &&
      find_matches(ex, w, &relative, narrow, &again))
    found = again;
  const unsigned kinds = misreading_kinds(&found);
  if (count > 1 && add_gaps_everywhere(w, &relative) &&
      find_matches(ex, w, &relative, kinds, &again))
    for (int kind = 0; kind < MISREAD_COUNT; kind++)
      if (!again.operands[kind]) found.operands[kind] = 0;
  /* A permuted tensor read with every pitch packed is read as contiguous, so say only that. */
  if (found.operands[MISREAD_CONTIGUOUS] && cause_traits(&w->cause) & TRAIT_PERMUTED)
    found.operands[MISREAD_PACKED_PITCH] = 0;
  return found;
}
