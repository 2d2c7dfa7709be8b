/* Small string helpers. All of them truncate instead of overflowing. */
#ifndef ORACLE_MODEL_TEXT_H
#define ORACLE_MODEL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* A string that a function can return by value, for use within one expression. */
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
