/* What the screen and the four file formats say alike. */
#include "fuzz/report/formats.h"
#include "fuzz/report/groups.h"
#include "fuzz/report/reach.h"
#include "fuzz/report/shards.h"

#include <string.h>

const char *const FAILURE_MEANINGS[VERDICT_COUNT] = {
    [VERDICT_WRONG_VALUE] = "A result differs from the oracle's by more than rounding",
    [VERDICT_UNWRITTEN] = "An output element was never written",
    [VERDICT_REFUSED] = "The kernel refused a case that its signature allows",
    [VERDICT_INPUT_MODIFIED] = "A read-only operand was changed",
    [VERDICT_CRASH] = "The kernel crashed, exited or tripped a sanitizer",
    [VERDICT_STRAY_READ] = "Memory outside a tensor's elements was read",
    [VERDICT_STRAY_WRITE] = "Memory outside a tensor's elements was written",
    [VERDICT_HANG] = "The kernel did not return in time",
};

const char *plain_word(const json_t *entry) {
  return flag_at(entry, "restricts_strides") ? "the plainest" : "contiguous";
}

static void word_target(json_t *entry) {
  json_t *warnings = json_object_get(entry, "warnings");
  const json_t *bounds = json_object_get(entry, "exhaustive");
  const json_int_t fixed = integer_at(entry, "fixed"),
                   missing = integer_at(entry, "missing_shards");
  if (fixed) APPEND_TEXT(warnings, "Expected failures in the corpus that now pass: %lld.", fixed);
  if (missing) APPEND_TEXT(warnings, "Shards whose results are missing: %lld.", missing);
  if (json_is_object(bounds) && !flag_at(bounds, "complete"))
    APPEND_TEXT(warnings, "The exhaustive search is incomplete.");
  json_object_set_new(entry, "reasons", target_reasons(entry));
  EACH_AT(reason, entry, "reasons") {
    SET_TEXT(reason, "line", "%lld %s: %s", integer_at(reason, "cases"), text_at(reason, "kind"),
             text_at(reason, "text"));
  }
}

static void word_finding(json_t *found) {
  if (!*text_at(found, "detail"))
    SET_TEXT(found, "detail", "%s", FAILURE_MEANINGS[verdict_of(found)]);
  json_t *others = json_array();
  EACH_AT(other, found, "witnesses") {
    if (*text_at(other, "cause") && strcmp(text_at(other, "cause"), text_at(found, "cause")) != 0)
      json_array_append(others, other);
  }
  json_object_set_new(found, "witnesses", others);
}

json_t *worded_report(const json_t *merged) {
  json_t *report = must(json_deep_copy(merged));
  json_object_set_new(report, "warned", json_integer(count_warned_targets(merged)));
  json_object_set_new(report, "findings",
                      sorted(json_object_get(report, "findings"), new_before_known));
  EACH_AT(entry, report, "targets") word_target(entry);
  EACH_AT(found, report, "findings") word_finding(found);
  json_object_set_new(report, "groups", one_for_each_group(json_object_get(report, "findings")));
  return report;
}

const char *variations_remark(const json_t *run) {
  return flag_at(run, "no_variations") ? ", no variations" : "";
}

const char *put_group_count(text_buffer *to, const json_t *report) {
  const json_int_t groups = count_new_groups(report);
  if (groups == count_findings(report, NULL, false)) return text_of(to);
  return text_add(to, " in %lld group%s", groups, plural(groups));
}

const char *put_names(text_buffer *to, const json_t *names, size_t most) {
  EACH_ITEM(name, names) {
    if (name_index < most) text_join(to, ", ", "%s", json_string_value(name));
  }
  if (json_array_size(names) > most) text_add(to, " and %zu more", json_array_size(names) - most);
  return text_of(to);
}

void put_headline(text_buffer *to, const json_t *report) {
  const json_int_t fresh = count_findings(report, NULL, false), idle = count_idle_targets(report);
  const json_int_t known = count_findings(report, NULL, true);
  const json_int_t warned = integer_at(report, "warned") - idle;
  const json_int_t missing = count_missing_shards(report);
  if (fresh) text_add(to, "%lld new finding%s", fresh, plural(fresh));
  put_group_count(to, report);
  if (!fresh) text_add(to, "No new findings");
  if (known) text_add(to, ", %lld known", known);
  if (idle) text_add(to, "; no case ran for %lld target%s", idle, plural(idle));
  if (warned)
    text_add(to, "; warnings for %lld %starget%s", warned, idle ? "other " : "", plural(warned));
  if (missing) text_add(to, "; %lld shard%s missing", missing, plural(missing));
  if (flag_at(report, "interrupted")) text_add(to, "; interrupted");
}

void put_extent(text_buffer *to, const json_t *report) {
  const json_int_t targets = (json_int_t)length_at(report, "targets"), cases = count_cases(report);
  text_add(to, "%lld target%s, %lld case%s", targets, plural(targets), cases, plural(cases));
  if (length_at(report, "runs") > 1) text_add(to, ", %zu runs", length_at(report, "runs"));
  if (json_object_get(report, "harvest")) {
    text_add(to, "; ");
    put_reach(to, report);
  }
}

const char *known_suffix(const json_t *found, const json_t *other) {
  return new_before_known(found, other) ? " (known)" : "";
}

void print_finding_end(FILE *to, const json_t *found, const json_t *others) {
  print_field(to, "severity", "%s", text_at(found, "severity"));
  TEXT_BUFFER(causes);
  EACH_ITEM(other, others) {
    text_join(&causes, " | ", "%s%s", text_at(other, "cause"), known_suffix(found, other));
  }
  if (causes.length) print_field(to, "also with", "%s", causes.chars);
  TEXT_BUFFER(names);
  if (length_at(found, "same_cause")) {
    print_field(to, "same cause", "%s",
                put_names(&names, json_object_get(found, "same_cause"), MOST_NAMES));
    print_field(to, "group", "%s", text_at(found, "group"));
  }
  print_command(to, "next", "%s", text_at(found, "next"));
}

char *finding_text(const json_t *found, text_length length) {
  /* The explanation may be absent, so the heading is the finding's own. */
  static const char *const heading[] = {"target", "variant", "verdict", "operands",
                                        "traits", "cause",   "detail"};
  json_auto_t *explanation = json_object();
  json_object_update(explanation, json_object_get(found, "explanation"));
  for (int i = 0; i < COUNT_OF(heading); i++)
    json_object_set(explanation, heading[i], json_object_get(found, heading[i]));
  char *text = NULL;
  size_t size;
  FILE *to = must(open_memstream(&text, &size));
  const char *fix = text_at(explanation, "fix");
  if (length == IN_FULL && *fix) {
    print_explanation(to, explanation);
  } else {
    print_explanation_briefly(to, explanation);
    if (*fix) print_field(to, "usual fix", "%s", fix);
  }
  print_finding_end(to, found, json_object_get(found, "witnesses"));
  fclose(to);
  return must(text);
}
