#include "fuzz/report/reasons.h"

#include "fuzz/report/report.h"

#include <string.h>

static void add_reasons(json_t *by_wording, const char *kind, const json_t *counts) {
  EACH_MEMBER(text, count, counts) {
    TEXT_BUFFER(wording);
    const json_t *earlier = json_object_get(by_wording, text_add(&wording, "%s %s", kind, text));
    const json_int_t cases = saturated_sum(integer_at(earlier, "cases"), json_integer_value(count));
    if (cases)
      json_object_set_new(by_wording, wording.chars,
                          json_pack("{sssssI}", "kind", kind, "text", text, "cases", cases));
  }
}

static bool is_commoner(const json_t *a, const json_t *b) {
  const json_int_t more = integer_at(a, "cases") - integer_at(b, "cases");
  if (more) return more > 0;
  const int order = strcmp(text_at(a, "kind"), text_at(b, "kind"));
  return (order ? order : strcmp(text_at(a, "text"), text_at(b, "text"))) < 0;
}

json_t *summed_reasons(const json_t *entries) {
  json_auto_t *by_wording = json_object();
  EACH_ITEM(entry, entries) {
    add_reasons(by_wording, "skipped", json_object_get(entry, "skipped_because"));
    add_reasons(by_wording, "unstable", json_object_get(entry, "unstable_because"));
  }
  json_auto_t *reasons = values_of(by_wording);
  return sorted(reasons, is_commoner);
}

json_t *target_reasons(const json_t *entry) {
  json_auto_t *entries = json_pack("[O]", entry);
  return summed_reasons(entries);
}
