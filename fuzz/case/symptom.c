#include "fuzz/case/symptom.h"

const char *const SYMPTOM_NAMES[SYMPTOM_COUNT] = {
    "unknown", "harmless-read", "harmless-write", "wrong-results",
    "abort",   "crash",         "refusal",        "hang"};

symptom symptom_of(const outcome *failure) {
  switch (failure->verdict) {
  case VERDICT_HANG: return SYMPTOM_HANG;
  case VERDICT_REFUSED: return SYMPTOM_REFUSAL;
  case VERDICT_CRASH: return failure->aborted ? SYMPTOM_ABORT : SYMPTOM_CRASH;
  case VERDICT_WRONG_VALUE:
  case VERDICT_UNWRITTEN: return SYMPTOM_WRONG;
  default: break;
  }
  if (!is_failure(failure->verdict)) return SYMPTOM_UNKNOWN;
  if (failure->values == VALUES_WRONG) return SYMPTOM_WRONG;
  return failure->verdict == VERDICT_STRAY_READ ? SYMPTOM_READ : SYMPTOM_WRITE;
}

bool symptom_covers(symptom known, symptom seen) {
  if (known == SYMPTOM_UNKNOWN) return true;
  return known <= SYMPTOM_WRONG ? seen <= known : seen == known;
}
