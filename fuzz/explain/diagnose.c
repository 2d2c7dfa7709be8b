/* Says what a kernel did wrong, where an experiment confirms it. */
#include "fuzz/explain/explain_parts.h"
#include "fuzz/explain/recipe.h"
#include "fuzz/triage/find_misreadings.h"
#include "oracle/memory/filler.h"

#include <inttypes.h>
#include <string.h>

static const signature *signature_of(const witness *failure) { return &failure->file.target->sig; }

json_t *operand_names(const signature *sig, uint32_t operands) {
  json_t *names = json_array();
  for (int i = 0; i < sig->operand_count; i++)
    if (operands >> i & 1) json_array_append_new(names, json_string(sig->operands[i].name));
  return names;
}

static json_t *diagnosis_json(const witness *failure, const char *id, uint32_t operands,
                              const char *text) {
  return json_pack("{sssoss}", "id", id, "operands", operand_names(signature_of(failure), operands),
                   "text", text);
}

static json_t *misreading_json(const witness *failure, misreading kind, const misreadings *found) {
  const signature *sig = signature_of(failure);
  TEXT_BUFFER(text);
  for (int i = 0; i < sig->operand_count; i++) {
    const operand *tensor = &sig->operands[i];
    const char *use = !is_written(tensor) ? "read"
                      : is_read(tensor)   ? "read and written"
                                          : "written";
    if (found->operands[kind] >> i & 1)
      text_join(&text, ", and ", "%s is %s data %s %s", tensor->name,
                layout_name(&failure->file.c.tensors[i].layout).text, use, MISREADINGS[kind].words);
  }
  text_add(&text, kind == MISREAD_32_BIT && found->by_address
                      ? ": it strays to the very address to which such an index wraps"
                      : ": the oracle gives the same wrong result that way");
  return diagnosis_json(failure, MISREADINGS[kind].id, found->operands[kind], text.chars);
}

/* Whether the kernel also refuses a layout that is contiguous but for a gap after dim `outer`. */
static bool refuses_gap(executor *runner, const witness *failure, int index, int outer) {
  case_file file = failure->file;
  layout *view = &file.c.tensors[index].layout;
  layout_make_plain(view);
  for (int d = 0; d <= outer; d++) view->strides[d] *= 2;
  const layout gapped = *view;
  layout_usual_strides(&gapped, view->strides);
  /* If the signature forbids gaps, the experiment cannot run, and the strides alone decide. Under a
   * clause on strides they prove nothing, since the plainest layout may not merge either. */
  if (!case_finish(signature_of(failure), &file.c, index, NULL))
    return !has_stride_clauses(&signature_of(failure)->operands[index]);
  outcome out;
  executor_judge(runner, &file, witness_query(failure, RIGOUR_PROBE), &out);
  return is_failure(out.verdict) && failure_kind(&out) == failure->cause.kind;
}

/* NULL unless the kernel refuses the operand because two of its dims cannot merge. */
static json_t *refusal_json(executor *runner, const witness *failure, int index) {
  const layout *view = &failure->file.c.tensors[index].layout;
  TEXT_BUFFER(text);
  for (int inner = view->rank - 1, outer = inner - 1; outer >= 0; outer--) {
    if (view->shape[outer] < 2) continue;
    const int64_t needed = view->shape[inner] * view->strides[inner];
    if (view->shape[inner] > 1 && view->strides[outer] != needed &&
        refuses_gap(runner, failure, index, outer))
      text_join(
          &text, "; ",
          "dims %d and %d of %s cannot merge: stride %" PRId64 " is not %" PRId64 " * %" PRId64,
          outer, inner, signature_of(failure)->operands[index].name,
          view->strides[outer] / view->item, view->shape[inner], view->strides[inner] / view->item);
    inner = outer;
  }
  return text.length ? diagnosis_json(failure, "dims-cannot-merge", 1U << index, text.chars) : NULL;
}

/* Whether the results change when nothing but the memory around one operand's elements does. */
static bool depends_on_gaps(executor *runner, const witness *failure, int index) {
  AUTO_VALUES first = {0};
  AUTO_VALUES other = {0};
  case_file file = failure->file;
  case_tensor *tensor = &file.c.tensors[index];
  query question = witness_query(failure, RIGOUR_GLANCE);
  question.alone = tensor->has_fill = true;
  for (int pass = 0; pass < PASS_COUNT; pass++) {
    memcpy(tensor->fill, gap_filler(tensor->type, pass, index)->bytes, sizeof tensor->fill);
    question.values = pass ? &other : &first;
    outcome out;
    executor_judge(runner, &file, question, &out);
    if (!out.completed) return false;
    if (pass &&
        differing_values(&file.c, signature_of(failure)->outputs, &first.actual, &other.actual))
      return true;
  }
  return false;
}

/* NULL unless the kernel breaks the terms of an operand's `overread`. Else it also sets `fix`. */
static json_t *overread_json(executor *runner, const witness *failure, int index,
                             const char **fix) {
  const operand *o = &signature_of(failure)->operands[index];
  const outcome *seen = &failure->outcome;
  const bool strayed = seen->verdict == VERDICT_STRAY_READ;
  if (!o->overread || (!strayed && seen->verdict != VERDICT_WRONG_VALUE)) return NULL;
  TEXT_BUFFER(text);
  if (strayed && seen->position != UNKNOWN_POSITION) {
    if (seen->operand != index ||
        seen->position < layout_start(&failure->file.c.tensors[index].layout))
      return NULL;
    *fix = "load no more at the end of a row than the signature allows, or raise its overread";
    text_add(&text, "it reads beyond the %" PRId64 " bytes that may be read after elements of %s",
             o->overread, o->name);
    return diagnosis_json(failure, "over-read-too-far", 1U << index, text.chars);
  }
  if (!depends_on_gaps(runner, failure, index)) return NULL;
  *fix = "mask the lanes past the last element; they may be read, but must not count";
  text_add(&text, "bytes that may only be over-read count as if they were elements of %s", o->name);
  return diagnosis_json(failure, "over-read-used", 1U << index, text.chars);
}

const char *diagnose(executor *runner, const witness *failure, json_t *diagnoses) {
  if (failure->outcome.fake_strides) {
    json_array_append_new(
        diagnoses,
        diagnosis_json(
            failure, "fake-strides", cause_operands(&failure->cause),
            "the values are right, but a compiler trusts the fake kernel, and would misread them"));
    return "make the fake kernel allocate its result as the real one does; empty_like() keeps its "
           "argument's strides";
  }
  for (int i = 0; i < signature_of(failure)->operand_count; i++)
    if (failure->outcome.verdict == VERDICT_REFUSED && failure->cause.needed[i] &&
        is_about_addresses(failure))
      json_array_append_new(diagnoses, refusal_json(runner, failure, i)); /* which ignores NULL */
  const char *fix = NULL;
  if (json_array_size(diagnoses)) fix = "use reshape, which copies when it must, in place of view";
  const misreadings found = find_misreadings(runner, failure);
  for (misreading kind = 0; kind < MISREAD_COUNT; kind++) {
    if (!found.operands[kind]) continue;
    json_array_append_new(diagnoses, misreading_json(failure, kind, &found));
    if (!fix) fix = MISREADINGS[kind].fix;
  }
  for (int i = 0; !fix && i < signature_of(failure)->operand_count; i++)
    json_array_append_new(diagnoses, overread_json(runner, failure, i, &fix));
  return fix;
}

const char *usual_fix(const witness *failure) {
  static const struct {
    traits trait;
    const char *fix;
  } fixes[] = {
      {TRAIT_ALIASED, "copy the input first whenever its memory overlaps the output's"},
      {TRAIT_SWAPPED, "convert to the machine's byte order before reading the storage"},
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
  const traits needed = cause_traits(&failure->cause);

  if (failure->file.target->by_example && !needed &&
      failure->outcome.verdict == VERDICT_WRONG_VALUE)
    return "check the path that contiguous operands take, or else the reference";
  if (failure->file.target->by_example && !needed)
    return "the example fails as it was given, so check its arguments; if the function makes a "
           "view of its own, use reshape there";
  if (failure->outcome.verdict == VERDICT_INPUT_MODIFIED)
    return "work on a copy, or declare it inout";
  if (failure->outcome.verdict == VERDICT_REFUSED && needed & TRAIT_READONLY)
    return "ask for no write access to what is only read; in Cython, make the memoryview const";
  for (int i = 0; i < signature_of(failure)->operand_count; i++)
    if (failure->cause.needed[i] & TRAIT_ALIASED &&
        !is_written(&signature_of(failure)->operands[i]))
      return "two inputs at one address are the same only if their shapes and strides agree too";
  if (failure->outcome.verdict == VERDICT_REFUSED)
    return needed ? "copy the operand instead of refusing it, or state the limit in a where clause"
                  : "if the kernel makes a view of its own, use reshape there; if the case is "
                    "invalid, rule it out with a where clause, or skip it";
  for (int i = 0; i < signature_of(failure)->operand_count; i++)
    if (is_in_place(signature_of(failure), &failure->file.c, i) && needed & TRAIT_ALIASED)
      return "in place, writing an element destroys the input's; read all that depends on it "
             "first, or copy the input";
  if (needed & TRAIT_FIELD && !(needed & TRAIT_ALIASED) && !failure->file.target->framework[0])
    return "step by lf_byte_strides() on a char pointer; a pitch that is divided by the element's "
           "size loses its last bytes";
  for (int i = 0; i < COUNT_OF(fixes); i++)
    if (needed & fixes[i].trait) return fixes[i].fix;
  return "no layout is to blame; check the loop bounds and the tails for this shape";
}
