/* Words a target's warnings, and gives the exit status under --strict. */
#include "fuzz/report/warnings.h"

#include "fuzz/report/escape.h"
#include "fuzz/report/report.h"
#include "fuzz/report/shards.h"
#include "oracle/memory/storage.h"

#include <string.h>

enum { LONGEST_QUOTE = 400, MOST_NAMED = 8, MOST_LISTED = 5, ROOM_FOR_COUNT = 40 };

__attribute__((format(printf, 2, 3))) static void warn(json_t *warnings, const char *format, ...) {
  TEXT_BUFFER(text);
  va_list args;
  va_start(args, format);
  json_array_append_new(warnings, text_to_json(text_add_list(&text, format, args)));
  va_end(args);
}

/* Adds "a, b or c", or the start of a long list, and returns the whole text. */
static const char *put_alternatives(text_buffer *to, const json_t *names) {
  const size_t count = json_array_size(names);
  for (size_t i = 0; i < count && i < MOST_NAMED; i++)
    text_join(to, i + 1 < count ? ", " : " or ", "%s", json_string_value(json_array_get(names, i)));
  if (count > MOST_NAMED) text_add(to, " or %zu more", count - MOST_NAMED);
  return text_of(to);
}

bool is_unsupported(const char *reason) {
  return strncmp(reason, "unsupported: ", strlen("unsupported: ")) == 0;
}

/* A summary keeps only the kind and the text of a reason, so this knows the oracle's wording. */
static const char *advice_for(bool skipped, const char *reason) {
  if (strstr(reason, "NaN") || strstr(reason, "overflow"))
    return "A where clause can keep the values in a range that gives finite results. If they are "
           "in one, the kernel may use an uninitialised value.";
  if (strstr(reason, "the time was up")) return "Give the run more time.";
  if (is_unsupported(reason))
    return "The manual's Triton and CUDA pages say what cannot be emulated.";
  if (skipped) return "A where clause would spend the cases on what the kernel takes.";
  if (*reason && !strstr(reason, "different results") && !strstr(reason, "before it is written"))
    return "The Verdicts page of the manual explains the reasons.";
  return "The kernel may be random, use an uninitialised value, be ill-conditioned on these "
         "values, or read an output before writing it (declare that one inout).";
}

/* Adds `lead` and the commonest reason, if one is known, then advice. Returns the whole text. */
static const char *put_why(text_buffer *to, const json_t *entry, const char *lead) {
  json_auto_t *reasons = target_reasons(entry);
  const json_t *commonest = json_array_get(reasons, 0); /* older summaries count no reasons */
  const char *reason = commonest ? text_at(commonest, "text") : text_at(entry, "unjudged_because");
  const bool skipped = commonest ? strcmp(text_at(commonest, "kind"), "skipped") == 0
                                 : integer_at(entry, "skipped") >= integer_at(entry, "unstable");
  if (*reason)
    text_add(to, "%s: \"%.*s%s\". ", lead, LONGEST_QUOTE, reason,
             strlen(reason) > LONGEST_QUOTE ? "..." : "");
  return text_add(to, "%s", advice_for(skipped, reason));
}

static bool is_under_half(json_int_t part, json_int_t whole) { return part < whole - part; }

static void warn_of_few_judged(json_t *warnings, const json_t *entry) {
  const json_int_t cases = integer_at(entry, "cases"), judged = judged_cases(entry);
  const json_int_t skipped = integer_at(entry, "skipped");
  TEXT_BUFFER(text);
  const char *why = integer_at(entry, "empty") > (cases - judged) / 2
                        ? "The results of an empty case have no element to compare."
                        : put_why(&text, entry, "The commonest reason");
  if (!cases)
    warn(warnings, "No case ran.");
  else if (no_case_ran(entry))
    warn(warnings, "No case ran: %lld of %lld were skipped. %s", skipped, cases, why);
  else if (!judged)
    warn(warnings, "No values could be judged in %lld cases (%s). %s", cases,
         unjudged_text(entry).text, why);
  else if (is_under_half(judged, cases))
    warn(warnings, "Only %lld of %lld cases were judged (%s). %s", judged, cases,
         unjudged_text(entry).text, why);
}

static void warn_of_variants(json_t *warnings, const json_t *entry) {
  const json_int_t cases = integer_at(entry, "cases"), judged = judged_cases(entry);
  /* If the whole target has that warning, a variant gets its own only for doing far worse. */
  const json_int_t measure = is_under_half(judged, cases) ? judged : cases;
  EACH_MEMBER(variant, count, json_object_get(entry, "judged_by_variant")) {
    TEXT_BUFFER(why);
    if (is_under_half(json_integer_value(count), measure))
      warn(warnings, "Variant %s was judged on only %lld of %lld cases. %s", variant,
           json_integer_value(count), cases,
           put_why(&why, entry, "The commonest reason, over all variants"));
  }
}

/* Operands that lack the same traits share a sentence. */
static void warn_of_traits(json_t *warnings, const json_t *entry) {
  json_auto_t *operands_by_traits = json_object();
  EACH_MEMBER(name, lacking, json_object_get(entry, "unjudged_traits")) {
    TEXT_BUFFER(text);
    if (json_array_size(lacking))
      add_to_group(operands_by_traits, put_alternatives(&text, lacking), name);
  }
  EACH_MEMBER(lacking, names, operands_by_traits) {
    TEXT_BUFFER(text);
    warn(warnings, "No case was judged in which %s was %s, though the signature allows it.",
         put_alternatives(&text, names), lacking);
  }
}

/* What an emulator cannot run must not pass in silence, however few cases it is. */
static void warn_of_unsupported(json_t *warnings, const json_t *entry) {
  EACH_MEMBER(reason, count, json_object_get(entry, "skipped_because")) {
    const json_int_t cases = json_integer_value(count);
    if (is_unsupported(reason))
      warn(warnings, "%lld case%s not checked, being %s", cases, cases == 1 ? " was" : "s were",
           reason);
  }
}

static void warn_of_address_space(json_t *warnings, const json_t *entry) {
  const json_int_t cases =
      integer_at(json_object_get(entry, "skipped_because"), TOO_LITTLE_ADDRESS_SPACE);
  if (cases)
    warn(warnings,
         "%lld case%s with huge strides or large tensors did not fit into the address space, and "
         "went unchecked. If `ulimit -v` is set, raise it.",
         cases, plural(cases));
}

static json_t *target_warnings(const json_t *entry) {
  json_t *warnings = json_array();
  warn_of_few_judged(warnings, entry);
  if (judged_cases(entry)) { /* with no case judged, these would add nothing */
    warn_of_variants(warnings, entry);
    warn_of_traits(warnings, entry);
    warn_of_unsupported(warnings, entry);
    warn_of_address_space(warnings, entry);
    TEXT_BUFFER(ends);
    if (length_at(entry, "unreached_ends"))
      warn(warnings, "No judged case reached %s, where a declared range ends.",
           put_alternatives(&ends, json_object_get(entry, "unreached_ends")));
  }
  json_array_extend(warnings, json_object_get(entry, "not_checked"));
  if (flag_at(json_object_get(entry, "variations"), "out_of_time"))
    warn(warnings,
         "Not all variations of the example were tried, as that would take too much time.");
  const json_int_t unconfirmed = integer_at(entry, "unconfirmed");
  if (unconfirmed)
    warn(warnings,
         "%lld failure%s did not recur in a fresh process, and %s not reported. The kernel may "
         "have a race, or keep state.",
         unconfirmed, plural(unconfirmed), unconfirmed == 1 ? "is" : "are");
  return warnings;
}

void note_warnings(json_t *run) {
  EACH_AT(entry, run, "targets") json_object_set_new(entry, "warnings", target_warnings(entry));
}

/* The message lists whole warnings as far as an error has room, and counts the rest. */
static bool no_target_has_warnings(const json_t *run, error *err) {
  const json_int_t warned = count_warned_targets(run);
  if (!warned) return true;
  error_set(err, "--strict: warnings for %lld target%s", warned, plural(warned));
  size_t listed = 0, left = 0;
  EACH_AT(entry, run, "targets") EACH_AT(warning, entry, "warnings") {
    TEXT_BUFFER(line);
    put_escaped(&line, AS_LINE, "\n  %s: %s", text_at(entry, "name"), json_string_value(warning));
    const bool fits = strlen(err->text) + line.length + ROOM_FOR_COUNT < sizeof err->text;
    if (fits && listed++ < MOST_LISTED)
      APPEND(err->text, "%s", line.chars);
    else
      left++;
  }
  if (left) APPEND(err->text, "\n  and %zu more", left);
  return false;
}

/* An operator that ended in an error, or a lost shard, leaves no target to carry a warning. */
static bool no_part_is_missing(const json_t *run, error *err) {
  const json_int_t failed = count_failed_operators(run);
  if (failed)
    return FAIL(err, "--strict: %lld %s%s could not be run", failed, part_word(run),
                plural(failed));
  const json_t *progress = json_object_get(run, "sweep");
  if (json_object_get(run, "harvest") &&
      integer_at(progress, "done") < integer_at(progress, "operators"))
    return FAIL(err, "--strict: the time was up before all functions were done");
  TEXT_BUFFER(missing);
  return !count_missing_shards(run) || FAIL(err, "--strict: %s", put_missing_shards(&missing, run));
}

int strict_status(const json_t *run, error *err) {
  if (count_findings(run, NULL, false)) return EXIT_FINDING;
  if (flag_at(run, "interrupted")) {
    error_set(err,
              "--strict: the run was interrupted, so it did not check all that it was asked to");
    return EXIT_BAD_INPUT;
  }
  return no_target_has_warnings(run, err) && no_part_is_missing(run, err) ? EXIT_NOTHING_NEW
                                                                          : EXIT_BAD_INPUT;
}
