#include "oracle/model/case.h"

#include "oracle/signature/plainest.h"

#include <string.h>

void case_copy(const signature *sig, test_case *to, const test_case *from) {
  memcpy(to, from, offsetof(test_case, tensors) + (size_t)sig->operand_count * sizeof(case_tensor));
}

layout_set case_layouts(const signature *sig, test_case *c) {
  layout_set all = {.sig = sig, .bound = &c->bound};
  for (int i = 0; i < sig->operand_count; i++) all.of[i] = &c->tensors[i].layout;
  return all;
}

void case_make_row_major(const signature *sig, test_case *c) {
  for (int i = 0; i < sig->operand_count; i++) {
    case_tensor *t = &c->tensors[i];
    t->layout.item = DTYPES[t->type].bytes;
    operand_shape(sig, &sig->operands[i], &c->bound, &t->layout);
    layout_make_plain(&t->layout);
    t->alias = NONE;
    t->conj = t->neg = t->readonly = t->swapped = t->has_fill = false;
    t->storage_bytes = 0;
    t->traits = layout_count(&t->layout) || is_absent(&c->bound, i) ? 0 : TRAIT_EMPTY;
    t->forced = 0;
    t->values = NULL;
  }
}

void case_make_plain(const signature *sig, test_case *c) {
  case_make_row_major(sig, c);
  if (!sig->constrained) return;
  const layout_set all = case_layouts(sig, c);
  find_plainest_layouts(&all, NULL); /* a valid binding has them */
  for (int i = 0; next_operand(sig->constrained, &i); i++) {
    case_tensor *t = &c->tensors[i];
    memcpy(t->plain_strides, t->layout.strides, sizeof t->plain_strides);
    layout_align(&sig->operands[i], &t->layout);
    if (has_stride_clauses(&sig->operands[i]) && !is_absent(&c->bound, i))
      t->forced = layout_traits(&t->layout) & ~(traits)TRAIT_EMPTY;
  }
}

static bool explain_forbidden(const signature *sig, int index, traits forbidden, error *err) {
  if (!err) return false;
  const operand *o = &sig->operands[index];
  if (is_returned(sig, index))
    return FAIL(err, "'%s' is returned, so the function chooses its layout", o->name);
  const traits inexpressible = forbidden & ~sig->rules.expressible[index];
  if (inexpressible & TRAIT_FIELD)
    return FAIL(err, "'%s' cannot express byte strides that are not whole elements", o->name);
  if (inexpressible & TRAIT_LAZY) return FAIL(err, "'%s' has no such bit as conj or neg", o->name);
  if (inexpressible)
    return FAIL(err, "the layout is %s, which the framework of '%s' cannot express",
                traits_text(inexpressible, " and ").text, o->name);
  if (is_written(o) && forbidden & TRAIT_READONLY)
    return FAIL(err, "'%s' is written, so it cannot be readonly", o->name);
  if (is_written(o) && forbidden & TRAITS_SHARING)
    return FAIL(err, "'%s' is written, so its elements cannot share memory (it is %s)", o->name,
                traits_text(forbidden & TRAITS_SHARING, " and ").text);
  return FAIL(err, "the layout is %s, which the signature does not allow for '%s'",
              traits_text(forbidden, " and ").text, o->name);
}

/* Compares the dims that move, or else those of size 1. */
static bool strides_differ(const layout *a, const layout *b, bool moving) {
  for (int d = 0; d < a->rank; d++)
    if ((a->shape[d] > 1) == moving && a->strides[d] != b->strides[d]) return true;
  return false;
}

static bool spacing_differs(const layout *a, const layout *b) {
  for (int d = 0; d < a->rank; d++)
    if (a->shape[d] > 1 && abs64(a->strides[d]) != abs64(b->strides[d])) return true;
  return false;
}

static bool order_differs(const layout *a, const layout *b) {
  int moving[MAX_RANK];
  const int count = layout_moving_dims(a, moving);
  for (int k = 1; k < count; k++)
    if (b->strides[moving[k]] && abs64(b->strides[moving[k]]) < abs64(b->strides[moving[k - 1]]))
      return true;
  return false;
}

static layout plain_layout_of(const case_tensor *t) {
  layout plain = t->layout;
  memcpy(plain.strides, t->plain_strides, sizeof plain.strides);
  layout_move_to(&plain, 0);
  return plain;
}

/* Those of a layout's traits that set it apart from the plainest one. */
static traits unforced_traits(const layout_set *all, int index, const case_tensor *t,
                              traits shown) {
  const operand *o = &all->sig->operands[index];
  const layout *l = &t->layout;
  if (o->alignment && layout_start(l) < offset_step(o, l->item)) shown &= ~(traits)TRAIT_OFFSET;
  if (!has_stride_clauses(o)) return shown;
  const layout plain = plain_layout_of(t);
  traits own = shown & ~(layout_traits(&plain) & ~(traits)TRAIT_EMPTY) &
               ~(traits)(TRAIT_PERMUTED | TRAIT_UNIT);
  if (order_differs(l, &plain)) own |= TRAIT_PERMUTED;
  if (shown & TRAIT_GAPPED && spacing_differs(l, &plain)) own |= TRAIT_GAPPED;
  if (strides_differ(l, &plain, false) && !has_usual_unit_strides(all, index)) own |= TRAIT_UNIT;
  if (own & TRAITS_OF_STRIDES) return own;
  return own | (strides_differ(l, &plain, true)    ? TRAIT_GAPPED
                : strides_differ(l, &plain, false) ? TRAIT_UNIT
                                                   : 0);
}

/* The oracle's copy must be able to hold the case's values, so where it has to share addresses,
 * the case shares them too. */
static bool shares_as_plain(const case_tensor *t) {
  const layout plain = plain_layout_of(t);
  for (int d = 0; d < plain.rank; d++)
    if (plain.shape[d] > 1 && plain.strides[d] == 0 && t->layout.strides[d] != 0) return false;
  return !(layout_traits(&plain) & TRAIT_OVERLAPPING) || !strides_differ(&t->layout, &plain, true);
}

static bool check_alias(const signature *sig, const test_case *c, int index, error *err) {
  const operand *o = &sig->operands[index];
  const case_tensor *t = &c->tensors[index], *input = &c->tensors[t->alias];
  const char *name = sig->operands[t->alias].name;
  if ((flags_of(t) | flags_of(input)) & (TRAIT_LAZY | TRAIT_SWAPPED))
    return REJECT(err, "tensors that share storage cannot be conj, neg or swapped");
  if (!(o->may_alias >> t->alias & 1))
    return REJECT(err, "the signature lacks '%s may alias %s'", o->name, name);
  if (is_absent(&c->bound, t->alias)) return REJECT(err, "'%s' is absent", name);
  const layout *a = &t->layout, *b = &input->layout;
  if (input->alias != NONE) return REJECT(err, "'%s' lies in another's storage itself", name);
  /* Elements that shared only some of their bytes would hold any number at all. */
  if (!is_written(o) && (t->type != input->type || (t->traits | input->traits) & TRAIT_FIELD ||
                         (a->offset - b->offset) % a->item))
    return REJECT(err, "inputs that share storage must have one dtype, and share whole elements");
  return !(o->in_place >> t->alias & 1) ||
         (t->type == input->type && layout_same_shape(a, b) && a->offset == b->offset &&
          !strides_differ(a, b, true) && !strides_differ(a, b, false)) ||
         REJECT(err,
                "'%s may be %s' lets them share storage only with the same dtype, shape, strides "
                "and offset",
                o->name, name);
}

bool case_finish(const signature *sig, test_case *c, int index, error *err) {
  const operand *o = &sig->operands[index];
  case_tensor *t = &c->tensors[index];
  const layout *l = &t->layout;
  t->traits = t->forced = 0;
  if (is_absent(&c->bound, index))
    return (l->offset == 0 && l->strides[0] == l->item && t->alias == NONE && !flags_of(t)) ||
           REJECT(err, "'%s' is absent, so it has no layout", o->name);
  if (!layout_fits(l))
    return REJECT(err, "the strides and offset are over the limit of 2^39 bytes of storage");
  traits shown = layout_traits(l) | (t->alias == NONE ? 0 : TRAIT_ALIASED) | flags_of(t);
  t->traits = shown;
  if (sig->constrained >> index & 1) {
    const layout_set all = case_layouts(sig, c);
    if (!layout_meets_clauses(&all, index, ALL_OPERANDS, err)) return false;
    if (has_stride_clauses(o) && !shares_as_plain(t))
      return REJECT(
          err, "the clauses make elements of '%s' share addresses, and allow that in one way only",
          o->name);
    t->traits = unforced_traits(&all, index, t, shown);
    t->forced = shown & ~t->traits;
    /* Which strides are usual for a dim of size 1 follows the clauses. */
    shown = (shown & ~(traits)TRAIT_UNIT) | (t->traits & TRAIT_UNIT);
  }
  if (shown & ~o->allowed) return explain_forbidden(sig, index, shown & ~o->allowed, err);
  if ((t->conj && !dtype_is_complex(t->type)) || (t->neg && dtype_is_exact(t->type)))
    return REJECT(err, "only a complex tensor can be conj, and only a floating one neg");
  if (t->swapped && number_bytes(t->type) == 1)
    return REJECT(err, "only numbers of several bytes can be swapped");
  for (int d = 0; d < l->rank && o->never_negative; d++)
    if (l->strides[d] < 0) return explain_forbidden(sig, index, TRAIT_REVERSED, err);
  if (o->inner_contiguous && l->rank > 0 && l->strides[l->rank - 1] != l->item)
    return REJECT(err, "'%s' is inner_contiguous, so its last stride must be 1", o->name);
  return t->alias == NONE || check_alias(sig, c, index, err);
}

uint64_t case_hash(const signature *sig, const test_case *c) {
  const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t hash = c->seed + ((uint64_t)c->style << 56);
  if (c->bound.absent) hash = hash_add(hash, c->bound.absent);
  for (int i = 0; i < sig->symbol_count; i++)
    if (is_scalar(&sig->symbols[i])) hash = hash_add(hash, (uint64_t)c->bound.values[i].integer);
  for (const case_tensor *t = c->tensors; t < c->tensors + sig->operand_count; t++) {
    for (int d = 0; d < t->layout.rank; d++)
      hash = (hash * odd + (uint64_t)t->layout.shape[d]) * odd + (uint64_t)t->layout.strides[d];
    const int rest = t->swapped << 19 | t->readonly << 18 | t->neg << 17 | t->conj << 16 |
                     (t->alias + 1) << 8 | (int)t->type;
    hash = hash_add(hash * odd + (uint64_t)t->layout.offset, (uint64_t)rest);
  }
  return hash;
}
