/* Tensor values in JSON, without loss. */
#ifndef FUZZ_CASE_JSON_VALUES_H
#define FUZZ_CASE_JSON_VALUES_H

#include "oracle/tensor/dtype.h"
#include "support/json.h"

/* Integers past 2^53, NaN and infinities are strings, a complex element is [re, im], and an
 * opaque one is a string of hexadecimal digits. */
json_t *integer_to_json(wide_int value);
json_t *element_to_json(dtype type, const void *values, int64_t index);
json_t *values_to_json(dtype type, const void *values, int64_t count);

bool integer_from_json(const json_t *json, int64_t *value, error *err);
bool element_from_json(const json_t *json, dtype type, void *values, int64_t index, error *err);

/* "a string", "a list", and so on. */
const char *json_kind(const json_t *json);

#endif
