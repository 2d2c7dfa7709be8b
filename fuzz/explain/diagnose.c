#include "fuzz/explain/diagnose.h"

#include "fuzz/explain/recipe.h"
#include "fuzz/triage/find_misreadings.h"

#include <inttypes.h>
#include <stdlib.h>

static const signature *signature_of(const witness *w) { return &w->file.target->sig; }

static void add_misreading(const witness *w, misreading kind, const misreadings *found,
                           diagnosis *d) {
  const signature *sig = signature_of(w);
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

/* Whether the kernel refuses a layout in which these two dims alone cannot merge. */
static bool refuses_seam(executor *c, const witness *w, int index, int outer) {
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
  executor_judge(c, &file, witness_query(w, RIGOUR_PROBE), &out);
  return is_failure(out.verdict) && failure_kind(&out) == w->cause.kind;
}

static void diagnose_refusal(executor *c, const witness *w, int index, diagnosis *d) {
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

void diagnose(executor *c, const witness *w, diagnosis *d) {
  d->count = 0;
  for (int i = 0; i < signature_of(w)->operand_count; i++)
    if (w->outcome.verdict == VERDICT_REFUSED && w->cause.needed[i] && is_about_addresses(w))
      diagnose_refusal(c, w, i, d);
  const misreadings found = find_misreadings(c, w);
  for (misreading kind = 0; kind < MISREAD_COUNT; kind++)
    if (found.operands[kind]) add_misreading(w, kind, &found, d);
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
