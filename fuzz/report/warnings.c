#include "fuzz/report/warnings.h"

#include "fuzz/report/reasons.h"
#include "fuzz/report/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 200, MOST_NAMED = 8 };

__attribute__((format(printf, 2, 3))) static void warn(json_t *warnings, const char *format, ...) {
  char *text;
  va_list args;
  va_start(args, format);
  if (vasprintf(&text, format, args) < 0) text = NULL;
  va_end(args);
  json_array_append_new(warnings, text_to_json(must(text)));
  free(text);
}

/* "a, b or c", and of a long list its start. */
static path alternatives(const json_t *names) {
  path out = {""};
  const size_t count = json_array_size(names);
  for (size_t i = 0; i < count && i < MOST_NAMED; i++)
    APPEND(out.text, "%s%.*s",
           !i              ? ""
           : i + 1 < count ? ", "
                           : " or ",
           LONGEST_QUOTE, json_string_value(json_array_get(names, i)));
  if (count > MOST_NAMED) APPEND(out.text, " or %zu more", count - MOST_NAMED);
  return out;
}

static const char *advice_for(const reason *why) {
  if (strstr(why->text, "NaN") || strstr(why->text, "overflow"))
    return "A where clause can keep the values in a range that gives finite results.";
  if (strcmp(why->kind, "skipped") == 0)
    return "A where clause would spend the cases on what the kernel takes.";
  if (*why->text && !strstr(why->text, "different results") &&
      !strstr(why->text, "before it is written"))
    return "The Verdicts page of the manual explains the reasons.";
  return "The kernel may be random, be ill-conditioned on these values, or read an output before "
         "writing it (declare that one inout).";
}

/* The commonest reason after `lead`, if one is known, and advice. Older runs counted no reasons. */
static path reason_and_advice(const json_t *entry, const char *lead) {
  const reason_list reasons = target_reasons(entry);
  const bool mostly_skipped = integer_at(entry, "skipped") >= integer_at(entry, "unstable");
  const reason why = reasons.count ? reasons.items[0]
                                   : (reason){.kind = mostly_skipped ? "skipped" : "unstable",
                                              .text = text_at(entry, "unjudged_because")};
  free(reasons.items);
  path out = {""};
  if (*why.text)
    APPEND(out.text, "%s: \"%.*s%s\". ", lead, LONGEST_QUOTE, why.text,
           strlen(why.text) > LONGEST_QUOTE ? "..." : "");
  APPEND(out.text, "%s", advice_for(&why));
  return out;
}

static bool is_under_half(json_int_t part, json_int_t whole) { return part < whole - part; }

static void warn_of_few_judged(json_t *warnings, const json_t *entry) {
  const json_int_t cases = integer_at(entry, "cases"), judged = judged_cases(entry);
  const json_int_t skipped = integer_at(entry, "skipped");
  const path why = 2 * integer_at(entry, "empty") > cases - judged
                       ? path_of("%s", "The results of an empty case have no element to compare.")
                       : reason_and_advice(entry, "The commonest reason");
  if (!cases)
    warn(warnings, "No case ran.");
  else if (no_case_ran(entry))
    warn(warnings, "No case ran: %lld of %lld were skipped. %s", skipped, cases, why.text);
  else if (!judged)
    warn(warnings, "No values could be judged in %lld cases (%s). %s", cases,
         unjudged_text(entry).text, why.text);
  else if (is_under_half(judged, cases))
    warn(warnings, "Only %lld of %lld cases were judged (%s). %s", judged, cases,
         unjudged_text(entry).text, why.text);
}

static void warn_of_variants(json_t *warnings, const json_t *entry) {
  const json_int_t cases = integer_at(entry, "cases"), judged = judged_cases(entry);
  /* If the whole target has that warning, a variant gets its own only for doing far worse. */
  const json_int_t measure = is_under_half(judged, cases) ? judged : cases;
  const char *variant;
  json_t *count;
  json_object_foreach(json_object_get(entry, "judged_by_variant"), variant, count) {
    if (is_under_half(json_integer_value(count), measure))
      warn(warnings, "Variant %s was judged on only %lld of %lld cases. %s", variant,
           json_integer_value(count), cases,
           reason_and_advice(entry, "The commonest reason, over all variants").text);
  }
}

/* Operands that lack the same traits share a sentence. */
static void warn_of_traits(json_t *warnings, const json_t *entry) {
  json_t *operands_by_traits = json_object(), *list;
  const char *key;
  json_object_foreach(json_object_get(entry, "unjudged_traits"), key, list) {
    if (!json_array_size(list)) continue;
    const path lacking = alternatives(list);
    if (!json_object_get(operands_by_traits, lacking.text))
      json_object_set_new_nocheck(operands_by_traits, lacking.text, json_array());
    json_array_append_new(json_object_get(operands_by_traits, lacking.text), json_string(key));
  }
  json_object_foreach(operands_by_traits, key, list) {
    warn(warnings, "No case was judged in which %s was %s, though the signature allows it.",
         alternatives(list).text, key);
  }
  json_decref(operands_by_traits);
}

static void warn_of_ranges(json_t *warnings, const json_t *entry) {
  const json_t *ends = json_object_get(entry, "unreached_ends");
  if (json_array_size(ends))
    warn(warnings, "No judged case reached %s, where a declared range ends.",
         alternatives(ends).text);
}

static void warn_of_unconfirmed(json_t *warnings, const json_t *entry) {
  const json_int_t count = integer_at(entry, "unconfirmed");
  if (count)
    warn(warnings,
         "%lld failure%s did not recur in a fresh process, and %s not reported. The kernel may "
         "have a race, or keep state.",
         count, count == 1 ? "" : "s", count == 1 ? "is" : "are");
}

static json_t *target_warnings(const json_t *entry) {
  json_t *warnings = json_array();
  warn_of_few_judged(warnings, entry);
  if (judged_cases(entry)) { /* or else these go without saying */
    warn_of_variants(warnings, entry);
    warn_of_traits(warnings, entry);
    warn_of_ranges(warnings, entry);
  }
  json_array_extend(warnings, json_object_get(entry, "not_checked"));
  warn_of_unconfirmed(warnings, entry);
  return warnings;
}

void note_warnings(json_t *run) {
  json_t *entry;
  size_t i;
  json_array_foreach(json_object_get(run, "targets"), i, entry)
      json_object_set_new(entry, "warnings", target_warnings(entry));
}

const json_t *warnings_of(const json_t *entry) { return json_object_get(entry, "warnings"); }

json_int_t count_warned_targets(const json_t *run) {
  json_int_t count = 0;
  const json_t *entry;
  size_t i;
  json_array_foreach(json_object_get(run, "targets"), i, entry) {
    count += json_array_size(warnings_of(entry)) > 0;
  }
  return count;
}
