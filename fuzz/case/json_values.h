/* Tensor values and text in JSON, without loss. */
#ifndef FUZZ_CASE_JSON_VALUES_H
#define FUZZ_CASE_JSON_VALUES_H

#include "oracle/model/dtype.h"
#include "oracle/model/error.h"

#include <jansson.h>

/* Integers past 2^53, NaN and infinities are strings, and a complex element is [re, im]. */
json_t *integer_to_json(int64_t value);
json_t *element_to_json(dtype type, const void *values, int64_t index);
json_t *values_to_json(dtype type, const void *values, int64_t count);

bool integer_from_json(const json_t *json, int64_t *value, error *err);
bool element_from_json(const json_t *json, dtype type, void *values, int64_t index, error *err);

/* A string from any bytes: those that are no UTF-8 become '?'. */
json_t *text_to_json(const char *text);

/* "a string", "a list", and so on. */
const char *json_kind(const json_t *json);

/* Laid out for people: an object that does not fit has a line for each key, and a list of numbers
 * is never split. Ends in a newline. The caller frees it. */
char *json_for_people(const json_t *json);

bool json_write_file(const char *name, const json_t *json, error *err);

#endif
