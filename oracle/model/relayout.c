#include "oracle/model/relayout.h"

#include "oracle/signature/solve.h"
#include "oracle/tensor/rebuild.h"

#include <string.h>

static bool is_constrained(const signature *sig, int index) {
  return sig->constrained >> index & 1;
}

static bool is_in_place(const signature *sig, const test_case *c, int index) {
  const int input = c->tensors[index].alias;
  return input != NONE && sig->operands[index].in_place >> input & 1;
}

/* The tensors that must have this one's strides: by a `like` clause, or by lying in one place. */
static operand_set with_same_strides(const signature *sig, const test_case *c, int index) {
  operand_set found = sig->operands[index].alike;
  for (operand_set before = 0; found != before;) {
    before = found;
    for (int i = 0; i < sig->operand_count; i++) {
      if (!is_in_place(sig, c, i)) continue;
      const operand_set pair = sig->operands[i].alike | sig->operands[c->tensors[i].alias].alike;
      if (pair & found) found |= pair;
    }
  }
  return found;
}

/* All tensors whose layouts may have to change with this one's, itself included. */
static operand_set tied_to(const signature *sig, const test_case *c, int index) {
  operand_set found = operand_bit(index);
  for (operand_set visited = 0; visited != found;) {
    const int next = __builtin_ctz(found & ~visited);
    visited |= operand_bit(next);
    found |= with_same_strides(sig, c, next) | sig->operands[next].tied;
  }
  return found;
}

/* Gives each pair that is in place one offset: that of `index` if it is one of them. */
static void share_offsets(const signature *sig, test_case *c, int index) {
  for (int i = 0; i < sig->operand_count; i++) {
    if (!is_in_place(sig, c, i)) continue;
    const int input = c->tensors[i].alias;
    layout *kept = &c->tensors[i == index ? i : input].layout;
    layout_align(&sig->operands[i], kept);
    layout_align(&sig->operands[input], kept);
    c->tensors[i].layout.offset = c->tensors[input].layout.offset = kept->offset;
  }
}

static void move_tied(const signature *sig, test_case *c, int index) {
  const layout_set all = case_layouts(sig, c);
  layouts_follow(&all, index, with_same_strides(sig, c, index));
  share_offsets(sig, c, index);
}

static void conform(const signature *sig, test_case *c, int index, traits without) {
  const layout_set all = case_layouts(sig, c);
  layouts_conform(&all, index, with_same_strides(sig, c, index), 0, without);
}

static bool settle(const signature *sig, test_case *c, int index, bool conforms, traits without) {
  if (!is_constrained(sig, index) || is_absent(&c->bound, index))
    return case_finish(sig, c, index, NULL);
  const operand_set affected = tied_to(sig, c, index);
  case_tensor before[MAX_TENSORS];
  for (int i = 0; next_operand(affected, &i); i++) before[i] = c->tensors[i];
  if (conforms) conform(sig, c, index, without);
  move_tied(sig, c, index);
  bool valid = true;
  for (int i = 0; valid && next_operand(affected, &i); i++) valid = case_finish(sig, c, i, NULL);
  for (int i = 0; next_operand(affected, &i); i++) {
    if (!valid) c->tensors[i] = before[i];
    if (valid && i != index) c->tensors[i].storage_bytes = 0;
  }
  return valid;
}

bool case_follow(const signature *sig, test_case *c, int index) {
  return settle(sig, c, index, false, 0);
}

bool case_conform(const signature *sig, test_case *c, int index, traits without) {
  return settle(sig, c, index, true, without);
}

/* What a clause forced on the old layout must not pass for a trait of it. */
static traits merely_forced(const signature *sig, int index, const case_tensor *t) {
  return is_constrained(sig, index) ? ~t->traits & (TRAIT_GAPPED | TRAIT_UNIT | TRAIT_OFFSET) : 0;
}

static void rebuild(const operand *o, layout *fresh, const layout *old, const int *origin,
                    traits without) {
  layout_rebuild(fresh, old, origin, without, NULL);
  if (o->inner_contiguous && fresh->rank > 0 && fresh->shape[fresh->rank - 1] < 2)
    fresh->strides[fresh->rank - 1] = fresh->item;
}

static void take_plain_strides(case_tensor *t, int64_t start) {
  memcpy(t->layout.strides, t->plain_strides, sizeof t->plain_strides);
  layout_move_to(&t->layout, start);
}

static void clear_traits(const signature *sig, test_case *c, int index) {
  case_tensor *t = &c->tensors[index];
  if (is_constrained(sig, index)) {
    take_plain_strides(t, 0);
    layout_align(&sig->operands[index], &t->layout);
  } else {
    layout_make_plain(&t->layout);
  }
  t->alias = NONE;
  copy_flags(t, t, TRAITS_OF_FLAGS);
  t->storage_bytes = 0;
  t->traits &= TRAIT_EMPTY;
}

/* Whether this tensor has lost traits, and none has gained any. Tensors that are tied could
 * otherwise pass a trait back and forth for ever. */
static bool is_plainer(const signature *sig, const test_case *c, int index, const traits *before) {
  for (int i = 0; i < sig->operand_count; i++)
    if (c->tensors[i].traits & ~before[i]) return false;
  return c->tensors[index].traits != before[index];
}

static void make_plain(const signature *sig, test_case *c, int index, const traits *before) {
  const operand_set tied = tied_to(sig, c, index);
  clear_traits(sig, c, index);
  if (!is_constrained(sig, index) ||
      (case_follow(sig, c, index) && is_plainer(sig, c, index, before) &&
       !(c->tensors[index].traits & ~(traits)TRAIT_EMPTY)))
    return;
  /* Those that are tied to it could not follow. */
  for (int i = 0; next_operand(tied & sig->constrained, &i); i++) clear_traits(sig, c, i);
  for (int i = 0; next_operand(tied & sig->constrained, &i); i++) case_finish(sig, c, i, NULL);
}

void case_remove_traits(const signature *sig, test_case *c, int index, traits without) {
  case_tensor *t = &c->tensors[index];
  without &= t->traits & ~(traits)TRAIT_EMPTY;
  if (!without) return;
  traits before[MAX_TENSORS];
  for (int i = 0; i < sig->operand_count; i++) before[i] = c->tensors[i].traits;
  if (t->traits & ~(without | TRAIT_EMPTY)) {
    const layout old = t->layout;
    const int alias = t->alias;
    without |= merely_forced(sig, index, t);
    if (!is_constrained(sig, index))
      rebuild(&sig->operands[index], &t->layout, &old, SAME_DIMS, without);
    if (without & TRAIT_ALIASED) t->alias = NONE;
    copy_flags(t, t, without);
    t->storage_bytes = 0;
    if (case_conform(sig, c, index, without) && is_plainer(sig, c, index, before)) return;
    t->alias = alias;
  }
  make_plain(sig, c, index, before);
}

/* For each dim of the tensor under `fresh`, the dim under `old` that it stands for. False if some
 * dim stands for none. */
static bool find_origins(const signature *sig, int index, const binding *old, const binding *fresh,
                         int dropped, int origin[MAX_RANK]) {
  const operand *o = &sig->operands[index];
  if (is_absent(old, index) || is_absent(fresh, index)) return false;
  int old_dim = -missing_dims(sig, o, old), dim = -missing_dims(sig, o, fresh);
  for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
    const int count = term_dims(sig, old, t), lost = count - term_dims(sig, fresh, t);
    if (lost != 0 && (lost != 1 || dropped == NONE || dropped >= count)) return false;
    for (int i = 0; i < count; i++, old_dim++) {
      if (lost && i == dropped) continue;
      if (dim >= 0 && old_dim < 0) return false;
      if (dim >= 0) origin[dim] = old_dim;
      dim++;
    }
  }
  return true;
}

/* The tensor is plain in its new shape, and gets the manner of `old`. Tells whether it must still
 * be conformed. */
static bool carry_over(const signature *sig, int index, case_tensor *t, const case_tensor *old,
                       const int *origin, bool keep_strides) {
  t->alias = old->alias;
  copy_flags(t, old, 0);
  if (keep_strides && old->traits & ~(traits)TRAIT_EMPTY) {
    for (int d = 0; d < t->layout.rank; d++) t->layout.strides[d] = old->layout.strides[origin[d]];
    layout_move_to(&t->layout, layout_start(&old->layout));
    return false;
  }
  rebuild(&sig->operands[index], &t->layout, &old->layout, origin, merely_forced(sig, index, old));
  if (!is_constrained(sig, index)) return false;
  if (!(old->traits & TRAITS_OF_STRIDES)) take_plain_strides(t, layout_start(&t->layout));
  layout_align(&sig->operands[index], &t->layout);
  return old->traits & TRAITS_OF_STRIDES;
}

/* Of tensors with the same strides, only the largest shows which gaps are more than room for it. */
static bool has_larger_like(const signature *sig, const test_case *c, int index,
                            operand_set among) {
  for (int i = 0; next_operand(sig->operands[index].alike & among, &i); i++)
    if (layout_volume(&c->tensors[i].layout) > layout_volume(&c->tensors[index].layout))
      return true;
  return false;
}

/* The last step of carrying the layouts of `old` over to `c`. */
static bool settle_carried(const signature *sig, test_case *c, const test_case *old,
                           operand_set to_conform) {
  for (int i = 0; next_operand(to_conform, &i); i++) {
    if (has_larger_like(sig, old, i, to_conform)) continue;
    conform(sig, c, i, merely_forced(sig, i, &old->tensors[i]));
    move_tied(sig, c, i);
  }
  share_offsets(sig, c, NONE);
  for (int i = 0; i < sig->operand_count; i++)
    if (!case_finish(sig, c, i, NULL)) return false;
  return true;
}

bool case_rebind(const signature *sig, test_case *c, const binding *bound, int dropped,
                 bool keep_strides) {
  if (!binding_check(sig, bound, true, NULL)) return false;
  test_case old;
  case_copy(sig, &old, c);
  c->bound = *bound;
  /* Values go too, as their ranges and preconditions may depend on any dim. */
  case_make_plain(sig, c);
  operand_set to_conform = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    int origin[MAX_RANK] = {0};
    case_tensor *t = &c->tensors[i];
    t->has_fill = old.tensors[i].has_fill;
    if (find_origins(sig, i, &old.bound, &c->bound, dropped, origin) &&
        carry_over(sig, i, t, &old.tensors[i], origin, keep_strides))
      to_conform |= operand_bit(i);
    if (t->alias != NONE && is_absent(&c->bound, t->alias)) t->alias = NONE;
  }
  return settle_carried(sig, c, &old, to_conform);
}

void case_make_simplest(const signature *sig, test_case *c) {
  *c = (test_case){.bound = sig->simplest};
  for (int i = 0; i < sig->operand_count; i++)
    c->tensors[i].type = sig->choices[sig->operands[i].choice].options[0];
  case_make_plain(sig, c);
}

bool case_in_manner_of(const signature *sig, const test_case *old, test_case *c) {
  case_make_simplest(sig, c);
  c->seed = old->seed;
  operand_set to_conform = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    const int lost = old->tensors[i].layout.rank - c->tensors[i].layout.rank;
    int origin[MAX_RANK] = {0};
    for (int d = 0; d < c->tensors[i].layout.rank; d++) origin[d] = d + lost;
    if (lost >= 0 && carry_over(sig, i, &c->tensors[i], &old->tensors[i], origin, false))
      to_conform |= operand_bit(i);
  }
  return settle_carried(sig, c, old, to_conform);
}

bool case_fill_empty_dim(const signature *sig, test_case *c, int nth) {
  binding bound = c->bound;
  for (int i = 0; i < sig->symbol_count; i++) {
    int64_t *extents = symbol_values(sig, &bound, i);
    for (int d = 0; sig->symbols[i].sizes && d < symbol_value_count(sig, &bound, i); d++) {
      if (extents[d] != 0 || nth-- != 0) continue;
      extents[d] = 1;
      unseen_dim(sig, &bound, &bound, 0);
      if (sig->needs_repair && !(binding_repair(sig, 0, 1, &bound) && extents[d] > 0)) return false;
      return case_rebind(sig, c, &bound, NONE, false);
    }
  }
  return false;
}
