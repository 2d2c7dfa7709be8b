/* Rates findings, and sorts them by that. */
#include "fuzz/report/severity.h"

#include "fuzz/report/report.h"

static const char *const NAMES[] = {"low", "medium", "high"};

enum {
  EVERYDAY_TRAITS = TRAIT_PERMUTED | TRAIT_GAPPED | TRAIT_OFFSET | TRAIT_UNIT | TRAIT_BROADCAST |
                    TRAIT_REVERSED | TRAIT_EMPTY
};

static severity own_severity(const json_t *failure) {
  bool everyday = true;
  EACH_AT(trait, failure, "traits") {
    const int bit = name_index(json_string_value(trait), TRAIT_NAMES, TRAIT_COUNT);
    everyday &= bit != NONE && EVERYDAY_TRAITS >> bit & 1;
  }
  if (verdict_of(failure) == VERDICT_REFUSED) return everyday ? SEVERITY_MEDIUM : SEVERITY_LOW;
  return everyday ? SEVERITY_HIGH : SEVERITY_MEDIUM;
}

void note_severity(json_t *found) {
  severity highest = own_severity(found);
  EACH_AT(other, found, "witnesses") {
    const bool is_described =
        *text_at(other, "verdict") && json_is_array(json_object_get(other, "traits"));
    if (is_described && own_severity(other) > highest) highest = own_severity(other);
  }
  json_object_set_new(found, "severity", json_string(NAMES[highest]));
}

severity severity_of(const json_t *found) {
  return (severity)max64(name_index(text_at(found, "severity"), NAMES, COUNT_OF(NAMES)),
                         SEVERITY_LOW);
}

static bool matters_more(const json_t *a, const json_t *b) {
  return severity_of(a) == severity_of(b) ? new_before_known(a, b)
                                          : severity_of(a) > severity_of(b);
}

void rank_findings(json_t *run) {
  EACH_AT(found, run, "findings") note_severity(found);
  json_object_set_new(run, "findings", sorted(json_object_get(run, "findings"), matters_more));
}
