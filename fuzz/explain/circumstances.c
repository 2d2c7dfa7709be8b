/* What a reader must know beside the case to make sense of a failure: where inside the function it
 * arises, how the case differs from the example, and what the values and the oracle have to do with
 * it. Each sentence has a key in CIRCUMSTANCES. */
#include "fuzz/explain/explain_parts.h"
#include "fuzz/generate/draw.h"

#include <math.h>
#include <string.h>

bool case_passes(executor *runner, const witness *failure, const case_file *file) {
  outcome out;
  executor_judge(runner, file, witness_query(failure, RIGOUR_FULL), &out);
  return out.verdict == VERDICT_OK;
}

/* "inner" has the parts of the sentence: "operation", "file", "line" and "source", as known.
 * "origin" is for fuzz/campaign/cause_group.c. "access" is that of an emulated kernel;
 * docs/triton.md has its keys. */
static void add_inner_operation(json_t *json, executor *runner, const witness *failure) {
  const outcome *seen = &failure->outcome;
  if (!failure->file.target->can_locate || seen->verdict == VERDICT_HANG || seen->fake_strides)
    return;
  AUTO_FREE char *text = NULL;
  outcome ignored;
  /* Fresh, as it forks, which a process must not do once it has used a device. */
  executor_judge(runner, &(case_file){.target = failure->file.target, .c = failure->file.c},
                 (query){.fresh = true, .script = &text, .locates = true}, &ignored);
  json_auto_t *inner = text ? json_loads(text, 0, NULL) : NULL;
  json_object_set(json, "origin", json_object_get(inner, "origin"));
  json_object_set(json, "access", json_object_get(inner, "access"));
  json_object_del(inner, "access");
  if (!*text_at(inner, "text")) return;
  json_object_set(json, "inner_operation", json_object_get(inner, "text"));
  json_object_del(inner, "text");
  json_object_del(inner, "origin");
  if (json_object_size(inner)) json_object_set(json, "inner", inner);
}

/* A trait that all operands can be given so that the case passes, or 0. */
static traits trait_that_passes(executor *runner, const witness *failure, const case_file *plain) {
  static const traits tried[] = {TRAIT_PERMUTED, TRAIT_GAPPED};
  const signature *sig = &plain->target->sig;
  for (int t = 0; t < COUNT_OF(tried); t++) {
    case_file strided = *plain;
    for (int n = 0; n < sig->varied_count; n++)
      draw_layout(sig, &strided.c, sig->varied[n],
                  tried[t] & possible_traits(sig, &strided.c, sig->varied[n]),
                  (uint8_t[DETAIL_BYTES]){0});
    if (case_traits(sig, &strided.c) & tried[t] && case_passes(runner, failure, &strided))
      return tried[t];
  }
  return 0;
}

/* A wrong result on plain layouts is still a matter of layout if another one gives the right one.
 * A shrunk variation may be too small to have another, so its example is asked too. */
static void add_blame(json_t *json, executor *runner, const witness *failure) {
  const target *t = failure->file.target;
  if (!t->reference || cause_operands(&failure->cause) ||
      failure->outcome.verdict != VERDICT_WRONG_VALUE)
    return;
  traits passing = trait_that_passes(runner, failure, &failure->file);
  for (int i = 0; !passing && t->origin && i < runner->target_count; i++) {
    case_file own = {.target = &runner->targets[i]};
    if (!is_same_example(t, own.target)) continue;
    case_make_simplest(&own.target->sig, &own.c);
    if (!case_passes(runner, failure, &own)) passing = trait_that_passes(runner, failure, &own);
  }
  if (passing)
    SET_TEXT(json, "blame",
             "the run on %s is the wrong one; on %s ones it agrees with the reference",
             plain_operands_text(&t->sig), traits_text(passing, "").text);
}

static void add_variation(json_t *json, const target *t) {
  json_auto_t *origin = t->origin ? json_loads(t->origin, 0, NULL) : NULL;
  TEXT_BUFFER(changes);
  EACH_MEMBER(name, now, json_object_get(origin, "tensors")) {
    text_join(&changes, "; ", "%s is %s, not %s", name, json_string_value(now),
              text_at(json_object_get(origin, "example"), name));
  }
  if (origin && !changes.length) text_add(&changes, "only the values differ");
  if (origin) text_add(&changes, " (vary=() keeps to the example)");
  if (origin) json_object_set_new(json, "variation", text_to_json(changes.chars));
}

void add_circumstances(json_t *json, executor *runner, const witness *failure) {
  static const char *const styles[STYLE_COUNT] = {
      [STYLE_FULL] = "values that use every bit of their type",
      [STYLE_ZEROS] = "zeros or equal numbers among the values",
      [STYLE_TINY] = "values of tiny magnitude",
      [STYLE_LARGE] = "values of large magnitude",
      [STYLE_ENDS] = "values at the ends of their declared ranges",
      [STYLE_SPARSE] = "values that are zero but for a few",
      [STYLE_NONFINITE] = "NaN or infinities among the values"};
  const signature *sig = &failure->file.target->sig;
  add_inner_operation(json, runner, failure);
  add_blame(json, runner, failure);
  add_variation(json, failure->file.target);
  case_file on_grid = failure->file;
  on_grid.c.style = STYLE_GRID;
  for (int i = 0; i < sig->operand_count; i++) on_grid.c.tensors[i].values = NULL;
  if (failure->file.c.style != STYLE_GRID && case_passes(runner, failure, &on_grid))
    SET_TEXT(json, "needs_values", "%s; on the usual ones this case passes",
             styles[failure->file.c.style]);
  if (failure->outcome.verdict == VERDICT_WRONG_VALUE && failure->outcome.accepting_rtol > 0) {
    /* Rounded up to one digit, with room for the other cases of the same fault. */
    const double unit = pow(10, floor(log10(2 * failure->outcome.accepting_rtol)));
    SET_TEXT(json, "tolerance",
             "the difference is small; if it is intended, rtol = %g would accept it",
             ceil(2 * failure->outcome.accepting_rtol / unit) * unit);
  }
  TEXT_BUFFER(forms);
  for (int i = 0; i < sig->operand_count; i++)
    if (failure->outcome.plain.of[i] != PLAIN_ROW_MAJOR)
      text_join(&forms, ", ", "%s %s", sig->operands[i].name,
                PLAIN_FORM_NAMES[failure->outcome.plain.of[i]]);
  if (forms.length)
    SET_TEXT(json, "compared_with", "%s, as the kernel declines %s copies", forms.chars,
             may_rule_out_row_major(sig) ? "the plainest" : "row-major");
}
