#include "support/json.h"

#include "support/files.h"

#include <string.h>

const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

json_int_t integer_at(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

bool flag_at(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

bool lists(const json_t *names, const char *name) {
  for (size_t i = 0; i < json_array_size(names); i++)
    if (strcmp(json_string_value(json_array_get(names, i)), name) == 0) return true;
  return false;
}

json_t *text_to_json(const char *text) {
  json_t *json = json_string(text);
  if (json) return json;
  AUTO_FREE char *clean = must(strdup(text));
  for (char *c = clean; *c;) {
    /* Jansson knows what is valid, so ask it about each character. */
    size_t length = 1;
    while ((c[length] & 0xc0) == 0x80 && *c & 0x80) length++;
    json_auto_t *character = json_stringn(c, length);
    if (!character) memset(c, '?', length);
    c += length;
  }
  return json_string(clean);
}

static void write_for_people(FILE *to, const json_t *json, int indent) {
  const bool is_object = json_is_object(json);
  const bool splittable = is_object || json_is_object(json_array_get(json, 0));
  if (!splittable || json_dumpb(json, NULL, 0, 0) + (size_t)indent <= 88) {
    json_dumpf(json, to, JSON_ENCODE_ANY);
    return;
  }
  fputc(is_object ? '{' : '[', to);
  void *member = is_object ? json_object_iter((json_t *)json) : NULL;
  for (size_t i = 0; is_object ? member != NULL : i < json_array_size(json); i++) {
    fprintf(to, "%s\n%*s", i ? "," : "", indent + 2, "");
    if (is_object) {
      json_auto_t *key = json_string(json_object_iter_key(member));
      json_dumpf(key, to, JSON_ENCODE_ANY);
      fputs(": ", to);
    }
    write_for_people(to, is_object ? json_object_iter_value(member) : json_array_get(json, i),
                     indent + 2);
    if (is_object) member = json_object_iter_next((json_t *)json, member);
  }
  fprintf(to, "\n%*s%c", indent, "", is_object ? '}' : ']');
}

char *json_for_people(const json_t *json) {
  char *text = NULL;
  size_t size;
  FILE *to = must(open_memstream(&text, &size));
  write_for_people(to, json, 0);
  fputc('\n', to);
  fclose(to);
  return must(text);
}

bool json_write_file(const char *name, const json_t *json, error *err) {
  AUTO_FREE char *text = json_for_people(json);
  return write_file(name, text, strlen(text), err);
}

void print_json(json_t *json) {
  AUTO_FREE char *text = json_for_people(json);
  fputs(text, stdout);
  json_decref(json);
}

json_t *list_to_json(const string_list *texts) {
  json_t *array = json_array();
  for (int i = 0; i < texts->count; i++)
    json_array_append_new(array, text_to_json(texts->items[i]));
  return array;
}
