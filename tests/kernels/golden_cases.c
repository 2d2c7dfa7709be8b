#include "golden_cases.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

static DLDataType parse_dtype(const char *name) {
  static const struct {
    const char *name;
    DLDataType dtype;
  } known[] = {{"f32", {kDLFloat, 32, 1}},   {"f64", {kDLFloat, 64, 1}},
               {"c64", {kDLComplex, 64, 1}}, {"c128", {kDLComplex, 128, 1}},
               {"i32", {kDLInt, 32, 1}},     {"i64", {kDLInt, 64, 1}},
               {"bool", {LF_BOOL, 8, 1}}};
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    if (strcmp(known[i].name, name) == 0) return known[i].dtype;
  }
  fail_msg("unknown dtype %s", name);
  return known[0].dtype;
}

static host_operand *add_operand(lf_call *call, const char *name, const json_t *described) {
  const json_t *extents = json_object_get(described, "shape");
  dims shape = {.count = (int)json_array_size(extents)};
  assert_true(shape.count <= HOST_MAX_RANK);
  for (int d = 0; d < shape.count; d++) {
    shape.at[d] = json_integer_value(json_array_get(extents, (size_t)d));
  }
  const char *dtype = json_string_value(json_object_get(described, "dtype"));
  return host_add(call, name, parse_dtype(dtype), shape);
}

static void set_values(const DLTensor *tensor, const json_t *described) {
  const json_t *values = json_object_get(described, "values");
  const int64_t count = host_value_count(tensor);
  assert_int_equal(json_array_size(values), count);
  for (int64_t i = 0; i < count; i++) {
    const json_t *value = json_array_get(values, (size_t)i);
    if (tensor->dtype.code != kDLInt) {
      host_set(tensor, i, json_number_value(value));
    } else if (tensor->dtype.bits == 32) {
      *(int32_t *)host_element(tensor, i) = (int32_t)json_integer_value(value);
    } else {
      *(int64_t *)host_element(tensor, i) = json_integer_value(value);
    }
  }
}

static golden_case load_case(const json_t *described, const char *place) {
  lf_call *start = host_call(json_string_value(json_object_get(described, "target")));
  json_t *scalars = json_object_get(described, "scalars");
  json_t *inputs = json_object_get(described, "inputs");
  json_t *outputs = json_object_get(described, "outputs");
  const char *name;
  json_t *value;
  json_object_foreach(scalars, name, value) {
    host_set_int(start, name, json_integer_value(value));
  }
  json_object_foreach(inputs, name, value) {
    set_values(&add_operand(start, name, value)->tensor, value);
  }
  json_object_foreach(outputs, name, value) {
    host_operand *inout = host_find(start, name);
    (inout ? inout : add_operand(start, name, value))->written = true;
  }
  lf_call *end = host_contiguous_copy(start);
  json_object_foreach(outputs, name, value) { set_values(lf_tensor(end, name), value); }
  return (golden_case){place, start, end};
}

void golden_for_each(void (*check)(const golden_case *golden)) {
  static const char *const files[] = {"lfilter",   "overlap_add", "overlap_add_spaced",
                                      "batchnorm", "categorical", "logits_loss"};
  for (size_t f = 0; f < sizeof files / sizeof *files; f++) {
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/golden/%s.json", LF_SOURCE_DIR, files[f]);
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    if (!root) fail_msg("%s: %s", path, error.text);
    const json_t *cases = json_object_get(root, "cases");
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
      char place[64];
      snprintf(place, sizeof place, "%s.json:%zu", files[f], i + 2);
      const golden_case golden = load_case(json_array_get(cases, i), place);
      check(&golden);
      host_release(NULL);
    }
    json_decref(root);
  }
}
