/* Loops over JSON lists and objects, and joins, sorts and groups their items. Each takes an absent
 * list or object for an empty one. */
#ifndef FUZZ_EXPLAIN_JSON_LISTS_H
#define FUZZ_EXPLAIN_JSON_LISTS_H

#include "support/json.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declared, not evaluated */

/* Declares `item`, and its position as `item_index`. The outer loop only holds declarations and
 * runs once, so `break` and `continue` work as usual. */
#define EACH_ITEM(item, list)                                                                      \
  for (json_t * item, *item##_list = (json_t *)(list); item##_list; item##_list = NULL)            \
    for (size_t item##_index = 0; (item = json_array_get(item##_list, item##_index));              \
         item##_index++)

/* The same for the list at a key. */
#define EACH_AT(item, object, key) EACH_ITEM(item, json_object_get(object, key))

/* Declares `key` and `value`. */
#define EACH_MEMBER(key, value, object)                                                            \
  for (json_t * value, *key##_object = (json_t *)(object); key##_object; key##_object = NULL)      \
    for (const char *key = ""; key; key = NULL) json_object_foreach(key##_object, key, value)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Sets a key to a formatted string, or appends one to a list. */
#define SET_TEXT(object, key, ...) json_object_set_new(object, key, json_sprintf(__VA_ARGS__))
#define APPEND_TEXT(list, ...) json_array_append_new(list, json_sprintf(__VA_ARGS__))

/* The length of the list at a key. */
size_t length_at(const json_t *object, const char *key);

/* Whether the list at `list` has an item with this text at `key`. */
bool has_item(const json_t *object, const char *list, const char *key, const char *text);

/* Adds a list of strings to the text, and returns the whole text. */
const char *add_joined(text_buffer *text, const json_t *list, const char *separator);

/* A new list, in which items keep their order unless one precedes the other. */
json_t *sorted(const json_t *list, bool (*precedes)(const json_t *, const json_t *));

/* A new list. */
json_t *values_of(const json_t *object);

/* Appends a name to the list at a key, which is made if need be. */
void add_to_group(json_t *groups, const char *key, const char *name);

#endif
