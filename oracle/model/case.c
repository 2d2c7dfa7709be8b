#include "oracle/model/case.h"

#include "oracle/tensor/rebuild.h"

#include <string.h>

void case_copy(const signature *sig, test_case *to, const test_case *from) {
  memcpy(to, from, offsetof(test_case, tensors) + (size_t)sig->operand_count * sizeof(case_tensor));
}

static void make_plain(case_tensor *t) {
  layout_make_plain(&t->layout);
  t->alias = NONE;
  t->conj = t->neg = false;
  t->storage_bytes = 0;
  t->traits = layout_count(&t->layout) ? 0 : TRAIT_EMPTY;
}

void case_make_plain(const signature *sig, test_case *c) {
  for (int i = 0; i < sig->operand_count; i++) {
    case_tensor *t = &c->tensors[i];
    t->layout.item = DTYPES[t->type].bytes;
    operand_shape(sig, &sig->operands[i], &c->bound, &t->layout);
    make_plain(t);
    t->has_fill = false;
    t->values = NULL;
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
  if (is_written(o) && forbidden & TRAITS_SHARING)
    return FAIL(err, "'%s' is written, so its elements cannot share memory (it is %s)", o->name,
                traits_text(forbidden & TRAITS_SHARING, " and ").text);
  return FAIL(err, "the layout is %s, which the signature does not allow for '%s'",
              traits_text(forbidden, " and ").text, o->name);
}

bool case_finish(const signature *sig, test_case *c, int index, error *err) {
  const operand *o = &sig->operands[index];
  case_tensor *t = &c->tensors[index];
  const layout *l = &t->layout;
  if (!layout_fits(l))
    return err && FAIL(err, "the strides and offset are over the limit of 2^39 bytes of storage");
  t->traits = layout_traits(l) | (t->alias == NONE ? 0 : TRAIT_ALIASED) |
              (t->conj || t->neg ? TRAIT_LAZY : 0);
  if (t->traits & ~o->allowed) return explain_forbidden(sig, index, t->traits & ~o->allowed, err);
  if ((t->conj && DTYPES[t->type].parts == 1) || (t->neg && dtype_is_exact(t->type)))
    return err && FAIL(err, "only a complex tensor can be conj, and only a floating one neg");
  if (t->alias != NONE && (t->traits | c->tensors[t->alias].traits) & TRAIT_LAZY)
    return err && FAIL(err, "tensors that share storage cannot be conj or neg");
  for (int d = 0; d < l->rank && o->never_negative; d++)
    if (l->strides[d] < 0) return explain_forbidden(sig, index, TRAIT_REVERSED, err);
  if (o->inner_contiguous && l->rank > 0 && l->strides[l->rank - 1] != l->item)
    return err && FAIL(err, "'%s' is inner_contiguous, so its last stride must be 1", o->name);
  if (t->alias != NONE && !(o->may_alias >> t->alias & 1))
    return err && FAIL(err, "the signature lacks '%s may alias %s'", o->name,
                       sig->operands[t->alias].name);
  return true;
}

static void rebuild(const operand *o, layout *fresh, const layout *old, const int *origin,
                    traits without) {
  layout_rebuild(fresh, old, origin, without);
  if (o->inner_contiguous && fresh->rank > 0 && fresh->shape[fresh->rank - 1] < 2)
    fresh->strides[fresh->rank - 1] = fresh->item;
}

void case_remove_traits(const signature *sig, test_case *c, int index, traits without) {
  static const int same_dims[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
  case_tensor *t = &c->tensors[index];
  const traits before = t->traits;
  without &= before & ~(traits)TRAIT_EMPTY;
  if (!without) return;
  if (before & ~(without | TRAIT_EMPTY)) {
    const layout old = t->layout;
    rebuild(&sig->operands[index], &t->layout, &old, same_dims, without);
    if (without & TRAIT_ALIASED) t->alias = NONE;
    if (without & TRAIT_LAZY) t->conj = t->neg = false;
    t->storage_bytes = 0;
    if (case_finish(sig, c, index, NULL) && !(t->traits & ~before) && t->traits != before) return;
  }
  make_plain(t);
}

/* For each dim of the tensor under `fresh`, the dim under `old` that it stands for. */
static void find_origins(const signature *sig, const operand *o, const binding *old,
                         const binding *fresh, int dropped, int origin[MAX_RANK]) {
  int old_dim = 0, dim = 0;
  for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
    const int count = term_dims(sig, old, t);
    const bool lost_one = term_dims(sig, fresh, t) < count;
    for (int i = 0; i < count; i++, old_dim++)
      if (!lost_one || i != dropped) origin[dim++] = old_dim;
  }
}

bool case_rebind(const signature *sig, test_case *c, const binding *bound, int dropped,
                 bool keep_strides) {
  if (!binding_check(sig, bound, true, NULL)) return false;
  for (int i = 0; i < sig->operand_count; i++) {
    const operand *o = &sig->operands[i];
    case_tensor *t = &c->tensors[i];
    const layout old = t->layout;
    int origin[MAX_RANK] = {0};
    find_origins(sig, o, &c->bound, bound, dropped, origin);
    t->layout.item = DTYPES[t->type].bytes;
    operand_shape(sig, o, bound, &t->layout);
    if (keep_strides && t->traits & ~(traits)TRAIT_EMPTY) {
      for (int d = 0; d < t->layout.rank; d++) t->layout.strides[d] = old.strides[origin[d]];
      layout_move_to(&t->layout, layout_start(&old));
    } else {
      rebuild(o, &t->layout, &old, origin, 0);
    }
    t->values = NULL; /* their ranges and preconditions may depend on any dim */
    t->storage_bytes = 0;
    if (!case_finish(sig, c, i, NULL)) return false;
  }
  c->bound = *bound;
  return true;
}

bool case_fill_empty_dim(const signature *sig, test_case *c, int nth) {
  binding bound = c->bound;
  for (int i = 0; i < sig->symbol_count; i++) {
    int64_t *extents = symbol_values(sig, &bound, i);
    for (int d = 0; sig->symbols[i].sizes && d < symbol_value_count(sig, &bound, i); d++) {
      if (extents[d] != 0 || nth-- != 0) continue;
      extents[d] = 1;
      return case_rebind(sig, c, &bound, NONE, false);
    }
  }
  return false;
}

uint64_t case_hash(const signature *sig, const test_case *c) {
  const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t hash = c->seed + ((uint64_t)c->style << 56);
  for (int i = 0; i < sig->symbol_count; i++)
    if (is_scalar(&sig->symbols[i])) hash = hash_add(hash, (uint64_t)c->bound.values[i].integer);
  for (const case_tensor *t = c->tensors; t < c->tensors + sig->operand_count; t++) {
    for (int d = 0; d < t->layout.rank; d++)
      hash = (hash * odd + (uint64_t)t->layout.shape[d]) * odd + (uint64_t)t->layout.strides[d];
    const int rest = t->neg << 17 | t->conj << 16 | (t->alias + 1) << 8 | (int)t->type;
    hash = hash_add(hash * odd + (uint64_t)t->layout.offset, (uint64_t)rest);
  }
  return hash;
}
