/* Counts and looks up things in a run's summary. */
#include "fuzz/report/report.h"

#include <limits.h>
#include <math.h>
#include <string.h>

json_int_t saturated_sum(json_int_t a, json_int_t b) {
  return a > LLONG_MAX - b ? LLONG_MAX : a + b;
}

const char *plural(json_int_t count) { return count == 1 ? "" : "s"; }

double percent(json_int_t part, json_int_t whole) {
  return floor(1000.0 * (double)part / (double)max64(whole, 1)) / 10;
}

verdict verdict_of(const json_t *failure) {
  return (verdict)max64(name_index(text_at(failure, "verdict"), VERDICT_NAMES, VERDICT_COUNT),
                        VERDICT_OK);
}

const json_t *target_of(const json_t *report, const json_t *found) {
  EACH_AT(entry, report, "targets") if (is_finding_of(found, entry)) return entry;
  return NULL;
}

bool is_finding_of(const json_t *found, const json_t *entry) {
  return strcmp(text_at(found, "target"), text_at(entry, "name")) == 0;
}

bool no_case_ran(const json_t *entry) {
  return integer_at(entry, "cases") <= integer_at(entry, "skipped");
}

json_int_t judged_cases(const json_t *entry) {
  const json_int_t left_out =
      saturated_sum(saturated_sum(integer_at(entry, "skipped"), integer_at(entry, "unstable")),
                    integer_at(entry, "empty"));
  return max64(integer_at(entry, "cases") - left_out, 0);
}

phrase unjudged_text(const json_t *entry) {
  phrase out;
  PRINT_TO(out.text, "%lld skipped, %lld unstable", integer_at(entry, "skipped"),
           integer_at(entry, "unstable"));
  if (integer_at(entry, "empty")) APPEND(out.text, ", %lld empty", integer_at(entry, "empty"));
  return out;
}

bool new_before_known(const json_t *a, const json_t *b) {
  return !flag_at(a, "known") && flag_at(b, "known");
}

json_int_t count_findings(const json_t *report, const char *target_name, bool known) {
  json_int_t count = 0;
  EACH_AT(found, report, "findings") {
    count += flag_at(found, "known") == known &&
             (!target_name || strcmp(text_at(found, "target"), target_name) == 0);
  }
  return count;
}

json_int_t count_cases(const json_t *report) {
  json_int_t count = 0;
  EACH_AT(entry, report, "targets") count = saturated_sum(count, integer_at(entry, "cases"));
  return count;
}

json_int_t count_idle_targets(const json_t *report) {
  json_int_t count = 0;
  EACH_AT(entry, report, "targets") count += no_case_ran(entry);
  return count;
}

json_int_t count_warned_targets(const json_t *report) {
  json_int_t count = 0;
  EACH_AT(entry, report, "targets") count += length_at(entry, "warnings") > 0;
  return count;
}

json_int_t count_failed_operators(const json_t *report) {
  return (json_int_t)json_object_size(json_object_get(json_object_get(report, "sweep"), "failed"));
}

const char *part_word(const json_t *report) {
  return json_object_get(report, "harvest") ? "function" : "operator";
}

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
