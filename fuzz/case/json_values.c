#include "fuzz/case/json_values.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *integer_to_json(wide_int value) {
  const int64_t exact = INT64_C(1) << 53;
  if (value > exact || value < -exact) return json_string(integer_text(value).text);
  return json_integer((json_int_t)value);
}

static json_t *real_to_json(double value) {
  if (isfinite(value)) return json_real(value);
  return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

static json_t *bytes_to_json(const unsigned char *bytes, int64_t count) {
  TEXT_BUFFER(digits);
  for (int64_t i = 0; i < count; i++) text_add(&digits, "%02x", bytes[i]);
  return json_string(text_of(&digits));
}

json_t *element_to_json(dtype type, const void *values, int64_t index) {
  const int64_t item = DTYPES[type].bytes;
  if (dtype_is_opaque(type))
    return bytes_to_json((const unsigned char *)values + index * item, item);
  if (dtype_is_exact(type)) return integer_to_json(load_exact(type, values, index));
  if (DTYPES[type].parts == 1) return real_to_json(load_real(type, values, index));
  return json_pack("[oo]", real_to_json(load_real(type, values, 2 * index)),
                   real_to_json(load_real(type, values, 2 * index + 1)));
}

json_t *values_to_json(dtype type, const void *values, int64_t count) {
  json_t *list = json_array();
  for (int64_t i = 0; i < count; i++) json_array_append_new(list, element_to_json(type, values, i));
  return list;
}

const char *json_kind(const json_t *json) {
  switch (json_typeof(json)) {
  case JSON_OBJECT: return "an object";
  case JSON_ARRAY: return "a list";
  case JSON_STRING: return "a string";
  case JSON_INTEGER: return "an integer";
  case JSON_REAL: return "a real number";
  case JSON_NULL: return "null";
  default: return "a boolean";
  }
}

static bool wide_from_json(const json_t *json, bool is_unsigned, wide_int *value, error *err) {
  if (json_is_integer(json) || json_is_boolean(json)) {
    *value = json_is_true(json) ? 1 : json_integer_value(json);
    return true;
  }
  if (json_is_real(json)) {
    const double real = json_real_value(json);
    if (real != floor(real) || fabs(real) > 0x1p53)
      return FAIL(err, "expected an integer, not %g", real);
    *value = (int64_t)real;
    return true;
  }
  if (!json_is_string(json)) return FAIL(err, "expected an integer, not %s", json_kind(json));
  const char *text = json_string_value(json);
  char *end;
  errno = 0;
  *value = is_unsigned && !strchr(text, '-') ? (wide_int)strtoull(text, &end, 10)
                                             : strtoll(text, &end, 10);
  return (end > text && !*end && !errno) ||
         FAIL(err, "expected a 64-bit integer, not \"%.60s\"", text);
}

bool integer_from_json(const json_t *json, int64_t *value, error *err) {
  wide_int wide;
  if (!wide_from_json(json, false, &wide, err)) return false;
  *value = (int64_t)wide;
  return true;
}

static bool real_from_json(const json_t *json, dtype type, void *values, int64_t at, error *err) {
  double value = json_number_value(json);
  if (json_is_string(json)) {
    const char *text = json_string_value(json);
    char *end;
    value = strtod(text, &end);
    if (end == text || *end) return FAIL(err, "expected a number, not \"%.60s\"", text);
  } else if (!json_is_number(json)) {
    return FAIL(err, "expected a number, not %s", json_kind(json));
  }
  store_real(type, values, at, value);
  return isfinite(load_real(type, values, at)) || !isfinite(value) ||
         FAIL(err, "%g is too large for %s", value, DTYPES[type].name);
}

static bool bytes_from_json(const json_t *json, unsigned char *bytes, size_t count, error *err) {
  const char *text = json_string_value(json);
  if (!text || strlen(text) != 2 * count || strspn(text, "0123456789abcdefABCDEF") != 2 * count)
    return FAIL(err, "expected a string of %zu hexadecimal digits", 2 * count);
  for (size_t i = 0; i < count; i++, text += 2)
    bytes[i] = (unsigned char)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
  return true;
}

bool element_from_json(const json_t *json, dtype type, void *values, int64_t index, error *err) {
  const int64_t item = DTYPES[type].bytes;
  if (dtype_is_opaque(type))
    return bytes_from_json(json, (unsigned char *)values + index * item, (size_t)item, err);
  if (dtype_is_exact(type)) {
    wide_int value;
    if (!wide_from_json(json, DTYPES[type].kind == KIND_UNSIGNED, &value, err)) return false;
    if (value < DTYPES[type].min || value > DTYPES[type].max)
      return FAIL(err, "%s does not fit %s", integer_text(value).text, DTYPES[type].name);
    store_integer(type, values, index, value);
    return true;
  }
  if (DTYPES[type].parts == 1) return real_from_json(json, type, values, index, err);
  if (!json_is_array(json)) {
    store_real(type, values, 2 * index + 1, 0);
    return real_from_json(json, type, values, 2 * index, err);
  }
  if (json_array_size(json) != 2) return FAIL(err, "a complex number is [re, im]");
  return real_from_json(json_array_get(json, 0), type, values, 2 * index, err) &&
         real_from_json(json_array_get(json, 1), type, values, 2 * index + 1, err);
}
