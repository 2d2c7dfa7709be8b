/* To conform a layout, layout_rebuild() lays its dims from the innermost outwards, and asks for the
 * nearest allowed stride at each. A condition on several strides applies to whichever of them is
 * laid last. Tensors with the same strides are laid as one, on a shape that holds each of theirs.
 */
#include "oracle/signature/layout_clauses.h"

#include "oracle/tensor/rebuild.h"

static const int_range ANY_STRIDE = {-MAX_STORAGE_BYTES, MAX_STORAGE_BYTES};

/* Its place in the layout, or NONE if the tensor has no such dim. */
static int dim_of(const named_stride *named, const layout *l) {
  const int dim = named->dim < 0 ? l->rank + named->dim : named->dim;
  return dim >= 0 && dim < l->rank ? dim : NONE;
}

/* Reads the named strides of some tensors, and gives those that are there. One that is no whole
 * number of elements is cut to one, and added to `*cut`. */
static stride_set read_strides(const layout_set *all, operand_set tensors, int64_t *values,
                               stride_set *cut) {
  stride_set found = 0;
  for (int k = 0; k < all->sig->stride_count; k++) {
    const named_stride *named = &all->sig->strides[k];
    if (!(tensors >> named->operand & 1)) continue;
    const layout *l = all->of[named->operand];
    const int dim = dim_of(named, l);
    if (dim == NONE) continue;
    const bool is_cut = is_between_elements(l, l->strides[dim]);
    values[k] = l->strides[dim] / l->item - (is_cut && l->strides[dim] < 0);
    found |= 1U << k;
    if (is_cut) *cut |= 1U << k;
  }
  return found;
}

static stride_set strides_of(const signature *sig, operand_set tensors) {
  stride_set found = 0;
  for (int k = 0; k < sig->stride_count; k++)
    found |= (tensors >> sig->strides[k].operand & 1) << k;
  return found;
}

/* A stride between two whole numbers meets a condition if both do. Of several such strides, that
 * would not tell. */
static bool holds_on(const layout_set *all, const condition *c, const int64_t *values,
                     stride_set cut) {
  const condition_set only = condition_bit(all->sig, c);
  scope s = {.bound = all->bound, .strides = values};
  if (cut & (cut - 1) || broken_condition(all->sig, only, &s)) return false;
  if (!cut) return true;
  s.tried_strides = cut;
  s.tried = values[__builtin_ctz(cut)] + 1;
  return !broken_condition(all->sig, only, &s);
}

static bool meets_conditions(const layout_set *all, int index, operand_set among, error *err) {
  const signature *sig = all->sig;
  int64_t values[MAX_STRIDES] = {0};
  stride_set cut = 0;
  const stride_set in_scope = strides_of(sig, among),
                   found = read_strides(all, among, values, &cut);
  EACH_CONDITION(c, sig, sig->operands[index].conditions) {
    const stride_set reads = condition_strides(sig, c);
    if (!(reads & ~in_scope) && (reads & ~found || !holds_on(all, c, values, reads & cut)))
      return REJECT(err, "the strides break '%.*s'", c->length, sig->text + c->column);
  }
  return true;
}

static bool is_blas(const layout *l) {
  for (int unit = l->rank - 2; unit >= 0 && unit < l->rank; unit++) {
    const int64_t pitch = l->strides[2 * l->rank - 3 - unit];
    if (l->strides[unit] == l->item && pitch >= max64(l->shape[unit], 1) * l->item) return true;
  }
  return false;
}

static bool same_strides(const layout *a, const layout *b) {
  for (int d = 0; d < a->rank && a->rank == b->rank; d++)
    if ((wide_int)a->strides[d] * b->item != (wide_int)b->strides[d] * a->item) return false;
  return a->rank == b->rank;
}

bool layout_meets_clauses(const layout_set *all, int index, operand_set among, error *err) {
  const operand *o = &all->sig->operands[index];
  const layout *l = all->of[index];
  among &= ~all->bound->absent;
  for (dim_order named = 0; named < ORDER_COUNT; named++)
    if (o->orders >> named & 1 && !lies_in_order(l, named))
      return REJECT(err, "'%s' is %s, but its dims lie in another order", o->name,
                    named == ORDER_COLUMN_MAJOR ? "column_major" : "channels_last");
  if (o->blas && !is_blas(l))
    return REJECT(err,
                  "'%s' is blas, so one of its last two dims needs stride 1, and the other a "
                  "stride of at least that one's extent",
                  o->name);
  if (o->alignment && l->offset % o->alignment)
    return REJECT(err, "'%s' is aligned(%d), but starts at byte %lld", o->name, (int)o->alignment,
                  (long long)l->offset);
  if (o->distinct && l->rank && l->shape[l->rank - 1] > 1 && l->strides[l->rank - 1] == 0)
    return REJECT(err, "'%s' is distinct, so its last stride cannot be 0", o->name);
  for (int i = 0; next_operand(o->alike & among, &i); i++)
    if (!same_strides(l, all->of[i]))
      return REJECT(err, "'%s' is like '%s', so their strides must be the same", o->name,
                    all->sig->operands[i].name);
  return meets_conditions(all, index, among, err);
}

int64_t offset_step(const operand *o, int64_t item) {
  return item * max64(o->alignment / (item & -item), 1);
}

void layout_align(const operand *o, layout *l) {
  if (!o->alignment || l->offset % o->alignment == 0) return;
  const bool may_split = o->allowed & TRAIT_MISALIGNED && is_between_elements(l, l->offset);
  l->offset = round_up(l->offset, may_split ? o->alignment : offset_step(o, l->item));
}

/* The state of laying out the strides that some tensors share. */
typedef struct {
  stride_limits limits;
  const layout_set *all;
  operand_set members;
  const layout *shaped; /* has the shape for which the strides are laid */

  /* The members' clauses together. */
  traits allowed;
  unsigned orders;
  bool blas, inner_contiguous, never_negative, distinct;
  condition_set conditions;

  unsigned laid;             /* a bit for each dim whose stride is chosen */
  int64_t strides[MAX_RANK]; /* of those, in elements */
  stride_set known;          /* the named strides of those dims, and of the settled tensors */
  int64_t named[MAX_STRIDES];
} laying;

static stride_set names_of(const laying *l, int dim) {
  const signature *sig = l->all->sig;
  stride_set names = 0;
  for (int k = 0; k < sig->stride_count; k++)
    if (l->members >> sig->strides[k].operand & 1 && dim_of(&sig->strides[k], l->shaped) == dim)
      names |= 1U << k;
  return names;
}

static void set_stride(laying *l, int dim, int64_t stride) {
  const stride_set names = names_of(l, dim);
  for (int k = 0; k < MAX_STRIDES && names >> k; k++)
    if (names >> k & 1) l->named[k] = stride;
  l->known |= names;
  l->laid |= 1U << dim;
  l->strides[dim] = stride;
}

/* Leaves `*stride` as it is if it finds none. */
static bool seek(const laying *l, int dim, int direction, int_range limits, int64_t *stride) {
  const signature *sig = l->all->sig;
  scope s = {l->all->bound, l->named, .tried_strides = names_of(l, dim), .tried = *stride};
  condition_set which = 0;
  EACH_CONDITION(c, sig, l->conditions) {
    const stride_set reads = condition_strides(sig, c);
    if (reads & s.tried_strides && !(reads & ~(s.tried_strides | l->known)))
      which |= condition_bit(sig, c);
  }
  if (!conditions_seek(sig, which, &s, direction, limits)) return false;
  *stride = s.tried;
  return true;
}

/* One of a matrix's dims has stride 1. If both move, that is the one laid first. */
static int_range blas_limits(const laying *l, int dim, int64_t wanted) {
  const int other = 2 * l->shaped->rank - 3 - dim;
  const int64_t *shape = l->shaped->shape;
  const bool needs_unit = l->laid >> other & 1
                              ? l->strides[other] != 1 || (wanted == 1 && shape[dim] < 2)
                              : shape[dim] > 1 && shape[other] > 1;
  if (needs_unit) return (int_range){1, 1};
  return (int_range){l->laid >> other & 1 ? max64(shape[other], 1) : 1, ANY_STRIDE.high};
}

static int_range limits_of(const laying *l, int dim, int64_t wanted) {
  const int rank = l->shaped->rank;
  const bool moves = l->shaped->shape[dim] > 1;
  if (l->inner_contiguous && dim == rank - 1) return (int_range){1, 1};
  if (l->blas && rank >= 2 && dim >= rank - 2) return blas_limits(l, dim, wanted);
  const bool may_reverse = !l->never_negative && (!moves || l->allowed & TRAIT_REVERSED);
  return (int_range){may_reverse ? ANY_STRIDE.low : 0, ANY_STRIDE.high};
}

/* A larger stride only adds gaps, so that is tried before a smaller one, and a change of sign last.
 */
static int64_t nearest_stride(const laying *l, int dim, int64_t wanted) {
  const int_range limits = limits_of(l, dim, wanted),
                  positive = {max64(limits.low, 1), limits.high};
  int64_t up = abs64(wanted), down = -up;
  if (wanted < 0 && seek(l, dim, -1, limits, &down)) return down;
  if (seek(l, dim, 1, limits, &up) || seek(l, dim, -1, positive, &up)) return up;
  if (seek(l, dim, -1, limits, &down) || seek(l, dim, 1, limits, &down)) return down;
  return clamp64(wanted, limits.low, limits.high);
}

static int64_t choose_stride(stride_limits *self, int dim, int64_t wanted) {
  laying *l = (laying *)self;
  set_stride(l, dim, nearest_stride(l, dim, wanted));
  return l->strides[dim];
}

static laying begin_laying(const layout_set *all, operand_set members, operand_set settled,
                           const layout *shaped) {
  laying l = {.limits.nearest = choose_stride, .all = all, .shaped = shaped, .allowed = TRAITS_ALL};
  l.members = members & ~all->bound->absent;
  for (int i = 0; next_operand(l.members, &i); i++) {
    const operand *o = &all->sig->operands[i];
    l.allowed &= o->allowed;
    l.orders |= o->orders;
    l.blas |= o->blas;
    l.inner_contiguous |= o->inner_contiguous;
    l.never_negative |= o->never_negative;
    l.distinct |= o->distinct;
    l.conditions |= o->conditions;
  }
  l.known = read_strides(all, settled & ~members & ~all->bound->absent, l.named, &(stride_set){0});
  return l;
}

/* Puts the dims in the order that a clause names, or else those that need stride 1 innermost. */
static void choose_depths(laying *l, const layout *old) {
  const int rank = old->rank;
  int *depth = l->limits.depth, order[MAX_RANK];
  if (l->orders) list_dims((dim_order)__builtin_ctz(l->orders), rank, order);
  for (int i = 0; i < rank; i++) {
    int64_t largest = ANY_STRIDE.high;
    if (l->orders)
      depth[order[i]] = i;
    else if ((l->inner_contiguous && i == rank - 1) ||
             (names_of(l, i) && seek(l, i, -1, ANY_STRIDE, &largest) && abs64(largest) == 1))
      depth[i] = -2;
  }
  if (l->orders || !l->blas || rank < 2) return;
  const bool is_transposed = abs64(old->strides[rank - 2]) < abs64(old->strides[rank - 1]);
  int *inner = &depth[rank - 1 - is_transposed];
  if (*inner == 0) *inner = -1;
}

/* False if a clause forbids one of the layout's broadcasts. */
static bool keep_broadcasts(laying *l, const layout *old) {
  laying kept = *l;
  for (int d = 0; d < old->rank; d++) {
    if (old->shape[d] < 2 || old->strides[d] != 0) continue;
    if ((l->distinct && d == old->rank - 1) || choose_stride(&kept.limits, d, 0) != 0) return false;
  }
  *l = kept;
  return true;
}

/* The dims that move are laid already. */
static void lay_unit_dims(laying *l, layout *shaped, bool keep_odd) {
  int64_t usual[MAX_RANK];
  int order[MAX_RANK];
  if (l->orders) {
    list_dims((dim_order)__builtin_ctz(l->orders), shaped->rank, order);
    layout_strides_in_order(shaped, order, usual);
  } else {
    layout_usual_strides(shaped, usual);
  }
  for (int d = MAX_RANK - 1; d >= 0; d--) {
    if (d >= shaped->rank || shaped->shape[d] > 1) continue;
    if (!keep_odd) shaped->strides[d] = usual[d];
    const int64_t wanted = shaped->strides[d] / shaped->item;
    if (choose_stride(&l->limits, d, wanted) != wanted || names_of(l, d))
      shaped->strides[d] = l->strides[d] * shaped->item;
  }
}

void layouts_share_strides(const layout_set *all, const layout *from, operand_set members) {
  for (int i = 0; next_operand(members & ~all->bound->absent, &i); i++) {
    layout *l = all->of[i];
    if (l == from || l->rank != from->rank) continue;
    const int64_t start = layout_start(l);
    for (int d = 0; d < l->rank; d++)
      l->strides[d] =
          l->item == from->item ? from->strides[d] : from->strides[d] / from->item * l->item;
    layout_move_to(l, start);
    layout_align(&all->sig->operands[i], l);
  }
}

void layouts_conform(const layout_set *all, int index, operand_set members, operand_set settled,
                     traits without) {
  layout *own = all->of[index], shaped = *own;
  laying l = begin_laying(all, members, settled, &shaped);
  for (int i = 0; next_operand(l.members, &i); i++)
    for (int d = 0; d < shaped.rank && all->of[i]->rank == shaped.rank; d++)
      shaped.shape[d] = max64(shaped.shape[d], all->of[i]->shape[d]);
  without |= TRAITS_OF_STRIDES & ~l.allowed;
  choose_depths(&l, own);
  if (!(without & TRAIT_BROADCAST) && !keep_broadcasts(&l, own)) without |= TRAIT_BROADCAST;
  layout_rebuild(&shaped, own, SAME_DIMS, without, &l.limits);
  /* The rebuild takes a stride for usual by the layout alone, which a clause may overrule. */
  for (int d = 0; d < shaped.rank; d++)
    if (shaped.shape[d] < 2) shaped.strides[d] = own->strides[d];
  lay_unit_dims(&l, &shaped, !(without & TRAIT_UNIT));
  layout_move_to(own, layout_start(&shaped));
  layouts_share_strides(all, &shaped, members);
}

void layouts_follow(const layout_set *all, int index, operand_set members) {
  const operand *operands = all->sig->operands;
  operand_set tied = 0, settled = members;
  layouts_share_strides(all, all->of[index], members);
  for (int i = 0; next_operand(members, &i); i++) tied |= operands[i].tied;
  for (int i = 0; next_operand(tied & ~settled & ~all->bound->absent, &i); i++) {
    bool meets = true;
    for (int k = 0; next_operand(operands[i].alike & ~all->bound->absent, &k); k++)
      meets &= layout_meets_clauses(all, k, settled | operands[i].alike, NULL);
    if (!meets) layouts_conform(all, i, operands[i].alike, settled, TRAIT_UNIT);
    settled |= operands[i].alike;
  }
}

static layout with_usual_unit_strides(const layout_set *all, int index) {
  const operand *o = &all->sig->operands[index];
  layout usual = *all->of[index];
  laying l = begin_laying(all, o->alike, o->tied, &usual);
  for (int d = 0; d < usual.rank; d++)
    if (usual.shape[d] > 1) set_stride(&l, d, usual.strides[d] / usual.item);
  lay_unit_dims(&l, &usual, false);
  return usual;
}

void set_usual_unit_strides(const layout_set *all, int index) {
  *all->of[index] = with_usual_unit_strides(all, index);
}

bool has_usual_unit_strides(const layout_set *all, int index) {
  const layout usual = with_usual_unit_strides(all, index);
  return same_strides(&usual, all->of[index]);
}

bool seek_stride(const layout_set *all, int index, int dim, int direction, int64_t *from) {
  const laying l = begin_laying(all, all->sig->operands[index].alike, 0, all->of[index]);
  return seek(&l, dim, direction, ANY_STRIDE, from);
}
