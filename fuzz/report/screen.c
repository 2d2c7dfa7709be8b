/* Prints the result of a run for a terminal. */
#include "fuzz/report/formats.h"
#include "fuzz/report/groups.h"
#include "fuzz/report/reach.h"

#include <string.h>

enum { MOST_REASONS = 4, MOST_WARNED_IN_A_SWEEP = 5, MOST_UNREACHED = 8 };

/* `name` goes before the text, unless it is empty. Both may come from the code under test. */
static void print_warning(const char *name, const json_t *text) {
  TEXT_BUFFER(line);
  put_escaped(&line, AS_LINE, "%s%s%s", name, *name ? ": " : "", json_string_value(text));
  print_field(stdout, "warning", "%s", line.chars);
}

static void print_rest(size_t count, size_t shown) {
  if (count > shown) print_field(stdout, "", "and %zu more; --json has them all", count - shown);
}

/* Frees the list. */
static void print_reasons(json_t *reasons) {
  EACH_ITEM(reason, reasons) {
    if (reason_index == MOST_REASONS) break;
    TEXT_BUFFER(line);
    put_escaped(&line, AS_LINE, "%lld: %s", integer_at(reason, "cases"), text_at(reason, "text"));
    print_field(stdout, text_at(reason, "kind"), "%s", line.chars);
  }
  print_rest(json_array_size(reasons), MOST_REASONS);
  json_decref(reasons);
}

/* Operands that had the same traits share a line. */
static void print_tried(const json_t *entry) {
  json_auto_t *operands_by_traits = json_object();
  EACH_MEMBER(name, counts, json_object_get(entry, "traits")) {
    TEXT_BUFFER(tried);
    EACH_MEMBER(trait, unused, counts) text_join(&tried, " ", "%s", trait);
    if (!tried.length) text_add(&tried, "%s only", plain_word(entry));
    add_to_group(operands_by_traits, tried.chars, name);
  }
  int lines = 0;
  EACH_MEMBER(tried, names, operands_by_traits) {
    TEXT_BUFFER(text);
    print_field(stdout, lines++ ? "" : "tried", "%s: %s", add_joined(&text, names, ", "), tried);
  }
}

static void print_variations(const json_t *variations) {
  if (!variations) return;
  json_int_t dropped = 0;
  EACH_MEMBER(reason, count, json_object_get(variations, "dropped_because")) {
    dropped += json_integer_value(count);
  }
  TEXT_BUFFER(text);
  text_add(&text, "%zu tried beside the example, %lld dropped", length_at(variations, "tried"),
           dropped);
  if (integer_at(variations, "untried"))
    text_add(&text, ", %lld beyond the budget", integer_at(variations, "untried"));
  print_field(stdout, "variations", "%s", text.chars);
}

/* The shard is [index, count], or NULL. */
static void print_bounds(const json_t *bounds, json_int_t cases, const json_t *shard) {
  TEXT_BUFFER(text);
  if (flag_at(bounds, "complete"))
    text_add(&text, "all %lld", cases);
  else if (integer_at(bounds, "total") < 0)
    text_add(&text, "INCOMPLETE: %lld of very many", cases);
  else
    text_add(&text, "INCOMPLETE: %lld of %lld", cases, integer_at(bounds, "total"));
  const json_int_t stride = integer_at(bounds, "max_stride");
  text_add(&text,
           " cases with one operand at a time laid out in every allowed way: rank up to %lld (or "
           "the signature's least), the first %lld values of each dim and integer scalar, "
           "strides from -%lld to %lld, offsets up to %lld",
           integer_at(bounds, "max_rank"), integer_at(bounds, "max_extent"), stride, stride,
           integer_at(bounds, "max_offset"));
  if (shard)
    text_add(&text, "; shard %lld/%lld only", json_integer_value(json_array_get(shard, 0)),
             json_integer_value(json_array_get(shard, 1)));
  print_field(stdout, "exhaustive", "%s", text.chars);
}

static void print_target(const json_t *entry, const json_t *shard) {
  const json_int_t cases = integer_at(entry, "cases"), judged = judged_cases(entry);
  printf("%s: %lld cases in %.1f s, %.1f%% judged", text_at(entry, "name"), cases,
         json_number_value(json_object_get(entry, "seconds")), percent(judged, cases));
  if (judged < cases) printf(" (%s)", unjudged_text(entry).text);
  putchar('\n');
  const json_t *start = json_object_get(entry, "started_from");
  if (integer_at(start, "inputs"))
    print_field(stdout, "resumed", "from %lld inputs of earlier runs", integer_at(start, "inputs"));
  print_tried(entry);
  print_variations(json_object_get(entry, "variations"));
  if (json_object_get(entry, "exhaustive"))
    print_bounds(json_object_get(entry, "exhaustive"), cases, shard);
  print_reasons(target_reasons(entry));
  EACH_AT(warning, entry, "warnings") print_warning("", warning);
  EACH_AT(name, entry, "fixed_cases") print_command(stdout, "fixed", "%s", json_string_value(name));
}

/* A sweep has thousands of targets, so this shows only the first warning of the first few. */
static void print_first_warnings(const json_t *summary) {
  size_t shown = 0, count = 0;
  EACH_AT(entry, summary, "targets") EACH_AT(warning, entry, "warnings") {
    count++;
    if (warning_index > 0 || shown == MOST_WARNED_IN_A_SWEEP) continue;
    print_warning(text_at(entry, "name"), warning);
    shown++;
  }
  print_rest(count, shown);
}

static void print_reach(const json_t *summary) {
  TEXT_BUFFER(heading);
  puts(put_reach(&heading, summary));
  json_auto_t *rows = unreached_by_reason(summary);
  EACH_ITEM(row, rows) {
    if (row_index == MOST_UNREACHED) break;
    TEXT_BUFFER(names);
    print_field(stdout, "not", "%s: %s",
                put_names(&names, json_object_get(row, "names"), MOST_NAMES),
                text_at(row, "reason"));
  }
  print_rest(json_array_size(rows), MOST_UNREACHED);
}

static void print_sweep(const json_t *summary) {
  const json_t *progress = json_object_get(summary, "sweep");
  json_int_t judged = 0;
  EACH_AT(entry, summary, "targets") judged += judged_cases(entry);
  const json_int_t done = integer_at(progress, "done"), total = integer_at(progress, "operators");
  const bool is_harvest = json_object_get(summary, "harvest") != NULL;
  if (is_harvest) print_reach(summary);
  printf("%lld of %lld %s: %zu targets, %lld cases, %.1f%% judged\n", done, total,
         is_harvest ? "recorded functions done in depth" : "operators",
         length_at(summary, "targets"), count_cases(summary),
         percent(judged, count_cases(summary)));
  print_reasons(summed_reasons(json_object_get(summary, "targets")));
  print_first_warnings(summary);
  EACH_MEMBER(part, message, is_harvest ? NULL : json_object_get(progress, "failed")) {
    print_field(stdout, "warning", "%s: %s", part, json_string_value(message));
  }
  if (done < total) print_field(stdout, "INCOMPLETE", "the same command goes on from here");
}

/* Unindented, so that it can be pasted. It holds text of the code under test. */
static void print_reproducer(const char *script) {
  if (*script) putchar('\n');
  for (size_t length; *script; script += length + (script[length] != '\0')) {
    length = strcspn(script, "\n");
    TEXT_BUFFER(raw);
    TEXT_BUFFER(line);
    puts(put_escaped(&line, AS_LINE, "%s", text_add(&raw, "%.*s", (int)length, script)));
  }
}

static void print_finding(const json_t *found, bool is_of_harvest) {
  printf("\n%s ", flag_at(found, "known") ? "known:" : "NEW:");
  print_explanation_briefly(stdout, json_object_get(found, "explanation"));
  json_auto_t *others = json_copy(json_object_get(found, "witnesses"));
  json_array_remove(others, 0); /* the one that has been explained */
  print_finding_end(stdout, found, others);
  if (!is_of_harvest) return;
  if (!length_at(found, "same_cause")) print_field(stdout, "group", "%s", text_at(found, "group"));
  if (!flag_at(found, "known")) print_reproducer(text_at(found, "short_reproducer"));
}

static void print_totals(const json_t *summary) {
  const json_int_t fresh = count_findings(summary, NULL, false);
  TEXT_BUFFER(groups);
  printf("\n%lld new finding%s%s, %lld known (engine %s, seed %lld%s)", fresh, plural(fresh),
         put_group_count(&groups, summary), count_findings(summary, NULL, true),
         text_at(summary, "engine"), integer_at(summary, "seed"), variations_remark(summary));
  const json_int_t warned = count_warned_targets(summary), failed = count_failed_operators(summary);
  if (warned) printf("; warnings for %lld target%s", warned, plural(warned));
  if (failed) printf("; %lld %s%s could not be run", failed, part_word(summary), plural(failed));
  TEXT_BUFFER(reach);
  if (json_object_get(summary, "harvest")) printf("; %s", put_reach(&reach, summary));
  puts(flag_at(summary, "interrupted") ? "; interrupted" : "");
}

void print_run(const json_t *summary, const char *accept_command) {
  if (json_object_get(summary, "sweep"))
    print_sweep(summary);
  else
    EACH_AT(entry, summary, "targets") print_target(entry, json_object_get(summary, "shard"));
  TEXT_BUFFER(names);
  if (json_object_get(summary, "not_reached"))
    printf("Not reached: %s\n", add_joined(&names, json_object_get(summary, "not_reached"), ", "));
  /* New findings come last, so that they are still on the screen at the end. */
  json_auto_t *groups = one_for_each_group(json_object_get(summary, "findings"));
  const bool is_harvest = json_object_get(summary, "harvest") != NULL;
  EACH_ITEM(found, groups) if (flag_at(found, "known")) print_finding(found, is_harvest);
  EACH_ITEM(found, groups) if (!flag_at(found, "known")) print_finding(found, is_harvest);
  print_totals(summary);
  if (*text_at(summary, "accept_fixed"))
    printf("Known failures are fixed. To expect them to pass: %s\n",
           text_at(summary, "accept_fixed"));
  if (accept_command) printf("To keep them all as known: %s\n", accept_command);
}
