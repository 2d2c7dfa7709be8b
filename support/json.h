/* Reads and writes JSON through Jansson. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include "support/error.h"
#include "support/text.h"

#include <jansson.h>

/* The value at a key, or "", 0 or false if there is none. */
const char *text_at(const json_t *object, const char *key);
json_int_t integer_at(const json_t *object, const char *key);
bool flag_at(const json_t *object, const char *key);

/* Whether an array of strings has this one. */
bool lists(const json_t *names, const char *name);

/* A string from any bytes: those that are no UTF-8 become '?'. */
json_t *text_to_json(const char *text);

json_t *list_to_json(const string_list *texts);

/* Laid out for people: an object that does not fit has a line for each key, and a list of numbers
 * is never split. Ends in a newline. The caller frees it. */
char *json_for_people(const json_t *json);
bool json_write_file(const char *name, const json_t *json, error *err);

/* Prints the JSON to standard output, and frees it. */
void print_json(json_t *json);

#endif
