/* Looks a name up in a table of names. */
#ifndef FUZZ_CASE_NAMES_H
#define FUZZ_CASE_NAMES_H

#include "oracle/signature/signature.h"

#include <string.h>

/* Its place in the table, or NONE. */
static inline int name_index(const char *name, const char *const *names, int count) {
  for (int i = 0; i < count; i++)
    if (strcmp(name, names[i]) == 0) return i;
  return NONE;
}

/* What to tell a user who typed a name that is not there; see hint_text(). */
static inline phrase hint_among(const char *typed, const char *const *names, int count) {
  name_hint hint = {.typed = typed};
  for (int i = 0; i < count; i++) hint_consider(&hint, names[i]);
  return hint_text(&hint);
}

#endif
