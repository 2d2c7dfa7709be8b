#include "fuzz/worker/variations.h"

#include "support/json.h"

#include <stdlib.h>

json_t *ask_for_variations(executor *ex, const target *of, const char *want, json_t *request) {
  json_object_update_new(request, json_pack("{sisiss}", "target", of->number, "keep",
                                            ex->target_count + ex->variation_count, "want", want));
  json_t *reply = ex->kind->vary(ex, request);
  json_decref(request);
  return reply;
}

const target *variation_named(const executor *ex, const json_t *entry) {
  const json_int_t number = integer_at(entry, "number");
  return number < ex->target_count ? &ex->targets[number]
                                   : ex->variations[number - ex->target_count];
}

void forget_variations(executor *ex, int count) {
  while (ex->variation_count > count) {
    target *t = ex->variations[--ex->variation_count];
    free((void *)t->origin);
    free(t);
  }
}

/* One function may be checked under one name with examples of many shapes and dtypes. */
static bool has_other_tensors(const json_t *json, const signature *sig) {
  const char *name;
  const json_t *tensor;
  json_object_foreach(json_object_get(json, "tensors"), name, tensor) {
    const int index = signature_operand(sig, name);
    if (index == NONE) return true;
    const json_t *shape = json_object_get(tensor, "shape");
    layout l;
    dtype type;
    operand_shape(sig, &sig->operands[index], &sig->simplest, &l);
    bool differs = json_is_array(shape) && json_array_size(shape) != (size_t)l.rank;
    for (int d = 0; json_is_array(shape) && d < l.rank; d++)
      differs |= json_integer_value(json_array_get(shape, (size_t)d)) != l.shape[d];
    if (differs || (dtype_from_name(text_at(tensor, "dtype"), &type) &&
                    type != sig->choices[sig->operands[index].choice].options[0]))
      return true;
  }
  return false;
}

/* What the source needs to know of each tensor. The values may be many, and it needs none. */
static json_t *outline_tensors(const json_t *json) {
  json_t *outlines = json_object();
  const char *name;
  const json_t *tensor;
  json_object_foreach(json_object_get(json, "tensors"), name, tensor) {
    json_object_set_new(outlines, name,
                        json_pack("{sO?sO?sb}", "dtype", json_object_get(tensor, "dtype"), "shape",
                                  json_object_get(tensor, "shape"), "has_values",
                                  json_object_get(tensor, "values") != NULL));
  }
  return outlines;
}

bool case_of_example(executor *ex, const json_t *json, const target *listed, case_file *file,
                     bool *is_of_another, error *err) {
  json_t *variation = json_object_get(json, "variation");
  const target *t = listed;
  *file = (case_file){.target = listed};
  if (listed->by_example && ((variation && !json_is_null(variation)) || listed->origin)) {
    json_auto_t *reply = ask_for_variations(
        ex, listed, "case",
        json_pack("{sO?so}", "variation", variation, "tensors", outline_tensors(json)));
    *is_of_another = flag_at(reply, "is_of_another");
    if (json_object_get(reply, "error")) return FAIL(err, "%s", text_at(reply, "error"));
    t = variation_named(ex, json_array_get(json_object_get(reply, "targets"), 0));
  }
  if (case_from_json(json, t, file, err)) return true;
  *is_of_another = t->by_example && has_other_tensors(json, &t->sig);
  return false;
}
