#include "support/text.h"

#include "support/error.h"
#include "support/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *text_add_list(text_buffer *buffer, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  const size_t added = (size_t)max64(vsnprintf(NULL, 0, format, again), 0);
  va_end(again);
  if (buffer->length + added >= buffer->room) {
    buffer->room = 2 * (buffer->length + added + 1);
    buffer->chars = must(realloc(buffer->chars, buffer->room));
  }
  vsnprintf(buffer->chars + buffer->length, added + 1, format, args);
  buffer->length += added;
  return buffer->chars;
}

const char *text_add(text_buffer *buffer, const char *format, ...) {
  va_list args;
  va_start(args, format);
  text_add_list(buffer, format, args);
  va_end(args);
  return buffer->chars;
}

char *text_take(text_buffer *buffer) {
  char *chars = buffer->chars ? buffer->chars : must(strdup(""));
  *buffer = (text_buffer){0};
  return chars;
}

void text_free(text_buffer *buffer) {
  free(buffer->chars);
  *buffer = (text_buffer){0};
}

void list_add(string_list *list, const char *text) {
  list->items = must(realloc(list->items, (size_t)(list->count + 2) * sizeof(char *)));
  list->items[list->count++] = must(strdup(text));
  list->items[list->count] = NULL;
}

void list_addf(string_list *list, const char *format, ...) {
  TEXT_BUFFER(item);
  va_list args;
  va_start(args, format);
  list_add(list, text_add_list(&item, format, args));
  va_end(args);
}

void list_extend(string_list *list, const string_list *more) {
  for (int i = 0; i < more->count; i++) list_add(list, more->items[i]);
}

void list_split(string_list *list, const char *text, const char *separators) {
  for (size_t length; *(text += strspn(text, separators)); text += length) {
    length = strcspn(text, separators);
    list_addf(list, "%.*s", (int)length, text);
  }
}

void list_free(string_list *list) {
  for (int i = 0; i < list->count; i++) free(list->items[i]);
  free(list->items);
  *list = (string_list){0};
}

void text_append(char *buffer, size_t size, const char *format, ...) {
  const size_t used = strlen(buffer);
  va_list args;
  va_start(args, format);
  vsnprintf(buffer + used, size - used, format, args);
  va_end(args);
}

bool text_ends_with(const char *text, const char *suffix) {
  const size_t length = strlen(text), tail = strlen(suffix);
  return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

phrase tuple_text(const int64_t *numbers, int count, int64_t unit) {
  phrase out = {"("};
  for (int i = 0; i < count; i++) APPEND(out.text, "%s%" PRId64, i ? ", " : "", numbers[i] / unit);
  APPEND(out.text, ")");
  return out;
}

/* Levenshtein's distance, blind to case, over the first 63 characters. */
static size_t edit_distance(const char *a, const char *b) {
  enum { LONGEST = 63 };
  int64_t row[LONGEST + 1] = {0};
  const size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
  for (size_t j = 0; j <= b_length; j++) row[j] = (int64_t)j;
  for (size_t i = 0; i < a_length; i++) {
    int64_t diagonal = row[0]++;
    for (size_t j = 0; j < b_length; j++) {
      const bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
      const int64_t above = row[j + 1];
      row[j + 1] = min64(diagonal + differ, min64(row[j], above) + 1);
      diagonal = above;
    }
  }
  return (size_t)row[b_length];
}

void hint_consider(name_hint *hint, const char *valid) {
  const size_t distance = edit_distance(hint->typed, valid);
  if (!hint->nearest.text[0] || distance < hint->distance) {
    hint->distance = distance;
    PRINT_TO(hint->nearest.text, "%s", valid);
  }
  if (text_ends_with(hint->all.text, "...")) return;
  const bool fits = strlen(hint->all.text) + strlen(valid) < 200;
  APPEND(hint->all.text, "%s%s", hint->all.text[0] ? ", " : "", fits ? valid : "...");
}

phrase hint_text(const name_hint *hint) {
  phrase out;
  const size_t length = strlen(hint->typed + strspn(hint->typed, "-"));
  if (!hint->nearest.text[0])
    PRINT_TO(out.text, "there are none");
  else if (2 * hint->distance <= length && hint->distance <= 3)
    PRINT_TO(out.text, "did you mean '%s'?", hint->nearest.text);
  else
    PRINT_TO(out.text, "choose from: %s", hint->all.text);
  return out;
}
