#include "oracle/signature/shape.h"

#include "oracle/signature/expression.h"

#include <string.h>

_Static_assert(MAX_GROUPS *MAX_RANK + MAX_TERMS <= 64, "binding.ones needs a bit for each dim");

uint64_t broadcast_bit(const signature *sig, const operand *o, const term *t, int dim) {
  const int in_group = t->group == NONE ? 0 : sig->symbols[t->group].group * MAX_RANK + dim;
  return UINT64_C(1) << (t->group == NONE ? (int)(t - o->terms) : MAX_TERMS + in_group);
}

int missing_dims(const signature *sig, const operand *o, const binding *b) {
  if (!may_lack_dims(o)) return 0;
  return (int)min64(b->missing[o - sig->operands], term_dims(sig, b, o->terms));
}

bool operand_shape(const signature *sig, const operand *o, const binding *b, layout *l) {
  const int index = (int)(o - sig->operands);
  l->rank = 0;
  if (is_absent(b, index)) {
    l->shape[l->rank++] = 0;
    return true;
  }
  for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
    const int count = term_dims(sig, b, t);
    for (int d = t == o->terms ? missing_dims(sig, o, b) : 0; d < count; d++) {
      if (l->rank == MAX_RANK) return false;
      int64_t *extent = &l->shape[l->rank++];
      if (t->broadcasts && b->ones[index] & broadcast_bit(sig, o, t, d))
        *extent = 1;
      else if (t->group != NONE)
        *extent = symbol_values(sig, b, t->group)[d];
      else if (!expr_integer(sig, t->expr, b, extent))
        return false;
    }
  }
  return true;
}

void fit_broadcast(const signature *sig, int index, const layout *given, binding *b) {
  const operand *o = &sig->operands[index];
  int full_rank = 0;
  for (int t = 0; t < o->term_count; t++) full_rank += term_dims(sig, b, &o->terms[t]);
  b->missing[index] = (uint8_t)max64(full_rank - given->rank, 0);
  b->ones[index] = 0;
  int at = -missing_dims(sig, o, b);
  for (const term *t = o->terms; t < o->terms + o->term_count; t++)
    for (int d = 0; d < term_dims(sig, b, t); d++, at++)
      if (t->broadcasts && at >= 0 && at < given->rank && given->shape[at] == 1)
        b->ones[index] |= broadcast_bit(sig, o, t, d);
}

/* Those from which a kernel learns how far to broadcast. */
static operand_set forward_inputs(const signature *sig) {
  return sig->inputs & ~sig->rules.backward;
}

/* The inputs that name a symbol, and whether one of them has a given dim of it. */
typedef struct {
  int count, inputs[MAX_TENSORS];
  const term *terms[MAX_TENSORS];
  bool is_seen;
} mentions;

static mentions mentions_of(const signature *sig, const binding *b, int named, int dim) {
  mentions m = {0};
  const bool is_one = symbol_values(sig, b, named)[dim] == 1;
  for (int i = 0; next_operand(forward_inputs(sig), &i); i++) {
    const operand *o = &sig->operands[i];
    for (const term *t = o->terms; t < o->terms + o->term_count && m.count < MAX_TENSORS; t++) {
      if (bare_symbol(sig, t) != named || is_absent(b, i)) continue;
      m.inputs[m.count] = i;
      m.terms[m.count++] = t;
      const bool is_there = t != o->terms || dim >= missing_dims(sig, o, b);
      m.is_seen |=
          is_there && (is_one || !t->broadcasts || !(b->ones[i] & broadcast_bit(sig, o, t, dim)));
    }
  }
  return m;
}

/* With a single input that names it, a dim says how far that input is expanded. */
static bool is_shared_by_inputs(const signature *sig, int named) {
  int count = 0;
  for (int i = 0; next_operand(forward_inputs(sig), &i); i++)
    for (int t = 0; t < sig->operands[i].term_count; t++)
      count += bare_symbol(sig, &sig->operands[i].terms[t]) == named;
  return count > 1 && !is_scalar(&sig->symbols[named]);
}

int unseen_dim(const signature *sig, const binding *b, binding *mended, unsigned choice) {
  for (int named = 0; sig->flexible && named < sig->symbol_count; named++) {
    if (!is_shared_by_inputs(sig, named)) continue;
    for (int dim = 0; dim < symbol_value_count(sig, b, named); dim++) {
      const mentions m = mentions_of(sig, b, named, dim);
      if (m.is_seen || !m.count) continue;
      if (!mended) return named;
      const int pick = (int)(mix64(choice + (unsigned)dim) % (unsigned)m.count), i = m.inputs[pick];
      const operand *o = &sig->operands[i];
      mended->ones[i] &= ~broadcast_bit(sig, o, m.terms[pick], dim);
      if (m.terms[pick] == o->terms) mended->missing[i] = (uint8_t)min64(mended->missing[i], dim);
    }
  }
  return NONE;
}

void drop_group_dim(const signature *sig, binding *b, int group, int dim) {
  int64_t *extents = b->groups[group].extents;
  const int first = MAX_TERMS + group * MAX_RANK;
  const uint64_t moved = (UINT64_C(1) << (first + MAX_RANK)) - (UINT64_C(1) << (first + dim));
  for (int i = 0; next_operand(sig->flexible, &i); i++) {
    const operand *o = &sig->operands[i];
    b->ones[i] = (b->ones[i] & ~moved) | ((b->ones[i] & moved) >> 1 & moved);
    const int missing = missing_dims(sig, o, b);
    if (dim < missing && sig->symbols[o->terms[0].group].group == group)
      b->missing[i] = (uint8_t)(missing - 1);
  }
  memmove(extents + dim, extents + dim + 1,
          (size_t)(--b->groups[group].count - dim) * sizeof *extents);
}
