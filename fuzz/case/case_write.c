/* From a case to a case file's JSON. */
#include "fuzz/case/case_file.h"

static json_t *dims_to_json(const int64_t *numbers, int count, int64_t unit) {
  json_t *list = json_array();
  for (int d = 0; d < count; d++) json_array_append_new(list, json_integer(numbers[d] / unit));
  return list;
}

static json_t *tensor_to_json(const signature *sig, const case_tensor *t, const void *drawn,
                              int64_t most_values) {
  const layout *l = &t->layout;
  const bool skewed = l->offset % l->item != 0, is_field = (t->traits | t->forced) & TRAIT_FIELD;
  json_t *json = json_pack(
      "{sssososI}", "dtype", DTYPES[t->type].name, "shape", dims_to_json(l->shape, l->rank, 1),
      is_field ? "byte_strides" : "strides",
      dims_to_json(l->strides, l->rank, is_field ? 1 : l->item), skewed ? "byte_offset" : "offset",
      (json_int_t)(skewed ? l->offset : l->offset / l->item));
  if (t->conj) json_object_set_new(json, "conj", json_true());
  if (t->neg) json_object_set_new(json, "neg", json_true());
  if (t->readonly) json_object_set_new(json, "readonly", json_true());
  if (t->swapped) json_object_set_new(json, "swapped", json_true());
  if (t->storage_bytes) json_object_set_new(json, "storage_bytes", json_integer(t->storage_bytes));
  if (t->has_fill)
    json_object_set_new(json, "fill", element_to_json(fill_dtype(t->type), t->fill, 0));
  if (t->alias != NONE)
    json_object_set_new(json, "alias", json_string(sig->operands[t->alias].name));
  /* Values that a file gave stay, however many they are: the seed would not bring them back. */
  const int64_t count = layout_count(l);
  if (t->values || (drawn && count <= most_values))
    json_object_set_new(json, "values",
                        values_to_json(t->type, t->values ? t->values : drawn, count));
  return json;
}

static bool shows_in_a_shape(const signature *sig, const binding *b, int index) {
  for (int i = 0; i < sig->operand_count; i++) {
    const operand *o = &sig->operands[i];
    for (const term *t = o->terms; t < o->terms + o->term_count && !is_absent(b, i); t++)
      if (bare_symbol(sig, t) == index && !t->broadcasts) return true;
  }
  return false;
}

static json_t *symbol_to_json(const signature *sig, const binding *b, int index) {
  const symbol *s = &sig->symbols[index];
  if (s->kind == SYMBOL_REAL) return json_real(b->values[index].real);
  if (s->kind == SYMBOL_GROUP)
    return dims_to_json(b->groups[s->group].extents, b->groups[s->group].count, 1);
  return integer_to_json(b->values[index].integer);
}

static void add_case(json_t *json, const target *t, const test_case *c, const value_set *inputs) {
  const signature *sig = &t->sig;
  /* No seed brings a variation's values back, as they follow from the example's. */
  const int64_t most_values = t->is_varied ? MAX_VARIED_VALUES : MAX_STORED_VALUES;
  json_auto_t *scalars = json_object(), *dims = json_object(), *tensors = json_object();
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (is_scalar(s) || !shows_in_a_shape(sig, &c->bound, i))
      json_object_set_new(is_scalar(s) ? scalars : dims, s->name,
                          symbol_to_json(sig, &c->bound, i));
  }
  for (int i = 0; i < sig->operand_count; i++) {
    const void *drawn = inputs && is_read(&sig->operands[i]) ? inputs->of[i] : NULL;
    json_object_set_new(tensors, sig->operands[i].name,
                        is_absent(&c->bound, i)
                            ? json_null()
                            : tensor_to_json(sig, &c->tensors[i], drawn, most_values));
  }
  json_object_set_new(json, "seed", integer_to_json((int64_t)c->seed));
  if (c->style != STYLE_GRID)
    json_object_set_new(json, "value_style", json_string(STYLE_NAMES[c->style]));
  json_object_set(json, "scalars", scalars);
  if (json_object_size(dims)) json_object_set(json, "dims", dims);
  json_object_set(json, "tensors", tensors);
}

static void add_expectations(json_t *json, const case_file *file) {
  const target *t = file->target;
  json_auto_t *expect = json_object(), *symptoms = json_object();
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name;
    json_object_set_new(expect, name, json_string(VERDICT_NAMES[file->expect[v]]));
    if (is_failure(file->expect[v]) && file->symptoms[v] != SYMPTOM_UNKNOWN)
      json_object_set_new(symptoms, name, json_string(SYMPTOM_NAMES[file->symptoms[v]]));
  }
  json_object_set(json, "expect", expect);
  if (json_object_size(symptoms))
    json_object_update_new(json,
                           json_pack("{sOsb}", "symptoms", symptoms, "sanitized", file->sanitized));
  if (file->library_frames) json_object_set_new(json, "library_frames", json_true());
}

json_t *case_to_json(const case_file *file, const value_set *inputs) {
  const target *t = file->target;
  json_t *json = json_pack("{siso}", "layoutfuzz", CASE_FORMAT, "target", text_to_json(t->name));
  if (file->note) json_object_set_new(json, "note", text_to_json(file->note));
  if (file->has_expect) add_expectations(json, file);
  if (t->origin) json_object_set_new(json, "variation", json_loads(t->origin, 0, NULL));
  add_case(json, t, &file->c, inputs);
  if (file->before_count) {
    json_t *before = json_array();
    for (int i = 0; i < file->before_count; i++) {
      json_t *earlier = json_pack("{so}", "target", text_to_json(t->name));
      add_case(earlier, t, &file->before[i], NULL);
      json_array_append_new(before, earlier);
    }
    json_object_set_new(json, "before", before);
  }
  return json;
}
