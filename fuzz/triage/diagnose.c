#include "fuzz/triage/diagnose.h"

#include "fuzz/triage/experiment.h"
#include "fuzz/triage/recipe.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ELEMENTS = 1 << 19 };

static const signature *signature_of(const witness *w) { return &w->file.target->sig; }

/* For each misreading, the operands on which it gives the result: one at fault, or all of them. */
typedef struct {
  uint32_t operands[MISREAD_COUNT];
  bool by_address;
} matches;

static int find_matches(client *c, const witness *w, const test_case *relative, unsigned kinds,
                        matches *found) {
  const uint32_t at_fault = cause_operands(&w->cause);
  experiment *e = must(malloc(sizeof *e));
  const bool fails = experiment_begin(e, c, w, relative);
  int count = 0;
  *found = (matches){0};
  for (misreading kind = 0; fails && kind < MISREAD_COUNT; kind++) {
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
    count += *operands != 0;
  }
  experiment_free(e);
  free(e);
  return count;
}

/* On two elements most misreadings are one and the same. This gives the case room to tell them
 * apart: no dim of size 1, and gaps at every level of the operands at fault. */
static bool make_roomy(const witness *w, test_case *c) {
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
static bool make_wrap_gently(const witness *w, test_case *c) {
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

static void add_misreading(const witness *w, misreading kind, const matches *found, diagnosis *d) {
  const signature *sig = signature_of(w);
  d->misreadings |= 1U << kind;
  d->items[d->count].id = MISREADINGS[kind].id;
  d->items[d->count].fix = MISREADINGS[kind].fix;
  d->items[d->count].operands = found->operands[kind];
  char *text = d->items[d->count++].text;
  const size_t size = sizeof d->items[0].text;
  text[0] = '\0';
  for (int i = 0; i < sig->operand_count; i++) {
    const operand *o = &sig->operands[i];
    if (!(found->operands[kind] >> i & 1)) continue;
    text_append(text, size, "%s%s is %s data %s %s", text[0] ? ", and " : "", o->name,
                layout_name(&w->file.c.tensors[i].layout).text,
                !is_written(o) ? "read"
                : is_read(o)   ? "read and written"
                               : "written",
                MISREADINGS[kind].words);
  }
  text_append(text, size, "%s",
              kind == MISREAD_32_BIT && found->by_address
                  ? ": it strays to the very address to which such an index wraps"
                  : ": the oracle gives the same wrong result that way");
}

static void diagnose_values(client *c, const witness *w, diagnosis *d) {
  const unsigned all = (1U << MISREAD_COUNT) - 1, narrow = 1U << MISREAD_32_BIT;
  const bool huge = cause_traits(&w->cause) & TRAIT_HUGE;
  matches found, again;
  test_case relative = w->file.c;
  const int count = find_matches(c, w, &relative, huge ? narrow : all, &found);
  if (huge && (count == 0 || found.by_address) && make_wrap_gently(w, &relative) &&
      find_matches(c, w, &relative, narrow, &again))
    found = again;
  unsigned kinds = 0;
  for (int kind = 0; kind < MISREAD_COUNT; kind++)
    kinds |= (unsigned)(found.operands[kind] != 0) << kind;
  if (count > 1 && make_roomy(w, &relative) && find_matches(c, w, &relative, kinds, &again))
    for (int kind = 0; kind < MISREAD_COUNT; kind++)
      if (!again.operands[kind]) found.operands[kind] = 0;
  /* Packing every pitch of a permuted tensor is a roundabout way to say contiguous. */
  if (found.operands[MISREAD_CONTIGUOUS] && cause_traits(&w->cause) & TRAIT_PERMUTED)
    found.operands[MISREAD_PACKED_PITCH] = 0;
  for (misreading kind = 0; kind < MISREAD_COUNT; kind++)
    if (found.operands[kind]) add_misreading(w, kind, &found, d);
}

/* Whether the kernel refuses a layout in which these two dims alone cannot merge. */
static bool refuses_seam(client *c, const witness *w, int index, int outer) {
  case_file file = w->file;
  layout *l = &file.c.tensors[index].layout;
  layout_make_plain(l);
  for (int d = 0; d <= outer; d++) l->strides[d] *= 2;
  int64_t usual[MAX_RANK];
  layout_usual_strides(l, usual);
  for (int d = 0; d < l->rank; d++) l->strides[d] = usual[d];
  /* Where the signature forbids gaps, the seam is all that there is to go by. */
  if (!case_finish(signature_of(w), &file.c, index, NULL)) return true;
  outcome out;
  client_judge(c, &file, witness_query(w, RIGOUR_PROBE), &out);
  return is_failure(out.verdict) && failure_kind(&out) == w->cause.kind;
}

static void diagnose_refusal(client *c, const witness *w, int index, diagnosis *d) {
  const layout *l = &w->file.c.tensors[index].layout;
  char *text = d->items[d->count].text;
  text[0] = '\0';
  for (int inner = l->rank - 1, outer = inner - 1; outer >= 0; outer--) {
    if (l->shape[outer] < 2) continue;
    const int64_t needed = l->shape[inner] * l->strides[inner];
    if (l->shape[inner] > 1 && l->strides[outer] != needed && refuses_seam(c, w, index, outer))
      text_append(text, sizeof d->items[0].text,
                  "%sdims %d and %d of %s cannot merge: stride %" PRId64 " is not %" PRId64
                  " * %" PRId64,
                  text[0] ? "; " : "", outer, inner, signature_of(w)->operands[index].name,
                  l->strides[outer] / l->item, l->shape[inner], l->strides[inner] / l->item);
    inner = outer;
  }
  if (!text[0]) return;
  d->items[d->count].id = "dims-cannot-merge";
  d->items[d->count].fix = "use reshape, which copies when it must, in place of view";
  d->items[d->count++].operands = 1U << index;
}

void diagnose(client *c, const witness *w, diagnosis *d) {
  const signature *sig = signature_of(w);
  d->misreadings = 0;
  d->count = 0;
  if (!cause_operands(&w->cause) || w->cause.costly ||
      cause_traits(&w->cause) & (TRAIT_ALIASED | TRAIT_EMPTY | TRAIT_LAZY | TRAIT_FIELD))
    return;
  int64_t elements = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    if (!w->cause.needed[i]) continue;
    elements += layout_count(&w->file.c.tensors[i].layout);
    if (w->outcome.verdict == VERDICT_REFUSED) diagnose_refusal(c, w, i, d);
  }
  if (w->outcome.verdict != VERDICT_REFUSED && elements <= MOST_ELEMENTS) diagnose_values(c, w, d);
}

const char *usual_fix(const witness *w) {
  static const struct {
    traits trait;
    const char *fix;
  } fixes[] = {
      {TRAIT_ALIASED, "copy the input first whenever its memory overlaps the output's"},
      {TRAIT_LAZY, "call resolve_conj() and resolve_neg() before reading the storage"},
      {TRAIT_FIELD, "do not divide a byte stride by the element's size; copy if it is no multiple"},
      {TRAIT_EMPTY, "handle an extent of 0 before any element is touched, and still write every "
                    "output element"},
      {TRAIT_MISALIGNED, "load and store through memcpy or unaligned vector instructions"},
      {TRAIT_HUGE, "keep strides, offsets and their products in int64_t"},
      {TRAIT_UNIT, "ignore the stride of a size-1 dim; it can be any number"},
      {TRAIT_BROADCAST, "allow for a stride of 0: do not divide by it, or end a loop by address"},
      {TRAIT_OVERLAPPING, "allow for elements that share memory: the span is no element count"},
      {TRAIT_REVERSED, "keep strides signed, and do not take the first element for the lowest"},
      {TRAIT_OFFSET,
       "start from the first element, and assume no more alignment than an element's"},
      {TRAIT_GAPPED | TRAIT_PERMUTED,
       "index through every stride, or make a contiguous copy first"},
  };
  const traits needed = cause_traits(&w->cause);

  if (w->file.target->by_example && !needed)
    return "the example fails as it was given, so check its arguments; if the function makes a "
           "view "
           "of its own, use reshape there";
  if (w->outcome.verdict == VERDICT_INPUT_MODIFIED) return "work on a copy, or declare it inout";
  if (w->outcome.verdict == VERDICT_REFUSED)
    return needed ? "copy the operand instead of refusing it, or state the limit in a where clause"
                  : "if the kernel makes a view of its own, use reshape there; if the case is "
                    "invalid, rule it out with a where clause, or skip it";
  for (int i = 0; i < COUNT_OF(fixes); i++)
    if (needed & fixes[i].trait) return fixes[i].fix;
  return "no layout is to blame; check the loop bounds and the tails for this shape";
}
