/* Joins, sorts and groups the items of JSON lists. */
#include "fuzz/explain/json_lists.h"

#include <string.h>

size_t length_at(const json_t *object, const char *key) {
  return json_array_size(json_object_get(object, key));
}

bool has_item(const json_t *object, const char *list, const char *key, const char *text) {
  EACH_AT(item, object, list) if (strcmp(text_at(item, key), text) == 0) return true;
  return false;
}

const char *add_joined(text_buffer *text, const json_t *list, const char *separator) {
  EACH_ITEM(item, list) {
    text_add(text, "%s%s", item_index ? separator : "", json_string_value(item));
  }
  return text_of(text);
}

json_t *sorted(const json_t *list, bool (*precedes)(const json_t *, const json_t *)) {
  json_t *result = json_array();
  EACH_ITEM(item, list) {
    size_t low = 0;
    for (size_t high = item_index; low < high;) {
      const size_t middle = (low + high) / 2;
      if (precedes(item, json_array_get(result, middle)))
        high = middle;
      else
        low = middle + 1;
    }
    json_array_insert(result, low, item);
  }
  return result;
}

json_t *values_of(const json_t *object) {
  json_t *list = json_array();
  EACH_MEMBER(key, value, object) json_array_append(list, value);
  return list;
}

void add_to_group(json_t *groups, const char *key, const char *name) {
  if (!json_object_get(groups, key)) json_object_set_new(groups, key, json_array());
  json_array_append_new(json_object_get(groups, key), json_string(name));
}
