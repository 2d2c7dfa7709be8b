#include "fuzz/report/severity.h"

#include "fuzz/report/report.h"

#include <string.h>

static const char *const NAMES[] = {"low", "medium", "high"};

enum {
  EVERYDAY_TRAITS = TRAIT_PERMUTED | TRAIT_GAPPED | TRAIT_OFFSET | TRAIT_UNIT | TRAIT_BROADCAST |
                    TRAIT_REVERSED | TRAIT_EMPTY
};

static bool is_everyday(const char *trait) {
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (strcmp(trait, TRAIT_NAMES[bit]) == 0) return EVERYDAY_TRAITS >> bit & 1;
  return false;
}

static severity own_severity(const json_t *failure) {
  bool everyday = true;
  EACH_AT(trait, failure, "traits") everyday &= is_everyday(json_string_value(trait));
  if (verdict_named(text_at(failure, "verdict")) == VERDICT_REFUSED)
    return everyday ? SEVERITY_MEDIUM : SEVERITY_LOW;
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

severity severity_named(const char *name) {
  severity level = SEVERITY_HIGH;
  while (level > SEVERITY_LOW && strcmp(name, NAMES[level]) != 0) level--;
  return level;
}

static bool matters_more(const json_t *a, const json_t *b) {
  const severity of_a = severity_named(text_at(a, "severity"));
  const severity of_b = severity_named(text_at(b, "severity"));
  return of_a == of_b ? new_before_known(a, b) : of_a > of_b;
}

void rank_findings(json_t *run) {
  EACH_AT(found, run, "findings") note_severity(found);
  json_object_set_new(run, "findings", sorted(json_object_get(run, "findings"), matters_more));
}
