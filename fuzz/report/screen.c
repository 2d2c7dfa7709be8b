#include "fuzz/report/screen.h"

#include "fuzz/report/escape.h"
#include "fuzz/report/reasons.h"
#include "fuzz/report/report.h"
#include "fuzz/report/warnings.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_REASONS = 4, MOST_WARNED_IN_A_SWEEP = 5 };

static bool is_known(const json_t *json) { return flag_at(json, "known"); }

/* For text that may come from the code under test. `lead` goes before it. */
static void print_foreign(const char *label, const char *lead, const char *text) {
  char *line;
  if (asprintf(&line, "%s%s%s", lead, *lead ? ": " : "", text) < 0) line = NULL;
  char *visible = visible_text(must(line), ONE_LINE);
  print_field(stdout, label, "%s", visible);
  free(visible);
  free(line);
}

/* Frees the list. */
static void print_reasons(reason_list reasons) {
  for (size_t i = 0; i < reasons.count && i < MOST_REASONS; i++) {
    const reason *r = &reasons.items[i];
    print_foreign(r->kind, path_of("%lld", r->cases).text, r->text);
  }
  if (reasons.count > MOST_REASONS)
    print_field(stdout, "", "and %zu more; --json has them all", reasons.count - MOST_REASONS);
  free(reasons.items);
}

/* Rounded down, so that 100 means all. */
static double percent(json_int_t part, json_int_t whole) {
  return floor(1000.0 * (double)part / (double)max64(whole, 1)) / 10;
}

static phrase trait_list(json_t *counts) {
  phrase out = {""};
  for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
    APPEND(out.text, "%s%s", out.text[0] ? " " : "", json_object_iter_key(at));
  return out.text[0] ? out : (phrase){"contiguous only"};
}

/* Operands that had the same traits share a line. */
static void print_exercised(json_t *operands) {
  json_t *lines = json_object(), *value;
  const char *key, *label = "tried";
  json_object_foreach(operands, key, value) {
    const phrase tried = trait_list(value);
    if (!json_object_get(lines, tried.text)) json_object_set_new(lines, tried.text, json_array());
    json_array_append_new(json_object_get(lines, tried.text), json_string(key));
  }
  json_object_foreach(lines, key, value) {
    print_field(stdout, label, "%s: %s", joined(value, ", ").text, key);
    label = "";
  }
  json_decref(lines);
}

static void print_bounds(const json_t *b, json_int_t cases, const char *shard) {
  path text = flag_at(b, "complete") ? path_of("all %lld", cases)
              : integer_at(b, "total") < 0
                  ? path_of("INCOMPLETE: %lld of very many", cases)
                  : path_of("INCOMPLETE: %lld of %lld", cases, integer_at(b, "total"));
  APPEND(text.text,
         " cases with one operand at a time laid out in every allowed way: rank up to %lld"
         " (or the signature's least), the first %lld"
         " values of each dim and integer scalar, "
         "strides from -%lld to %lld, offsets up to %lld",
         integer_at(b, "max_rank"), integer_at(b, "max_extent"), integer_at(b, "max_stride"),
         integer_at(b, "max_stride"), integer_at(b, "max_offset"));
  if (*shard) APPEND(text.text, "; shard %s only", shard);
  print_field(stdout, "exhaustive", "%s", text.text);
}

static void print_target(const json_t *t, const char *shard) {
  const json_int_t cases = integer_at(t, "cases"), judged = judged_cases(t);
  printf("%s: %lld cases in %.1f s, %.1f%% judged", text_at(t, "name"), cases,
         json_number_value(json_object_get(t, "seconds")), percent(judged, cases));
  if (judged < cases) printf(" (%s)", unjudged_text(t).text);
  putchar('\n');
  const json_t *start = json_object_get(t, "started_from");
  if (integer_at(start, "inputs"))
    print_field(stdout, "resumed", "from %lld inputs of earlier runs", integer_at(start, "inputs"));
  print_exercised(json_object_get(t, "traits"));
  if (json_object_get(t, "exhaustive"))
    print_bounds(json_object_get(t, "exhaustive"), cases, shard);
  print_reasons(target_reasons(t));
  const json_t *item;
  size_t i;
  json_array_foreach(warnings_of(t), i, item) print_foreign("warning", "", json_string_value(item));
  json_array_foreach(json_object_get(t, "fixed_cases"), i, item)
      print_command(stdout, "fixed", "%s", json_string_value(item));
}

/* A sweep has thousands of targets, so only the first warning of the first few. */
static void print_first_warnings(const json_t *targets) {
  const json_t *t;
  size_t i, shown = 0, left = 0;
  json_array_foreach(targets, i, t) {
    const json_t *first = json_array_get(warnings_of(t), 0);
    left += json_array_size(warnings_of(t));
    if (!first || shown == MOST_WARNED_IN_A_SWEEP) continue;
    print_foreign("warning", text_at(t, "name"), json_string_value(first));
    shown++;
    left--;
  }
  if (left) print_field(stdout, "", "and %zu more; --json has them all", left);
}

static void print_sweep(const json_t *summary) {
  const json_t *progress = json_object_get(summary, "sweep"), *item;
  const json_t *targets = json_object_get(summary, "targets");
  json_int_t cases = 0, judged = 0;
  size_t i;
  json_array_foreach(targets, i, item) {
    cases += integer_at(item, "cases");
    judged += judged_cases(item);
  }
  const json_int_t done = integer_at(progress, "done"), total = integer_at(progress, "operators");
  printf("%lld of %lld operators: %zu targets, %lld cases, %.1f%% judged\n", done, total,
         json_array_size(targets), cases, percent(judged, cases));
  print_reasons(summed_reasons(targets));
  print_first_warnings(targets);
  const char *part;
  json_object_foreach(json_object_get(progress, "failed"), part, item)
      print_field(stdout, "warning", "%s: %.2000s", part, json_string_value(item));
  if (done < total) print_field(stdout, "INCOMPLETE", "the same command goes on from here");
}

static void print_finding(const json_t *json) {
  printf("\n%s ", is_known(json) ? "known:" : "NEW:");
  print_explanation_briefly(stdout, json_object_get(json, "explanation"));
  print_field(stdout, "severity", "%s", text_at(json, "severity"));
  const json_t *witnesses = json_object_get(json, "witnesses");
  path others = {""};
  for (size_t i = 1; i < json_array_size(witnesses); i++) {
    const json_t *other = json_array_get(witnesses, i);
    APPEND(others.text, "%s%s%s", i > 1 ? " | " : "", text_at(other, "cause"),
           is_known(other) && !is_known(json) ? " (known)" : "");
  }
  if (others.text[0]) print_field(stdout, "also with", "%s", others.text);
  print_command(stdout, "next", "%s", text_at(json, "next"));
}

static phrase shard_text(const json_t *shard) {
  phrase out = {""};
  if (shard)
    PRINT_TO(out.text, "%lld/%lld", json_integer_value(json_array_get(shard, 0)),
             json_integer_value(json_array_get(shard, 1)));
  return out;
}

static void print_totals(const json_t *summary) {
  const json_int_t fresh = count_findings(summary, NULL, false);
  printf("\n%lld new finding%s, %lld known (engine %s, seed %lld)", fresh, plural(fresh),
         count_findings(summary, NULL, true), text_at(summary, "engine"),
         integer_at(summary, "seed"));
  const json_int_t warned = count_warned_targets(summary), failed = count_failed_operators(summary);
  if (warned) printf("; warnings for %lld target%s", warned, plural(warned));
  if (failed) printf("; %lld operator%s could not be run", failed, plural(failed));
  puts(flag_at(summary, "interrupted") ? "; interrupted" : "");
}

void print_run(const json_t *summary, const char *accept_command) {
  const json_t *item;
  size_t i;
  const phrase shard = shard_text(json_object_get(summary, "shard"));
  if (json_object_get(summary, "sweep"))
    print_sweep(summary);
  else
    json_array_foreach(json_object_get(summary, "targets"), i, item) print_target(item, shard.text);
  if (json_object_get(summary, "not_reached"))
    printf("Not reached: %s\n", joined(json_object_get(summary, "not_reached"), ", ").text);
  /* New findings last, where the eye lands. */
  for (int known = 1; known >= 0; known--)
    json_array_foreach(json_object_get(summary, "findings"), i, item) {
      if (is_known(item) == known) print_finding(item);
    }
  print_totals(summary);
  if (*text_at(summary, "accept_fixed"))
    printf("Known failures are fixed. To expect them to pass: %s\n",
           text_at(summary, "accept_fixed"));
  if (accept_command) printf("To keep them all as known: %s\n", accept_command);
}
