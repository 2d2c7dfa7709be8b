/* From a case file's JSON to a case of a known target. Each message says where the mistake is. */
#include "fuzz/case/case_file.h"

#include "oracle/memory/copy.h"
#include "oracle/model/ordered_values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A key that is null counts as missing. */
static json_t *member(const json_t *object, const char *key) {
  json_t *value = json_object_get(object, key);
  return json_is_null(value) ? NULL : value;
}

/* Checks that every key of an object, which may be missing, is one of `valid`. */
static bool check_keys(const json_t *object, const char *what, const char *const *valid, int count,
                       error *err) {
  if (object && !json_is_object(object))
    return FAIL(err, "expected an object, not %s", json_kind(object));
  const char *key;
  const json_t *value;
  json_object_foreach((json_t *)object, key, value) {
    if (name_index(key, valid, count) == NONE)
      return FAIL(err, "unknown %s '%.80s'; %s", what, key, hint_among(key, valid, count).text);
  }
  return true;
}

/* Leaves `*value` as it is if the key is missing. */
static bool read_integer(const json_t *object, const char *key, int64_t *value, error *err) {
  const json_t *given = member(object, key);
  return !given || integer_from_json(given, value, err) || FAIL_AT(err, "%s", key);
}

static bool read_flag(const json_t *object, const char *key, bool *flag, error *err) {
  int64_t value = 0;
  if (!read_integer(object, key, &value, err)) return false;
  *flag = value != 0;
  return true;
}

static bool read_dims(const json_t *list, const char *key, int64_t *numbers, int *count,
                      error *err) {
  if (!json_is_array(list))
    return FAIL(err, "%s: expected a list of integers, not %s", key, json_kind(list));
  if (json_array_size(list) > MAX_RANK)
    return FAIL(err, "%s: %zu dims are over the limit of %d", key, json_array_size(list), MAX_RANK);
  *count = (int)json_array_size(list);
  for (int d = 0; d < *count; d++)
    if (!integer_from_json(json_array_get(list, (size_t)d), &numbers[d], err))
      return FAIL_AT(err, "%s[%d]", key, d);
  return true;
}

/* Messages from one tensor's readers start with their key, and this puts the path before it. */
static bool in_tensor(const char *name, error *err) {
  const error cause = *err;
  error_set(err, "tensors.%s.%s", name, cause.text);
  return false;
}

static bool read_shape(const json_t *json, layout *l, error *err) {
  if (!read_dims(json, "shape", l->shape, &l->rank, err)) return false;
  for (int d = 0; d < l->rank; d++)
    if (l->shape[d] < 0) return FAIL(err, "shape[%d]: an extent cannot be negative", d);
  return layout_volume(l) <= MAX_ELEMENTS ||
         FAIL(err, "shape: %s is over the limit of 2^24 elements",
              tuple_text(l->shape, l->rank, 1).text);
}

static bool read_symbols(const signature *sig, const json_t *json, const char *key, bool scalars,
                         binding_goal *goal, binding *b, error *err) {
  const char *names[MAX_SYMBOLS];
  int count = 0;
  for (const symbol *s = sig->symbols; s < sig->symbols + sig->symbol_count; s++)
    if (scalars == is_scalar(s)) names[count++] = s->name;
  const json_t *object = member(json, key);
  if (!check_keys(object, scalars ? "scalar" : "dim", names, count, err))
    return FAIL_AT(err, "%s", key);
  for (int n = 0; n < count; n++) {
    const json_t *value = member(object, names[n]);
    const int i = signature_symbol(sig, names[n]);
    if (!value) continue;
    goal->fixed |= 1U << i;
    const int group = sig->symbols[i].group;
    if (group != NONE) {
      if (read_dims(value, names[n], b->groups[group].extents, &b->groups[group].count, err))
        continue;
      return FAIL_AT(err, "%s", key);
    }
    if (!(sig->symbols[i].kind == SYMBOL_REAL
              ? element_from_json(value, DTYPE_F64, &b->values[i].real, 0, err)
              : integer_from_json(value, &b->values[i].integer, err)))
      return FAIL_AT(err, "%s.%s", key, names[n]);
  }
  return true;
}

static bool read_binding(const signature *sig, const json_t *json, binding *b, error *err) {
  static const char *const keys[] = {"dtype",        "shape", "strides",  "offset",        "values",
                                     "byte_offset",  "fill",  "alias",    "storage_bytes", "conj",
                                     "byte_strides", "neg",   "readonly", "swapped"};
  const char *names[MAX_TENSORS];
  for (int i = 0; i < sig->operand_count; i++) names[i] = sig->operands[i].name;
  const json_t *tensors = member(json, "tensors");
  if (!check_keys(tensors, "tensor", names, sig->operand_count, err))
    return FAIL_AT(err, "tensors");
  binding_goal goal = {0};
  *b = (binding){0};
  layout shapes[MAX_TENSORS];
  for (int i = 0; i < sig->operand_count; i++) {
    const json_t *tensor = member(tensors, names[i]), *shape = member(tensor, "shape");
    if (!check_keys(tensor, "key", keys, COUNT_OF(keys), err))
      return FAIL_AT(err, "tensors.%s", names[i]);
    if (shape && !read_shape(shape, &shapes[i], err)) return in_tensor(names[i], err);
    if (shape) goal.given[i] = &shapes[i];
    if (sig->operands[i].optional && json_is_null(json_object_get(tensors, names[i])))
      b->absent |= operand_bit(i);
  }
  return read_symbols(sig, json, "scalars", true, &goal, b, err) &&
         read_symbols(sig, json, "dims", false, &goal, b, err) && bind_given(sig, &goal, b, err);
}

/* Case files of examples may name a wide unsigned dtype as the signed one of its size. */
static bool is_shown_as_signed(const target *t, dtype own, dtype named) {
  return t->by_example && DTYPES[own].kind == KIND_UNSIGNED && DTYPES[own].bytes > 1 &&
         DTYPES[named].kind == KIND_SIGNED && DTYPES[named].bytes == DTYPES[own].bytes;
}

/* The dtype in which the file writes the numbers of a tensor that has the dtype `own`. */
static dtype written_dtype(const target *t, const json_t *tensor, dtype own) {
  dtype named;
  return dtype_from_name(text_at(tensor, "dtype"), &named) && is_shown_as_signed(t, own, named)
             ? named
             : own;
}

static bool read_dtype(const target *t, const json_t *json, const dtype_choice *choice, dtype *type,
                       error *err) {
  if (!json_is_string(json)) return FAIL(err, "dtype: expected a string, not %s", json_kind(json));
  const char *name = json_string_value(json);
  const bool known = dtype_from_name(name, type);
  phrase allowed = {""};
  for (int i = 0; i < choice->count; i++) {
    if (known && is_shown_as_signed(t, choice->options[i], *type)) *type = choice->options[i];
    if (known && choice->options[i] == *type) return true;
    APPEND(allowed.text, "%s%s", i ? "|" : "", DTYPES[choice->options[i]].name);
  }
  return FAIL(err, "dtype: '%.40s' is %s; the signature has %s", name,
              known ? "not allowed" : "no dtype", allowed.text);
}

static bool read_dtypes(const target *t, const json_t *tensors, test_case *c, error *err) {
  const signature *sig = &t->sig;
  for (int choice = 0; choice < sig->choice_count; choice++) {
    dtype shared = sig->choices[choice].options[0], type = shared;
    const char *set_by = NULL;
    for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++) {
      const json_t *given = member(member(tensors, o->name), "dtype");
      if (o->choice != choice || !given) continue;
      if (!read_dtype(t, given, &sig->choices[choice], &type, err)) return in_tensor(o->name, err);
      if (set_by && type != shared)
        return FAIL(err, "tensors.%s.dtype: it is %s, but must be the same as that of '%s', %s",
                    o->name, DTYPES[type].name, set_by, DTYPES[shared].name);
      shared = type;
      set_by = o->name;
    }
    for (int i = 0; i < sig->operand_count; i++)
      if (sig->operands[i].choice == choice) c->tensors[i].type = shared;
  }
  return true;
}

/* If the file gives `byte_key`, sets `*key` to that, and `*unit` to one byte. */
static bool either_unit(const json_t *json, const char **key, const char *byte_key, int64_t *unit,
                        error *err) {
  if (!member(json, byte_key)) return true;
  if (member(json, *key)) return FAIL(err, "%s: give this or %s, not both", *key, byte_key);
  *key = byte_key;
  *unit = 1;
  return true;
}

static bool to_bytes(int64_t *number, int64_t unit, const char *key, error *err) {
  if (*number > MAX_STORAGE_BYTES / unit || *number < -MAX_STORAGE_BYTES / unit)
    return FAIL(err, "%s: %" PRId64 " is over the limit of 2^39 bytes of storage", key, *number);
  *number *= unit;
  return true;
}

static bool read_strides(const json_t *json, layout *l, error *err) {
  const char *key = "strides";
  int64_t unit = l->item;
  int count = 0;
  if (!either_unit(json, &key, "byte_strides", &unit, err)) return false;
  if (!member(json, key)) return true;
  if (!read_dims(member(json, key), key, l->strides, &count, err)) return false;
  if (count != l->rank)
    return FAIL(err, "%s: there are %d, but the shape %s has %d dims", key, count,
                tuple_text(l->shape, l->rank, 1).text, l->rank);
  for (int d = 0; d < count; d++)
    if (!to_bytes(&l->strides[d], unit, key, err)) return false;
  layout_move_to(l, 0);
  return true;
}

static bool read_offset(const json_t *json, layout *l, error *err) {
  const char *key = "offset";
  int64_t unit = l->item;
  const int64_t least = l->offset;
  if (!either_unit(json, &key, "byte_offset", &unit, err)) return false;
  if (!member(json, key)) return true;
  if (!read_integer(json, key, &l->offset, err) || !to_bytes(&l->offset, unit, key, err))
    return false;
  return l->offset >= least ||
         FAIL(err, "%s: elements would lie before the storage; it must be at least %" PRId64, key,
              least / unit);
}

static bool read_storage(const json_t *json, dtype written, case_tensor *t, error *err) {
  if (!read_integer(json, "storage_bytes", &t->storage_bytes, err) ||
      !to_bytes(&t->storage_bytes, 1, "storage_bytes", err))
    return false;
  if (member(json, "storage_bytes") && t->storage_bytes < layout_end(&t->layout))
    return FAIL(err, "storage_bytes: the elements need %" PRId64, layout_end(&t->layout));
  const json_t *fill = member(json, "fill");
  t->has_fill = fill != NULL;
  if (fill && !element_from_json(fill, fill_dtype(written), t->fill, 0, err))
    return FAIL_AT(err, "fill");
  return read_flag(json, "conj", &t->conj, err) && read_flag(json, "neg", &t->neg, err) &&
         read_flag(json, "readonly", &t->readonly, err) &&
         read_flag(json, "swapped", &t->swapped, err);
}

static bool read_alias(const signature *sig, const json_t *json, int index, test_case *c,
                       error *err) {
  if (!json) return true;
  int other = json_is_string(json) ? signature_operand(sig, json_string_value(json)) : NONE;
  if (other == NONE || other == index) return FAIL(err, "alias: expected another tensor's name");
  /* Either may name the other. Of two inputs, the earlier holds the storage. */
  const bool both_read = !is_written(&sig->operands[index]) && !is_written(&sig->operands[other]);
  const bool from_output = both_read ? index > other : is_written(&sig->operands[index]);
  const int output = from_output ? index : other, input = from_output ? other : index;
  if (both_read ? !sig->rules.may_alias[output] : is_written(&sig->operands[input]))
    return FAIL(err, "alias: only an output and an input can share storage");
  for (int i = 0; i < sig->operand_count; i++)
    if (i != output && c->tensors[i].alias == input)
      return FAIL(err, "alias: two %s cannot share the storage of '%s'",
                  both_read ? "tensors" : "outputs", sig->operands[input].name);
  c->tensors[output].alias = input;
  return true;
}

static bool check_shared_values(const case_tensor *t, error *err) {
  const layout *l = &t->layout;
  if (!shares_addresses(t) || layout_end(l) - layout_start(l) > 1 << 28) return true;
  layout near = *l;
  layout_move_to(&near, 0);
  char *storage = must(malloc((size_t)layout_end(&near) + 1));
  char *merged = must(malloc((size_t)tensor_bytes(t) + 1));
  scatter(&near, storage, t->values);
  gather(&near, storage, merged);
  const bool same = memcmp(merged, t->values, (size_t)tensor_bytes(t)) == 0;
  free(storage);
  free(merged);
  return same || FAIL(err, "values: elements at the same address must have the same value");
}

/* An index out of range would be blamed on the kernel, so integers must keep to their range. Reals
 * need not: their range only steers the draw, and a bug report's values may lie outside it. */
static bool check_integers(const target *t, const test_case *c, int index, error *err) {
  const operand *o = &t->sig.operands[index];
  const case_tensor *tensor = &c->tensors[index];
  /* A hook may take values out of their range, and an alias may bring in another tensor's. */
  if (!dtype_is_exact(tensor->type) || t->shape_inputs || o->may_alias) return true;
  const wide_range r = integer_values(&t->sig, o, tensor->type, &c->bound);
  for (int64_t i = 0, count = tensor_numbers(tensor); i < count; i++) {
    const wide_int value = load_exact(tensor->type, tensor->values, i);
    if (value < r.low || value > r.high)
      return FAIL(err, "values[%" PRId64 "]: %s is outside the range %s..%s", i,
                  integer_text(value).text, integer_text(r.low).text, integer_text(r.high).text);
  }
  return true;
}

static bool read_values(case_file *file, const json_t *json, int index, test_case *c, error *err) {
  const json_t *list = member(json, "values");
  const signature *sig = &file->target->sig;
  const operand *o = &sig->operands[index];
  case_tensor *t = &c->tensors[index];
  if (!list) return true;
  if (!is_read(o)) return FAIL(err, "values: '%s' is an output, so it has none", o->name);
  if (!json_is_array(list)) return FAIL(err, "values: expected a list, not %s", json_kind(list));
  const int64_t count = layout_count(&t->layout);
  if ((int64_t)json_array_size(list) != count)
    return FAIL(err, "values: expected a flat list of %" PRId64 " for the shape %s, not of %zu",
                count, tuple_text(t->layout.shape, t->layout.rank, 1).text, json_array_size(list));
  void *values = must(malloc((size_t)tensor_bytes(t) + 1));
  t->values = *LIST_PUSH(file->owned, file->owned_count) = values;
  const dtype written = written_dtype(file->target, json, t->type);
  for (int64_t i = 0; i < count; i++)
    if (!element_from_json(json_array_get(list, (size_t)i), written, values, i, err))
      return FAIL_AT(err, "values[%" PRId64 "]", i);
  const char *broken = broken_order(sig, c, index, values);
  if (broken)
    return FAIL(err, "values: they are not %s along the last dim, as the signature says", broken);
  return check_integers(file->target, c, index, err) && check_shared_values(t, err);
}

/* Sets `*found` to the place of a string among the names. */
static bool read_name(const json_t *json, const char *what, const char *const *names, int count,
                      int *found, error *err) {
  const char *name = json_is_string(json) ? json_string_value(json) : json_kind(json);
  *found = name_index(name, names, count);
  return *found != NONE ||
         FAIL(err, "'%.40s' is no %s; %s", name, what, hint_among(name, names, count).text);
}

static bool gives(const json_t *tensor, const char *key, const char *byte_key) {
  return member(tensor, key) || member(tensor, byte_key);
}

/* What a file leaves out of a layout follows the signature's clauses. */
static void complete_layouts(const signature *sig, const json_t *tensors, test_case *c) {
  const layout_set all = case_layouts(sig, c);
  operand_set given = 0;
  for (int i = 0; next_operand(sig->constrained, &i); i++)
    if (gives(member(tensors, sig->operands[i].name), "strides", "byte_strides"))
      given |= operand_bit(i);
  for (int i = 0; next_operand(given, &i); i++)
    if (layout_fits(all.of[i]))
      layouts_share_strides(&all, all.of[i], sig->operands[i].alike & ~given);
  for (int i = 0; next_operand(sig->constrained, &i); i++)
    if (!gives(member(tensors, sig->operands[i].name), "offset", "byte_offset"))
      layout_align(&sig->operands[i], all.of[i]);
}

static bool read_case(case_file *file, const json_t *json, test_case *c, error *err) {
  static const char *const keys[] = {"layoutfuzz",     "target",      "seed",     "scalars",
                                     "tensors",        "expect",      "note",     "dims",
                                     "before",         "value_style", "symptoms", "sanitized",
                                     "library_frames", "variation"};
  const signature *sig = &file->target->sig;
  const json_t *tensors = member(json, "tensors");
  const json_t *style_name = member(json, "value_style");
  int64_t seed = 0;
  int style = STYLE_GRID;
  if (!check_keys(json, "key", keys, COUNT_OF(keys), err) ||
      !read_integer(json, "seed", &seed, err))
    return false;
  if (seed < 0) return FAIL(err, "seed: it cannot be negative");
  if (style_name && !read_name(style_name, "style", STYLE_NAMES, STYLE_COUNT, &style, err))
    return FAIL_AT(err, "value_style");
  c->seed = (uint64_t)seed;
  c->style = (value_style)style;
  if (!read_binding(sig, json, &c->bound, err) || !read_dtypes(file->target, tensors, c, err))
    return false;
  case_make_plain(sig, c);
  for (int i = 0; i < sig->operand_count; i++) {
    const json_t *tensor = member(tensors, sig->operands[i].name);
    case_tensor *t = &c->tensors[i];
    if (!read_strides(tensor, &t->layout, err) || !read_offset(tensor, &t->layout, err) ||
        !read_storage(tensor, written_dtype(file->target, tensor, t->type), t, err) ||
        !read_alias(sig, member(tensor, "alias"), i, c, err))
      return in_tensor(sig->operands[i].name, err);
  }
  complete_layouts(sig, tensors, c);
  for (int i = 0; i < sig->operand_count; i++) {
    const char *name = sig->operands[i].name;
    if (!case_finish(sig, c, i, err)) return FAIL_AT(err, "tensors.%s", name);
    if (!read_values(file, member(tensors, name), i, c, err)) return in_tensor(name, err);
  }
  return true;
}

static bool read_before(case_file *file, const json_t *list, error *err) {
  if (!list) return true;
  if (!json_is_array(list) || json_array_size(list) > MAX_BEFORE)
    return FAIL(err, "before: expected a list of at most %d cases", MAX_BEFORE);
  file->before_count = (int)json_array_size(list);
  file->before = must(calloc(json_array_size(list) + 1, sizeof *file->before));
  for (int i = 0; i < file->before_count; i++) {
    const json_t *earlier = json_array_get(list, (size_t)i);
    const char *name = json_string_value(member(earlier, "target"));
    if (member(earlier, "before") || (name && strcmp(name, file->target->name) != 0))
      return FAIL(err, "before[%d]: it must be of the same target, and have no 'before'", i);
    if (!read_case(file, earlier, &file->before[i], err)) return FAIL_AT(err, "before[%d]", i);
  }
  return true;
}

/* Reads {VARIANT: NAME}, giving each name's place in `names`. A variant that the object lacks keeps
 * what `found` has for it. */
static bool read_by_variant(const target *t, const json_t *json, const char *key, const char *what,
                            const char *const *names, int count, int found[MAX_VARIANTS],
                            error *err) {
  const char *variants[MAX_VARIANTS];
  for (int v = 0; v < t->variant_count; v++) variants[v] = t->variants[v].name;
  const json_t *object = member(json, key);
  if (!check_keys(object, "variant", variants, t->variant_count, err))
    return FAIL_AT(err, "%s", key);
  for (int v = 0; v < t->variant_count; v++) {
    const json_t *given = member(object, variants[v]);
    if (given && !read_name(given, what, names, count, &found[v], err))
      return FAIL_AT(err, "%s.%s", key, variants[v]);
  }
  return true;
}

static bool read_expect(case_file *file, const json_t *json, error *err) {
  const target *t = file->target;
  int verdicts[MAX_VARIANTS] = {0}, symptoms[MAX_VARIANTS] = {0};
  if (!read_by_variant(t, json, "expect", "verdict", VERDICT_NAMES, VERDICT_COUNT, verdicts, err) ||
      !read_by_variant(t, json, "symptoms", "symptom", SYMPTOM_NAMES, SYMPTOM_COUNT, symptoms, err))
    return false;
  file->has_expect = member(json, "expect") != NULL;
  for (int v = 0; v < t->variant_count; v++) {
    file->expect[v] = (verdict)verdicts[v];
    file->symptoms[v] = (symptom)symptoms[v];
  }
  return read_flag(json, "sanitized", &file->sanitized, err) &&
         read_flag(json, "library_frames", &file->library_frames, err);
}

bool case_from_json(const json_t *json, const target *t, case_file *file, error *err) {
  *file = (case_file){.target = t};
  const json_t *note = member(json, "note");
  if (note && !json_is_string(note))
    return FAIL(err, "note: expected a string, not %s", json_kind(note));
  if (member(json, "variation") && !t->by_example)
    return FAIL(err, "variation: '%s' is declared by a signature, and not by an example", t->name);
  if (note) file->note = must(strdup(json_string_value(note)));
  return read_case(file, json, &file->c, err) && read_before(file, member(json, "before"), err) &&
         read_expect(file, json, err);
}

void case_file_free(case_file *file) {
  for (int i = 0; i < file->owned_count; i++) free(file->owned[i]);
  free(file->owned);
  free(file->before);
  free(file->note);
  memset(file, 0, sizeof *file);
}
