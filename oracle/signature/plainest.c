/* Each named order of dims is tried in turn, and conformed to the clauses. The first that needs no
 * gap wins. Failing that, it is the shortest of those in which no two elements share an address, or
 * else the shortest. */
#include "oracle/signature/plainest.h"

enum { NOT_TIGHT = TRAIT_GAPPED | TRAITS_SHARING };

static void lay_densely(layout *l, dim_order named) {
  int order[MAX_RANK];
  list_dims(named, l->rank, order);
  int64_t stride = l->item;
  for (int i = 0; i < l->rank; i++) {
    l->strides[order[i]] = stride;
    stride = capped_product(stride, max64(l->shape[order[i]], 1));
  }
  l->offset = 0;
}

/* Lays out the tensors that have the strides of `index`, and gives their traits together. */
static bool try_order(const layout_set *all, int index, operand_set settled, dim_order named,
                      traits *found) {
  const operand_set members = all->sig->operands[index].alike & ~all->bound->absent;
  for (int i = 0; next_operand(members, &i); i++) lay_densely(all->of[i], named);
  layouts_conform(all, index, members, settled, TRAIT_GAPPED | TRAIT_UNIT | TRAIT_OFFSET);
  *found = 0;
  for (int i = 0; next_operand(members, &i); i++) {
    if (!layout_fits(all->of[i]) || !layout_meets_clauses(all, i, settled | members, NULL))
      return false;
    const traits own = layout_traits(all->of[i]) & ~(traits)TRAIT_UNIT;
    if (own & ~all->sig->operands[i].allowed) return false;
    *found |= own;
  }
  return true;
}

static bool lay_plainest(const layout_set *all, int index, operand_set settled) {
  static const dim_order orders[] = {ORDER_ROW_MAJOR, ORDER_COLUMN_MAJOR, ORDER_CHANNELS_LAST};
  int best = NONE;
  int64_t least = INT64_MAX;
  traits found;
  for (int n = 0; n < (int)clamp64(all->of[index]->rank, 1, COUNT_OF(orders)); n++) {
    if (!try_order(all, index, settled, orders[n], &found)) continue;
    const bool is_named =
        all->sig->operands[index].orders || lies_in_order(all->of[index], orders[n]);
    /* Without a condition, a gap is only room for a larger tensor with the same strides. */
    if (is_named && !(found & NOT_TIGHT && all->sig->stride_count)) return true;
    const int64_t cost =
        layout_end(all->of[index]) + (found & TRAITS_SHARING ? MAX_STORAGE_BYTES : 0);
    if (cost >= least) continue;
    least = cost;
    best = n;
  }
  return best != NONE && try_order(all, index, settled, orders[best], &found);
}

/* Gives the tensor for which it found no layout, or NONE. */
static int lay_tied(const layout_set *all, int first, operand_set tied) {
  operand_set settled = 0;
  for (int i = first; settled != tied; i = settled == tied ? i : __builtin_ctz(tied & ~settled)) {
    if (!lay_plainest(all, i, settled)) return i;
    settled |= all->sig->operands[i].alike & tied;
  }
  return NONE;
}

bool find_plainest_layouts(const layout_set *all, error *err) {
  const operand *operands = all->sig->operands;
  operand_set left = all->sig->constrained;
  for (int i = 0; next_operand(left, &i); i++) layout_make_plain(all->of[i]);
  left &= ~all->bound->absent;
  for (int i = 0; next_operand(left, &i); i++) {
    if (!has_stride_clauses(&operands[i])) continue;
    const operand_set tied = operands[i].tied & left;
    /* Of two equal pitches, the one that needs more room must be chosen first. */
    int failed = i;
    for (int first = i; failed != NONE && next_operand(tied, &first); first++)
      failed = lay_tied(all, first, tied);
    left &= ~tied;
    if (failed == NONE) continue;
    const layout *l = all->of[failed];
    return REJECT(err, "no layout of the shape %s meets the clauses on '%s'",
                  tuple_text(l->shape, l->rank, 1).text, operands[failed].name);
  }
  return true;
}
