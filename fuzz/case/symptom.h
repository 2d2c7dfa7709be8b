/* How a failure shows. One finding may show in several ways, but a known failure must not hide a
 * later one that is worse or of another sort. */
#ifndef FUZZ_CASE_SYMPTOM_H
#define FUZZ_CASE_SYMPTOM_H

#include "oracle/model/verdict.h"

typedef enum {
  SYMPTOM_UNKNOWN, /* of a case file that names none */
  SYMPTOM_READ,    /* a stray read, and no wrong result seen */
  SYMPTOM_WRITE,   /* a stray write or a changed input, likewise */
  SYMPTOM_WRONG,   /* wrong or unwritten results, with or without those */
  SYMPTOM_ABORT,
  SYMPTOM_CRASH, /* any other */
  SYMPTOM_REFUSAL,
  SYMPTOM_HANG,
  SYMPTOM_COUNT
} symptom;

extern const char *const SYMPTOM_NAMES[SYMPTOM_COUNT];

symptom symptom_of(const outcome *failure);

/* Whether a failure that shows as `seen` may be the one that is known. A misread that spoils the
 * results also strays harmlessly on some shapes, so the worse covers the milder. */
bool symptom_covers(symptom known, symptom seen);

#endif
