/* Relaxes the clauses on tensors. Of several rules, the gentlest is tried first. */
#include "fuzz/triage/proposal_search.h"

#define IRREGULAR (TRAIT_REVERSED | TRAITS_SHARING | TRAIT_FIELD | TRAIT_UNIT)

static bool adopt_rule(proposal_tester *t, proposal *p, int index, tensor_rule rule) {
  proposal next = *p;
  next.tensors[index] = rule;
  return adopt(t, p, &next, index);
}

/* Tries the tensor's rule with one member changed. */
#define TRY_WITH(t, p, index, member, value)                                                       \
  __extension__({                                                                                  \
    tensor_rule changed = (p)->tensors[index];                                                     \
    changed.member = (value);                                                                      \
    adopt_rule(t, p, index, changed);                                                              \
  })

static bool has_form(const stride_rule *r) { return r->order || r->blas || r->has_unit; }

static bool limits_strides(const tensor_rule *r) {
  return has_form(&r->strides) || r->forbidden & (TRAIT_PERMUTED | TRAIT_GAPPED);
}

static bool try_strides(proposal_tester *t, proposal *p, int index, stride_rule strides,
                        traits forbidden) {
  tensor_rule r = p->tensors[index];
  r.strides = strides;
  r.forbidden = (r.forbidden & ~(traits)TRAITS_OF_STRIDES) |
                (forbidden & t->declared->operands[index].allowed);
  return adopt_rule(t, p, index, r);
}

/* A multiple of a dim may stand for one of a stride. Without such a clause the kernel takes dense
 * layouts of any width, which a pitch would rule out. */
static bool may_need_pitch(const proposal *p, int index) {
  bool found = false;
  for (int i = 0; i < MAX_SYMBOLS; i++) found |= p->dims[i].step || p->dims[i].count;
  for (int n = 0; n < MAX_TERMS; n++) found |= p->tensors[index].strides.multiples[n] != 0;
  return found;
}

/* The term that has stride 1 under the rule, or NONE if no clause can name it. */
static int innermost_term(const operand *o, const stride_rule *r) {
  if (r->has_unit) return r->unit_term;
  if (!r->order) return o->term_count - 1;
  const int unit = r->order == ORDER_CHANNELS_LAST;
  return can_name_stride(o, unit) ? unit : NONE;
}

static bool try_unit_stride(proposal_tester *t, proposal *p, int index, dim_order order,
                            traits forbidden, bool pitched) {
  const operand *o = &t->declared->operands[index];
  const int unit = innermost_term(o, &p->tensors[index].strides);
  if (unit == NONE) return false;
  stride_rule r = pitched ? pitched_strides(t->declared, index, unit)
                          : (stride_rule){.has_unit = true, .unit_term = unit};
  r.order = order;
  if (try_strides(t, p, index, r, forbidden)) return true;
  r.leading = leading_term(o, unit) != NONE;
  return try_strides(t, p, index, r, forbidden);
}

/* Each form is tried without irregular strides, which trim_tensor() then allows one by one. */
static void relax_form(proposal_tester *t, proposal *p, int index) {
  const operand *o = &t->declared->operands[index];
  const dim_order order = p->tensors[index].strides.order;
  const traits in_order = IRREGULAR | (order ? 0 : TRAIT_PERMUTED);
  const stride_rule none = {0};
  if (!limits_strides(&p->tensors[index]) || try_strides(t, p, index, none, 0) ||
      try_strides(t, p, index, none, IRREGULAR))
    return;
  const bool is_vector = o->term_count == 1 && !has_groups(o);
  if (is_vector && try_strides(t, p, index, none, NOT_DENSE | TRAIT_FIELD)) return;
  if (o->allowed & TRAIT_GAPPED) {
    const bool is_matrix =
        can_name_stride(o, o->term_count - 1) && can_name_stride(o, o->term_count - 2);
    if ((is_matrix && !o->inner_contiguous &&
         try_strides(t, p, index, (stride_rule){.blas = true}, IRREGULAR)) ||
        try_strides(t, p, index, (stride_rule){.order = order}, in_order))
      return;
    for (int pitched = 0; pitched <= may_need_pitch(p, index); pitched++)
      if (try_unit_stride(t, p, index, ORDER_ROW_MAJOR, IRREGULAR, pitched) ||
          try_unit_stride(t, p, index, order, in_order, pitched))
        return;
  }
  if (p->tensors[index].forbidden & TRAIT_GAPPED)
    try_strides(t, p, index, none, IRREGULAR | TRAIT_GAPPED);
}

static void allow_offsets(proposal_tester *t, proposal *p, int index) {
  tensor_rule r = p->tensors[index];
  if (!(r.forbidden & TRAIT_OFFSET)) return;
  r.forbidden &= ~(traits)TRAIT_OFFSET;
  r.alignment = 0;
  if (adopt_rule(t, p, index, r)) return;
  const int64_t least = 2 * largest_item(t->declared, &t->declared->operands[index]);
  for (r.alignment = 2; r.alignment <= MAX_ALIGNMENT; r.alignment *= 2)
    if (r.alignment >= least && adopt_rule(t, p, index, r)) return;
}

static void trim_traits(proposal_tester *t, proposal *p, int index) {
  const tensor_rule *r = &p->tensors[index];
  /* In groups first, as a test that passes is the costly one. */
  static const traits groups[] = {TRAITS_ALL, ~(traits)(NOT_DENSE | TRAIT_PERMUTED | TRAIT_FIELD),
                                  IRREGULAR};
  for (int n = 0; n < COUNT_OF(groups) + TRAIT_COUNT; n++) {
    const traits freed = n < COUNT_OF(groups) ? groups[n] : 1U << (n - COUNT_OF(groups));
    tensor_rule next = *r;
    next.forbidden &= ~freed;
    if (freed & TRAIT_ALIASED) next.in_place = 0;
    if (next.forbidden != r->forbidden) adopt_rule(t, p, index, next);
  }
}

static void trim_strides(proposal_tester *t, proposal *p, int index) {
  const operand *o = &t->declared->operands[index];
  const stride_rule *r = &p->tensors[index].strides;
  for (int n = 0; n < o->term_count; n++)
    for (int64_t k = 1; k < r->multiples[n]; k *= 2)
      TRY_WITH(t, p, index, strides.multiples[n], k > 1 ? k : 0);
  if (r->order) TRY_WITH(t, p, index, strides.order, ORDER_ROW_MAJOR);
  if (r->blas) TRY_WITH(t, p, index, strides.blas, false);
  if (r->leading) TRY_WITH(t, p, index, strides.leading, false);
  if (r->has_unit && !r->leading) TRY_WITH(t, p, index, strides.has_unit, false);
}

/* A leading dimension allows more strides on a dim of size 1 than `not unit` does. */
static void prefer_leading(proposal_tester *t, proposal *p, int index) {
  tensor_rule r = p->tensors[index];
  if (!r.strides.has_unit || !(r.forbidden & TRAIT_UNIT) ||
      leading_term(&t->declared->operands[index], r.strides.unit_term) == NONE)
    return;
  r.strides.leading = true;
  r.forbidden &= ~(traits)TRAIT_UNIT;
  if (adopt_rule(t, p, index, r)) trim_traits(t, p, index);
}

static bool have_one_shape(const signature *sig, const operand *a, const operand *b) {
  bool same = a->term_count == b->term_count;
  for (int n = 0; same && n < a->term_count; n++)
    same = bare_symbol(sig, &a->terms[n]) == bare_symbol(sig, &b->terms[n]);
  return same;
}

static void allow_in_place(proposal_tester *t, proposal *p, int index) {
  const signature *sig = t->declared;
  const tensor_rule *r = &p->tensors[index];
  if (!(r->forbidden & TRAIT_ALIASED) || !is_written(&sig->operands[index])) return;
  for (int i = 0; next_operand(sig->operands[index].may_alias & ~r->in_place, &i); i++)
    if (have_one_shape(sig, &sig->operands[index], &sig->operands[i]))
      TRY_WITH(t, p, index, in_place, r->in_place | operand_bit(i));
}

void trim_tensor(proposal_tester *t, proposal *p, int index) {
  const tensor_rule *r = &p->tensors[index];
  if (r->distinct) TRY_WITH(t, p, index, distinct, false);
  if (r->sorted) TRY_WITH(t, p, index, sorted, false);
  if (r->like) TRY_WITH(t, p, index, like, 0);
  for (int64_t bytes = 1; bytes < r->alignment; bytes *= 2)
    TRY_WITH(t, p, index, alignment, bytes > 1 ? bytes : 0);
  trim_traits(t, p, index);
  prefer_leading(t, p, index);
  trim_strides(t, p, index);
  for (int64_t bytes = 0; bytes < r->overread; bytes = max64(2 * bytes, 1))
    TRY_WITH(t, p, index, overread, bytes);
  allow_in_place(t, p, index);
}

static void relax_tensor(proposal_tester *t, proposal *p, int index) {
  const tensor_rule *r = &p->tensors[index];
  if (adopt_rule(t, p, index, (tensor_rule){0})) return;
  /* These must not make up for layouts that are allowed later. */
  tensor_rule bare = *r;
  bare.sorted = bare.distinct = false;
  bare.overread = 0;
  if (!adopt_rule(t, p, index, bare)) {
    TRY_WITH(t, p, index, distinct, false);
    TRY_WITH(t, p, index, sorted, false);
    TRY_WITH(t, p, index, overread, 0);
  }
  /* The start may have given it another form by chance. */
  if (r->strides.order) try_strides(t, p, index, (stride_rule){0}, TRAITS_OF_STRIDES);
  allow_offsets(t, p, index);
  relax_form(t, p, index);
  trim_tensor(t, p, index);
}

/* Gives the others the leader's strides in place of rules of their own. That is kept only if the
 * leader can then have more layouts than before. */
static bool try_alike(proposal_tester *t, proposal *p, int leader, operand_set others) {
  proposal next = *p;
  for (int i = 0; next_operand(others, &i); i++) {
    next.tensors[i].strides = (stride_rule){0};
    next.tensors[i].forbidden &= ~(traits)TRAITS_OF_STRIDES;
    next.tensors[i].like = operand_bit(leader);
  }
  if (test_proposal(t, &next, leader) != TEST_PASSED) return false;
  relax_form(t, &next, leader);
  const tensor_rule *before = &p->tensors[leader], *after = &next.tensors[leader];
  if (!(before->forbidden & ~after->forbidden & (TRAIT_GAPPED | TRAIT_PERMUTED)) &&
      (!has_form(&before->strides) || has_form(&after->strides)))
    return false;
  trim_tensor(t, &next, leader);
  for (int i = 0; next_operand(others, &i); i++) adopt_rule(t, &next, i, p->tensors[i]);
  *p = next;
  return true;
}

static void tie_strides(proposal_tester *t, proposal *p, int leader) {
  const signature *sig = t->declared;
  if (!limits_strides(&p->tensors[leader])) return;
  operand_set others = 0;
  for (int i = leader + 1; i < sig->operand_count; i++)
    if (limits_strides(&p->tensors[i]) &&
        sig->operands[i].term_count == sig->operands[leader].term_count)
      others |= operand_bit(i);
  if (!others || try_alike(t, p, leader, others)) return;
  for (int i = 0; next_operand(others, &i); i++)
    if (try_alike(t, p, leader, operand_bit(i))) return;
}

void relax_tensors(proposal_tester *t, proposal *p) {
  for (int i = 0; i < t->declared->operand_count; i++) relax_tensor(t, p, i);
  for (int i = 0; i < t->declared->operand_count; i++) tie_strides(t, p, i);
}
