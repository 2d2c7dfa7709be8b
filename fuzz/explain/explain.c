/* Puts an explanation together, running the few more cases that it needs. */
#include "fuzz/explain/explain_parts.h"
#include "fuzz/explain/recipe.h"
#include "oracle/model/relayout.h"

#include <inttypes.h>
#include <string.h>

static json_t *trait_names(traits set) {
  json_t *names = json_array();
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (set >> bit & 1) APPEND_TEXT(names, "%s", TRAIT_NAMES[bit]);
  return names;
}

json_t *witness_json(const witness *failure) {
  const target *tested = failure->file.target;
  TEXT_BUFFER(detail);
  const bool is_odd = cause_operands(&failure->cause) != 0;
  text_add(&detail, "%s", failure->outcome.detail);
  if (*failure->outcome.thread) text_add(&detail, ", in %s", failure->outcome.thread);
  if (failure->outcome.on_copy && is_odd)
    text_add(&detail, " (in the run on %s)", plain_copies_text(&tested->sig));
  return json_pack("{sososssosososo}", "target", text_to_json(tested->name), "variant",
                   text_to_json(tested->variants[failure->cause.variant].name), "verdict",
                   VERDICT_NAMES[failure->outcome.verdict], "operands",
                   operand_names(&tested->sig, blamed_operands(failure)), "traits",
                   trait_names(cause_traits(&failure->cause)), "cause",
                   json_string(cause_text(&tested->sig, &failure->cause).text), "detail",
                   text_to_json(detail.chars));
}

static json_t *tensor_json(const signature *sig, const test_case *whole, int index) {
  const case_tensor *tensor = &whole->tensors[index];
  const layout *view = &tensor->layout;
  const char *name = sig->operands[index].name, *type = DTYPES[tensor->type].name;
  if (is_absent(&whole->bound, index))
    return json_pack("{sssssssss[]sssb}", "name", name, "dtype", type, "shape", "", "layout",
                     "absent", "traits", "recipe", "", "absent", true);
  const bool in_place = is_in_place(sig, whole, index);
  const char *holder = sig->operands[storage_holder(whole, index)].name;
  TEXT_BUFFER(strides);
  text_add(&strides, "%s", strides_text(view).text);
  if (tensor->alias != NONE)
    text_add(&strides, ", in the %s of %s", in_place ? "place" : "storage", holder);
  if (tensor->readonly) text_add(&strides, ", not writable");
  if (tensor->swapped) text_add(&strides, ", in the other byte order");
  json_t *made = json_sprintf("%s%s%s", in_place ? holder : recipe_for(view).text,
                              tensor->conj ? ".conj()" : "", tensor->neg ? "._neg_view()" : "");
  json_t *json = json_pack("{sssssssssoso}", "name", name, "dtype", type, "shape",
                           tuple_text(view->shape, view->rank, 1).text, "layout", strides.chars,
                           "traits", trait_names(tensor->traits), "recipe", made);
  if (!tensor->traits && has_stride_clauses(&sig->operands[index]) && !has_row_major_strides(view))
    json_object_set_new(json, "plainest", json_true());
  return json;
}

static json_t *scalars_text(const signature *sig, const binding *bound) {
  TEXT_BUFFER(text);
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *scalar = &sig->symbols[i];
    if (is_scalar(scalar)) text_join(&text, ", ", "%s = ", scalar->name);
    if (scalar->is_bool)
      text_add(&text, "%s", bound->values[i].integer ? "true" : "false");
    else if (scalar->kind == SYMBOL_INT)
      text_add(&text, "%" PRId64, bound->values[i].integer);
    if (scalar->kind == SYMBOL_REAL) text_add(&text, "%g", bound->values[i].real);
  }
  return json_string(text_of(&text));
}

static int numbers_changed(const case_tensor *a, const case_tensor *b) {
  int changed = (a->layout.offset != b->layout.offset) + (a->alias != b->alias);
  for (int d = 0; d < a->layout.rank; d++) changed += a->layout.strides[d] != b->layout.strides[d];
  return changed;
}

/* Removes each of an operand's blamed traits in turn, and then all its traits. Of the layouts that
 * pass, it returns the one that changes the fewest numbers, or JSON's null. */
static json_t *nearest_passing(executor *runner, const witness *failure) {
  const signature *sig = &failure->file.target->sig;
  json_t *nearest = NULL;
  int fewest = INT32_MAX;
  for (int i = 0; i < sig->operand_count; i++)
    for (int bit = 0; bit <= TRAIT_COUNT && failure->cause.needed[i]; bit++) {
      case_file file = failure->file;
      const traits without = bit < TRAIT_COUNT ? failure->cause.needed[i] & 1U << bit : TRAITS_ALL;
      if (without == TRAIT_EMPTY)
        while (file.c.tensors[i].traits & TRAIT_EMPTY && case_fill_empty_dim(sig, &file.c, 0))
          continue;
      else
        case_remove_traits(sig, &file.c, i, without);
      const int changed = numbers_changed(&file.c.tensors[i], &failure->file.c.tensors[i]);
      if (file.c.tensors[i].traits == failure->file.c.tensors[i].traits || changed >= fewest ||
          !case_passes(runner, failure, &file))
        continue;
      json_decref(nearest);
      nearest = tensor_json(sig, &file.c, i);
      fewest = changed;
    }
  return nearest ? nearest : json_null();
}

/* An element for the table. Of a long opaque one it shows the part where `other` first differs. */
static phrase value_text(dtype type, const char *values, const char *other, int64_t index) {
  enum { MOST_BYTES = 8, SHOWN_WHOLE = 12 };
  const int64_t item = DTYPES[type].bytes;
  if (!dtype_is_opaque(type) || item <= SHOWN_WHOLE) return element_text(type, values, index);
  const char *bytes = values + index * item;
  int64_t from = 0;
  while (from < item && bytes[from] == other[index * item + from]) from++;
  from = min64(from % item, item - MOST_BYTES);
  phrase out;
  PRINT_TO(out.text, "bytes %" PRId64 "..%" PRId64 ": %.40s", from, from + MOST_BYTES - 1,
           element_text(opaque_dtype(MOST_BYTES), bytes + from, 0).text);
  return out;
}

/* A table of expected and actual values, or NULL if none differ. */
static json_t *value_table(const witness *failure, const case_values *values, int index) {
  enum { MOST_ROWS = 12, MOST_LOOKED_AT = 4096 };
  if (!values->has_expected || !is_written(&failure->file.target->sig.operands[index])) return NULL;
  if (failure->outcome.on_copy && failure->outcome.verdict == VERDICT_STRAY_READ)
    return NULL; /* nothing is to be expected of the oracle */
  const case_tensor *tensor = &failure->file.c.tensors[index];
  const int64_t count = layout_count(&tensor->layout);
  const bool has_start =
      failure->outcome.operand == index && failure->outcome.verdict <= VERDICT_UNWRITTEN;
  const int64_t start = has_start && count > MOST_LOOKED_AT ? failure->outcome.position : 0;
  const char *expected = values->expected.of[index], *actual = values->actual.of[index];
  json_auto_t *rows = json_array();
  bool any_wrong = false;
  for (int64_t i = start;
       i < min64(count, start + MOST_LOOKED_AT) && json_array_size(rows) < MOST_ROWS; i++) {
    const char *mark = element_mark(failure, values, index, i);
    any_wrong |= mark != NULL;
    if (!mark && count > MOST_ROWS) continue;
    const bool is_unwritten = mark && strcmp(mark, "unwritten") == 0;
    json_array_append_new(
        rows, json_pack("{ssssssss*}", "index", index_text(&tensor->layout, i).text, "expected",
                        value_text(tensor->type, expected, actual, i).text, "actual",
                        is_unwritten ? "-" : value_text(tensor->type, actual, expected, i).text,
                        "mark", mark));
  }
  if (!any_wrong) return NULL;
  return json_pack("{sssOsI}", "operand", failure->file.target->sig.operands[index].name, "rows",
                   rows, "elements", (json_int_t)count);
}

/* Whether the call is right as the first of its process, and so fails only after the oracle's. */
static bool is_right_alone(executor *runner, const witness *failure, const case_values *judged) {
  /* After a stray read, the oracle's own result may be the wrong one. */
  if (!judged->has_expected || failure->file.before_count || failure->outcome.on_copy ||
      failure->outcome.verdict == VERDICT_STRAY_READ)
    return false;
  AUTO_VALUES alone = {0};
  outcome out;
  mismatch where;
  query question = witness_query(failure, RIGOUR_GLANCE);
  question.fresh = question.alone = true;
  question.values = &alone;
  executor_judge(runner, &failure->file, question, &out);
  const case_file *file = &failure->file;
  return out.verdict == VERDICT_OK &&
         !outputs_roughly_agree(file->target, &file->c, &judged->expected, &judged->actual,
                                &where) &&
         outputs_roughly_agree(file->target, &file->c, &judged->expected, &alone.actual, &where);
}

static void add_evidence(json_t *json, executor *runner, const witness *shown, uint32_t at_fault) {
  const signature *sig = &shown->file.target->sig;
  json_t *pictures = json_array(), *tables = json_array(), *frames = json_array();
  AUTO_VALUES values = {0};
  witness again = *shown;
  query question = witness_query(shown, RIGOUR_FULL);
  question.values = &values;
  question.fresh = true;
  /* A call that was cut short has no results to show. */
  const verdict seen = shown->outcome.verdict;
  if (seen != VERDICT_HANG && seen != VERDICT_CRASH && seen != VERDICT_REFUSED)
    executor_judge(runner, &shown->file, question, &again.outcome);
  for (int i = 0; i < sig->operand_count; i++) {
    json_array_append_new(tables, value_table(&again, &values, i)); /* which ignores NULL */
    if ((at_fault >> i & 1 || shown->outcome.operand == i) && !is_returned(sig, i))
      json_array_append_new(pictures, picture_json(&again, &values, i));
  }
  for (int i = 0; i < shown->outcome.frame_count; i++)
    json_array_append_new(frames,
                          text_to_json(executor_frame_text(runner, &shown->outcome, i).text));
  if (is_right_alone(runner, &again, &values))
    SET_TEXT(json, "state",
             "it is right by itself, and fails after a call with %s of the same shapes",
             plain_operands_text(sig));
  json_object_update_new(
      json, json_pack("{sososo}", "frames", frames, "pictures", pictures, "values", tables));
}

json_t *explain_json(executor *runner, const witness *shown, const witness *reduced) {
  const signature *sig = &shown->file.target->sig;
  witness blamed = *shown;
  blamed.cause = reduced->cause;
  json_t *json = witness_json(&blamed), *tensors = json_array(), *diagnoses = json_array();
  for (int i = 0; i < sig->operand_count; i++)
    json_array_append_new(tensors, tensor_json(sig, &shown->file.c, i));
  json_object_set_new(json, "tensors", tensors);
  json_object_set_new(json, "scalars", scalars_text(sig, &shown->file.c.bound));
  json_object_set_new(json, "earlier_cases", json_integer(reduced->file.before_count));
  add_circumstances(json, runner, shown); /* first, as time may run out */
  json_object_set_new(json, "nearest_passing", nearest_passing(runner, reduced));
  add_evidence(json, runner, shown, blamed_operands(&blamed));

  /* Diagnose the layout as it was given. A second fault on it can hide the first, so fall back on
   * the reduced case. */
  const char *fix = diagnose(runner, &blamed, diagnoses);
  if (!fix && shown != reduced) fix = diagnose(runner, reduced, diagnoses);
  json_t *access = json_object_get(json, "access");
  if (*text_at(access, "fix")) fix = text_at(access, "fix");
  json_array_append(diagnoses, json_object_get(access, "diagnosis")); /* which ignores NULL */
  json_object_set_new(json, "diagnoses", diagnoses);
  if (reduced->file.before_count > 0 || json_object_get(json, "state"))
    fix = "key what is kept between calls by shapes and strides alike";
  json_object_set_new(json, "fix", json_string(fix ? fix : usual_fix(reduced)));
  json_object_del(access, "fix");
  json_object_del(access, "diagnosis");
  if (access) json_object_del(json, "tolerance"); /* the difference is no rounding */
  if (!json_object_size(access)) json_object_del(json, "access");
  return json;
}
