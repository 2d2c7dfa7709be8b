/* Text that grows, short phrases, lists of strings, and hints for mistyped names. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* For text of any length. Start it as {0}, or declare it with TEXT_BUFFER. */
typedef struct {
  char *chars; /* NULL until something is added */
  size_t length, room;
} text_buffer;

/* Declares an empty buffer that is freed when it goes out of scope. */
#define TEXT_BUFFER(name) __attribute__((cleanup(text_free))) text_buffer name = {0}

/* Each adds to the end, and returns the whole text. */
const char *text_add(text_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *text_add_list(text_buffer *buffer, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

/* As text_add(), with `separator` first unless the buffer is empty. */
#define text_join(buffer, separator, ...)                                                          \
  (text_add(buffer, "%s", (buffer)->length ? (separator) : ""), text_add(buffer, __VA_ARGS__))

static inline const char *text_of(const text_buffer *buffer) {
  return buffer->chars ? buffer->chars : "";
}

/* Empties the buffer and returns its text, for the caller to free. */
char *text_take(text_buffer *buffer);
void text_free(text_buffer *buffer);

/* For text whose length has a small bound, such as a shape or an index. It needs no allocation, so
 * the code that runs for each case can use it. What does not fit is cut. */
typedef struct {
  char text[256];
} phrase;

void text_append(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)
#define PRINT_TO(array, ...) ((array)[0] = '\0', APPEND(array, __VA_ARGS__))

bool text_ends_with(const char *text, const char *suffix);

/* "(2, 3)", each number divided by `unit`. */
phrase tuple_text(const int64_t *numbers, int count, int64_t unit);

typedef struct {
  char **items;
  int count;
} string_list; /* items[count] is NULL once anything is added */

/* The type of a list that is freed when it goes out of scope. */
#define AUTO_LIST __attribute__((cleanup(list_free))) string_list

void list_add(string_list *list, const char *text);
void list_addf(string_list *list, const char *format, ...) __attribute__((format(printf, 2, 3)));
void list_extend(string_list *list, const string_list *more);

/* Adds each piece of the text that lies between separators and is not empty. */
void list_split(string_list *list, const char *text, const char *separators);

void list_free(string_list *list);

/* Collects the valid names for a mistyped one. Start it as {.typed = name}. */
typedef struct {
  const char *typed;
  phrase nearest, all;
  size_t distance;
} name_hint;

void hint_consider(name_hint *hint, const char *valid);

/* "did you mean 'x'?" if a valid name is close, else the list of them. */
phrase hint_text(const name_hint *hint);

#endif
