#include "fuzz/explain/explain.h"

#include "fuzz/explain/diagnose.h"
#include "fuzz/explain/picture.h"
#include "fuzz/explain/recipe.h"

#include <inttypes.h>
#include <math.h>

json_t *operand_names(const signature *sig, uint32_t operands) {
  json_t *names = json_array();
  for (int i = 0; i < sig->operand_count; i++)
    if (operands >> i & 1) json_array_append_new(names, json_string(sig->operands[i].name));
  return names;
}

static json_t *trait_names(traits set) {
  json_t *names = json_array();
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (set >> bit & 1) json_array_append_new(names, json_string(TRAIT_NAMES[bit]));
  return names;
}

json_t *witness_json(const witness *w) {
  const target *t = w->file.target;
  char detail[MAX_DETAIL + 64];
  const bool is_odd = cause_operands(&w->cause) != 0;
  PRINT_TO(detail, "%s%s", w->outcome.detail,
           w->outcome.on_copy && is_odd ? " (in the run on contiguous copies)" : "");
  return json_pack(
      "{sososssosososo}", "target", text_to_json(t->name), "variant",
      text_to_json(t->variants[w->cause.variant].name), "verdict",
      VERDICT_NAMES[w->outcome.verdict], "operands", operand_names(&t->sig, blamed_operands(w)),
      "traits", trait_names(cause_traits(&w->cause)), "cause",
      json_string(cause_text(&t->sig, &w->cause).text), "detail", text_to_json(detail));
}

static json_t *tensor_json(const signature *sig, const test_case *c, int index) {
  const case_tensor *t = &c->tensors[index];
  const layout *l = &t->layout;
  phrase layout_text = strides_text(l);
  if (t->alias != NONE)
    APPEND(layout_text.text, ", in the storage of %s", sig->operands[t->alias].name);
  recipe made = recipe_for(l);
  APPEND(made.text, "%s%s", t->conj ? ".conj()" : "", t->neg ? "._neg_view()" : "");
  return json_pack("{sssssssssoss}", "name", sig->operands[index].name, "dtype",
                   DTYPES[t->type].name, "shape", tuple_text(l->shape, l->rank, 1).text, "layout",
                   layout_text.text, "traits", trait_names(t->traits), "recipe", made.text);
}

static json_t *scalars_text(const signature *sig, const binding *b) {
  phrase text = {""};
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (is_scalar(s)) APPEND(text.text, "%s%s = ", text.text[0] ? ", " : "", s->name);
    if (s->kind == SYMBOL_INT) APPEND(text.text, "%" PRId64, b->values[i].integer);
    if (s->kind == SYMBOL_REAL) APPEND(text.text, "%g", b->values[i].real);
  }
  return json_string(text.text);
}

static int numbers_changed(const case_tensor *a, const case_tensor *b) {
  int changed = (a->layout.offset != b->layout.offset) + (a->alias != b->alias);
  for (int d = 0; d < a->layout.rank; d++) changed += a->layout.strides[d] != b->layout.strides[d];
  return changed;
}

static bool passes(executor *c, const witness *w, const case_file *file) {
  outcome out;
  executor_judge(c, file, witness_query(w, RIGOUR_FULL), &out);
  return out.verdict == VERDICT_OK;
}

/* Of the layouts with one trait less, or none, the one that changes the fewest numbers. */
static json_t *nearest_passing(executor *c, const witness *w) {
  const signature *sig = &w->file.target->sig;
  json_t *nearest = NULL;
  int fewest = INT32_MAX;
  for (int i = 0; i < sig->operand_count; i++)
    for (int bit = 0; bit <= TRAIT_COUNT && w->cause.needed[i]; bit++) {
      case_file file = w->file;
      const traits without = bit < TRAIT_COUNT ? w->cause.needed[i] & 1U << bit : TRAITS_ALL;
      if (without == TRAIT_EMPTY)
        while (file.c.tensors[i].traits & TRAIT_EMPTY && case_fill_empty_dim(sig, &file.c, 0))
          continue;
      else
        case_remove_traits(sig, &file.c, i, without);
      const int changed = numbers_changed(&file.c.tensors[i], &w->file.c.tensors[i]);
      if (file.c.tensors[i].traits == w->file.c.tensors[i].traits || changed >= fewest ||
          !passes(c, w, &file))
        continue;
      json_decref(nearest);
      nearest = tensor_json(sig, &file.c, i);
      fewest = changed;
    }
  return nearest ? nearest : json_null();
}

static json_t *value_rows(const witness *w, const case_values *values, int index) {
  enum { MOST_ROWS = 12, MOST_LOOKED_AT = 4096 };
  if (!values->has_expected || !is_written(&w->file.target->sig.operands[index])) return NULL;
  const case_tensor *t = &w->file.c.tensors[index];
  const int64_t count = layout_count(&t->layout);
  const bool has_start = w->outcome.operand == index && w->outcome.verdict <= VERDICT_UNWRITTEN;
  const int64_t start = has_start && count > MOST_LOOKED_AT ? w->outcome.position : 0;
  json_t *rows = json_array();
  bool any_wrong = false;
  for (int64_t i = start;
       i < min64(count, start + MOST_LOOKED_AT) && json_array_size(rows) < MOST_ROWS; i++) {
    const char *mark = element_mark(w, values, index, i);
    any_wrong |= mark != NULL;
    if (!mark && count > MOST_ROWS) continue;
    json_array_append_new(
        rows,
        json_pack("{ssssssss*}", "index", index_text(&t->layout, i).text, "expected",
                  element_text(t->type, values->expected.of[index], i).text, "actual",
                  mark && mark[0] == 'u' ? "-"
                                         : element_text(t->type, values->actual.of[index], i).text,
                  "mark", mark));
  }
  if (any_wrong)
    return json_pack("{sssosI}", "operand", w->file.target->sig.operands[index].name, "rows", rows,
                     "elements", (json_int_t)count);
  json_decref(rows);
  return NULL;
}

/* Whether the call is right as the first of its process, and so fails only after the oracle's. */
static bool is_right_alone(executor *c, const witness *w, const case_values *judged) {
  if (!judged->has_expected || w->file.before_count) return false;
  case_values alone = {0};
  outcome out;
  mismatch where;
  query q = witness_query(w, RIGOUR_GLANCE);
  q.fresh = q.alone = true;
  q.values = &alone;
  executor_judge(c, &w->file, q, &out);
  const bool right =
      out.verdict == VERDICT_OK &&
      !outputs_roughly_agree(w->file.target, &w->file.c, &judged->expected, &judged->actual,
                             &where) &&
      outputs_roughly_agree(w->file.target, &w->file.c, &judged->expected, &alone.actual, &where);
  case_values_free(&alone);
  return right;
}

static void add_evidence(json_t *json, executor *c, const witness *shown, uint32_t at_fault) {
  const signature *sig = &shown->file.target->sig;
  json_t *pictures = json_array(), *tables = json_array(), *frames = json_array();
  case_values values = {0};
  witness again = *shown;
  query q = witness_query(shown, RIGOUR_FULL);
  q.values = &values;
  q.fresh = true;
  /* A call that was cut short has no results to show. */
  const verdict v = shown->outcome.verdict;
  if (v != VERDICT_HANG && v != VERDICT_CRASH && v != VERDICT_REFUSED)
    executor_judge(c, &shown->file, q, &again.outcome);
  for (int i = 0; i < sig->operand_count; i++) {
    json_t *table = value_rows(&again, &values, i);
    if (table) json_array_append_new(tables, table);
    if ((at_fault >> i & 1 || shown->outcome.operand == i) && !is_returned(sig, i))
      json_array_append_new(pictures, picture_json(&again, &values, i));
  }
  for (int i = 0; i < shown->outcome.frame_count; i++)
    json_array_append_new(frames, text_to_json(executor_frame_text(c, &shown->outcome, i).text));
  if (is_right_alone(c, &again, &values))
    json_object_set_new(json, "state",
                        json_string("it is right by itself, and fails after a call with contiguous "
                                    "operands of the same shapes"));
  json_object_set_new(json, "frames", frames);
  json_object_set_new(json, "pictures", pictures);
  json_object_set_new(json, "values", tables);
  case_values_free(&values);
}

/* What a reader must know of the values and the oracle to make sense of the failure. */
static void add_circumstances(json_t *json, executor *c, const witness *w) {
  static const char *const styles[STYLE_COUNT] = {
      [STYLE_FULL] = "values that use every bit of their type",
      [STYLE_ZEROS] = "zeros or equal numbers among the values",
      [STYLE_TINY] = "values of tiny magnitude",
      [STYLE_LARGE] = "values of large magnitude",
      [STYLE_ENDS] = "values at the ends of their declared ranges",
      [STYLE_SPARSE] = "values that are zero but for a few"};
  const signature *sig = &w->file.target->sig;
  case_file on_grid = w->file;
  on_grid.c.style = STYLE_GRID;
  for (int i = 0; i < sig->operand_count; i++) on_grid.c.tensors[i].values = NULL;
  if (w->file.c.style != STYLE_GRID && passes(c, w, &on_grid))
    json_object_set_new(
        json, "needs_values",
        json_sprintf("%s; on the usual ones this case passes", styles[w->file.c.style]));
  if (w->outcome.verdict == VERDICT_WRONG_VALUE && w->outcome.accepting_rtol > 0) {
    /* Rounded up to one digit, with room for the other cases of the same fault. */
    const double unit = pow(10, floor(log10(2 * w->outcome.accepting_rtol)));
    json_object_set_new(json, "tolerance",
                        json_sprintf("the difference is small; if it is intended, rtol = %g would "
                                     "accept it",
                                     ceil(2 * w->outcome.accepting_rtol / unit) * unit));
  }
  path forms = {""};
  for (int i = 0; i < sig->operand_count; i++)
    if (w->outcome.plain.of[i] != PLAIN_ROW_MAJOR)
      APPEND(forms.text, "%s%s %s", forms.text[0] ? ", " : "", sig->operands[i].name,
             PLAIN_FORM_NAMES[w->outcome.plain.of[i]]);
  if (forms.text[0])
    json_object_set_new(json, "compared_with",
                        json_sprintf("%s, as the kernel declines row-major copies", forms.text));
}

json_t *explain_json(executor *c, const witness *shown, const witness *reduced) {
  const signature *sig = &shown->file.target->sig;
  witness blamed = *shown;
  blamed.cause = reduced->cause;
  json_t *json = witness_json(&blamed), *tensors = json_array(), *diagnoses = json_array();
  for (int i = 0; i < sig->operand_count; i++)
    json_array_append_new(tensors, tensor_json(sig, &shown->file.c, i));
  json_object_set_new(json, "tensors", tensors);
  json_object_set_new(json, "scalars", scalars_text(sig, &shown->file.c.bound));
  json_object_set_new(json, "earlier_cases", json_integer(reduced->file.before_count));
  json_object_set_new(json, "nearest_passing", nearest_passing(c, reduced));
  add_evidence(json, c, shown, blamed_operands(&blamed));
  add_circumstances(json, c, shown);

  diagnosis d;
  /* The layout as given is the one to speak of, unless another fault on it clouds the result. */
  diagnose(c, &blamed, &d);
  if (d.count == 0 && shown != reduced) diagnose(c, reduced, &d);
  for (int i = 0; i < d.count; i++)
    json_array_append_new(diagnoses, json_pack("{sssoss}", "id", d.items[i].id, "operands",
                                               operand_names(sig, d.items[i].operands), "text",
                                               d.items[i].text));
  json_object_set_new(json, "diagnoses", diagnoses);
  const bool is_stateful = reduced->file.before_count > 0 || json_object_get(json, "state");
  json_object_set_new(json, "fix",
                      json_string(is_stateful
                                      ? "key what is kept between calls by shapes and strides alike"
                                  : d.count ? d.items[0].fix
                                            : usual_fix(reduced)));
  return json;
}
