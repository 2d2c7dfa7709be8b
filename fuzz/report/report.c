#include "fuzz/report/report.h"

#include "fuzz/report/shards.h"
#include "fuzz/report/warnings.h"

#include <limits.h>
#include <string.h>

json_int_t saturated_sum(json_int_t a, json_int_t b) {
  return a > LLONG_MAX - b ? LLONG_MAX : a + b;
}

verdict verdict_named(const char *name) {
  for (verdict v = VERDICT_OK; v < VERDICT_COUNT; v++)
    if (strcmp(name, VERDICT_NAMES[v]) == 0) return v;
  return VERDICT_OK;
}

const char *failure_meaning(verdict v) {
  switch (v) {
  case VERDICT_WRONG_VALUE: return "A result differs from the oracle's by more than rounding";
  case VERDICT_UNWRITTEN: return "An output element was never written";
  case VERDICT_REFUSED: return "The kernel refused a case that its signature allows";
  case VERDICT_INPUT_MODIFIED: return "A read-only operand was changed";
  case VERDICT_CRASH: return "The kernel crashed, exited or tripped a sanitizer";
  case VERDICT_STRAY_READ: return "Memory outside a tensor's elements was read";
  case VERDICT_STRAY_WRITE: return "Memory outside a tensor's elements was written";
  case VERDICT_HANG: return "The kernel did not return in time";
  default: return "";
  }
}

int survey_severity(const char *cell) {
  static const char *const mildest_first[] = {"ok", "refused*", "wrong*", "refused", "wrong"};
  for (int i = 0; i < COUNT_OF(mildest_first); i++)
    if (strcmp(cell, mildest_first[i]) == 0) return i;
  return NONE;
}

const json_t *target_named(const json_t *report, const char *name) {
  const json_t *entry;
  size_t i;
  json_array_foreach(json_object_get(report, "targets"), i, entry) {
    if (strcmp(text_at(entry, "name"), name) == 0) return entry;
  }
  return NULL;
}

bool is_finding_of(const json_t *json, const json_t *entry) {
  return strcmp(text_at(json, "target"), text_at(entry, "name")) == 0;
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

json_t *target_remarks(const json_t *entry) {
  json_t *remarks = json_array();
  json_array_extend(remarks, json_object_get(entry, "warnings"));
  const json_t *limits = json_object_get(entry, "exhaustive");
  if (integer_at(entry, "fixed"))
    json_array_append_new(remarks,
                          json_sprintf("Expected failures in the corpus that now pass: %lld.",
                                       integer_at(entry, "fixed")));
  if (integer_at(entry, "missing_shards"))
    json_array_append_new(remarks, json_sprintf("Shards whose results are missing: %lld.",
                                                integer_at(entry, "missing_shards")));
  if (json_is_object(limits) && !flag_at(limits, "complete"))
    json_array_append_new(remarks, json_string("The exhaustive search is incomplete."));
  return remarks;
}

json_t *new_then_known(const json_t *list) {
  json_t *ordered = json_array(), *item;
  size_t i;
  for (int known = 0; known < 2; known++) json_array_foreach(list, i, item) {
      if (flag_at(item, "known") == known) json_array_append(ordered, item);
    }
  return ordered;
}

json_int_t count_findings(const json_t *report, const char *target_name, bool known) {
  json_int_t count = 0;
  const json_t *json;
  size_t i;
  json_array_foreach(json_object_get(report, "findings"), i, json) {
    count += flag_at(json, "known") == known &&
             (!target_name || strcmp(text_at(json, "target"), target_name) == 0);
  }
  return count;
}

json_int_t count_idle_targets(const json_t *report) {
  json_int_t count = 0;
  const json_t *entry;
  size_t i;
  json_array_foreach(json_object_get(report, "targets"), i, entry) count += no_case_ran(entry);
  return count;
}

json_int_t count_failed_operators(const json_t *run) {
  return (json_int_t)json_object_size(json_object_get(json_object_get(run, "sweep"), "failed"));
}

const char *plural(json_int_t count) { return count == 1 ? "" : "s"; }

phrase report_headline(const json_t *report) {
  const json_int_t fresh = count_findings(report, NULL, false), idle = count_idle_targets(report);
  const json_int_t known = count_findings(report, NULL, true);
  phrase out = {"No new findings"};
  if (fresh) PRINT_TO(out.text, "%lld new finding%s", fresh, plural(fresh));
  if (known) APPEND(out.text, ", %lld known", known);
  if (idle) APPEND(out.text, "; no case ran for %lld target%s", idle, plural(idle));
  const json_int_t warned = count_warned_targets(report) - idle;
  if (warned)
    APPEND(out.text, "; warnings for %lld %starget%s", warned, idle ? "other " : "",
           plural(warned));
  const json_int_t missing = count_missing_shards(report);
  if (missing) APPEND(out.text, "; %lld shard%s missing", missing, plural(missing));
  if (flag_at(report, "interrupted")) APPEND(out.text, "; interrupted");
  return out;
}

phrase report_extent(const json_t *report) {
  const json_t *entries = json_object_get(report, "targets"), *entry;
  const json_int_t count = (json_int_t)json_array_size(entries);
  const json_int_t runs = (json_int_t)json_array_size(json_object_get(report, "runs"));
  json_int_t cases = 0;
  size_t i;
  json_array_foreach(entries, i, entry) cases = saturated_sum(cases, integer_at(entry, "cases"));
  phrase out;
  PRINT_TO(out.text, "%lld target%s, %lld case%s", count, plural(count), cases, plural(cases));
  if (runs > 1) APPEND(out.text, ", %lld runs", runs);
  return out;
}

const char *finding_detail(const json_t *json) {
  const char *detail = text_at(json, "detail");
  return *detail ? detail : failure_meaning(verdict_named(text_at(json, "verdict")));
}

bool is_other_witness(const json_t *json, const json_t *one) {
  return *text_at(one, "cause") && strcmp(text_at(one, "cause"), text_at(json, "cause")) != 0;
}

/* A copy of the explanation with the finding's own heading, as the former may be absent. */
static json_t *headed_explanation(const json_t *json) {
  static const char *const keys[] = {"target", "variant", "verdict", "operands", "traits", "cause"};
  json_t *explanation = json_object();
  json_object_update(explanation, json_object_get(json, "explanation"));
  for (int i = 0; i < COUNT_OF(keys); i++)
    json_object_set(explanation, keys[i], json_object_get(json, keys[i]));
  json_object_set_new(explanation, "detail", json_string(finding_detail(json)));
  return explanation;
}

char *finding_text(const json_t *json, text_length length) {
  char *text = NULL;
  size_t size, i;
  FILE *to = must(open_memstream(&text, &size));
  json_t *explanation = headed_explanation(json);
  const char *fix = text_at(explanation, "fix");
  if (length == IN_FULL && *fix) {
    print_explanation(to, explanation);
  } else {
    print_explanation_briefly(to, explanation);
    if (*fix) print_field(to, "usual fix", "%s", fix);
  }
  json_decref(explanation);
  print_field(to, "severity", "%s", text_at(json, "severity"));
  path others = {""};
  const json_t *one;
  json_array_foreach(json_object_get(json, "witnesses"), i, one) {
    if (is_other_witness(json, one))
      APPEND(others.text, "%s%s%s", others.text[0] ? " | " : "", text_at(one, "cause"),
             flag_at(one, "known") && !flag_at(json, "known") ? " (known)" : "");
  }
  if (others.text[0]) print_field(to, "also with", "%s", others.text);
  print_command(to, "next", "%s", text_at(json, "next"));
  fclose(to);
  return must(text);
}
