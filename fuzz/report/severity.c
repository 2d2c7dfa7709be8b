#include "fuzz/report/severity.h"

#include "fuzz/report/report.h"

#include <string.h>

enum {
  EVERYDAY_TRAITS = TRAIT_PERMUTED | TRAIT_GAPPED | TRAIT_OFFSET | TRAIT_UNIT | TRAIT_BROADCAST |
                    TRAIT_REVERSED | TRAIT_EMPTY
};

static bool is_everyday(const char *trait) {
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (strcmp(trait, TRAIT_NAMES[bit]) == 0) return EVERYDAY_TRAITS >> bit & 1;
  return false;
}

static severity own_severity(const json_t *json) {
  bool everyday = true;
  const json_t *trait;
  size_t i;
  json_array_foreach(json_object_get(json, "traits"), i, trait) {
    everyday &= is_everyday(json_string_value(trait));
  }
  if (verdict_named(text_at(json, "verdict")) == VERDICT_REFUSED)
    return everyday ? SEVERITY_MEDIUM : SEVERITY_LOW;
  return everyday ? SEVERITY_HIGH : SEVERITY_MEDIUM;
}

severity severity_of(const json_t *json) {
  severity highest = own_severity(json);
  const json_t *one;
  size_t i;
  json_array_foreach(json_object_get(json, "witnesses"), i, one) {
    const bool is_described =
        *text_at(one, "verdict") && json_is_array(json_object_get(one, "traits"));
    if (is_described && own_severity(one) > highest) highest = own_severity(one);
  }
  return highest;
}

void note_severity(json_t *json) {
  static const char *const names[] = {"low", "medium", "high"};
  json_object_set_new(json, "severity", json_string(names[severity_of(json)]));
}

void rank_findings(json_t *run) {
  json_t *list = new_then_known(json_object_get(run, "findings")), *ranked = json_array(), *json;
  size_t i;
  json_array_foreach(list, i, json) note_severity(json);
  for (int level = SEVERITY_HIGH; level >= SEVERITY_LOW; level--)
    json_array_foreach(list, i, json) {
      if ((int)severity_of(json) == level) json_array_append(ranked, json);
    }
  json_object_set_new(run, "findings", ranked);
  json_decref(list);
}
