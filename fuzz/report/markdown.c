/* A summary for a CI job, in GitHub's Markdown. Each list stops at its limit, and escape.c cuts
 * each very long text, so that the whole stays under GitHub's 1 MiB. */
#include "fuzz/report/formats.h"
#include "fuzz/report/groups.h"
#include "fuzz/report/reach.h"
#include "fuzz/report/shards.h"

enum { MOST_RUNS = 4, MOST_EXPLAINED = 10, MOST_ROWS = 50 };

/* Counts a row, and tells whether to show it. The heading goes before the first. */
static bool begin_row(text_buffer *to, size_t *count, const char *heading) {
  if (*count == 0) text_add(to, "\n%s", heading);
  return ++*count <= MOST_ROWS;
}

static void put_rest(text_buffer *to, size_t count, size_t most) {
  if (count > most) text_add(to, "\nAnd %zu more; the HTML report has them all.\n", count - most);
}

static void put_heading(text_buffer *to, const json_t *report) {
  text_add(to, "## layoutfuzz: ");
  put_headline(to, report);
  text_add(to, "\n\n");
  put_extent(to, report);
  EACH_AT(run, report, "runs") {
    if (run_index == MOST_RUNS) break;
    text_add(to, run_index ? "; " : " (");
    put_escaped(to, AS_MARKDOWN, "engine %s, seed %lld%s", text_at(run, "engine"),
                integer_at(run, "seed"), variations_remark(run));
  }
  text_add(to, length_at(report, "runs") > MOST_RUNS ? "; ...).\n" : ").\n");
  TEXT_BUFFER(missing);
  if (count_missing_shards(report)) text_add(to, "\n%s\n", put_missing_shards(&missing, report));
}

static void put_findings_table(text_buffer *to, const json_t *report) {
  const char *heading =
      "| | severity | target | variant | verdict | with |\n|---|---|---|---|---|---|\n";
  size_t count = 0;
  EACH_AT(found, report, "groups") {
    if (!begin_row(to, &count, heading)) continue;
    text_add(to, "| %s | %s ", flag_at(found, "known") ? "known" : "**new**",
             text_at(found, "severity"));
    put_escaped(to, AS_MARKDOWN_CELL, "| %s ", text_at(found, "target"));
    if (length_at(found, "same_cause"))
      text_add(to, "and %zu more ", length_at(found, "same_cause"));
    put_escaped(to, AS_MARKDOWN_CELL, "| %s | %s | %s |\n", text_at(found, "variant"),
                text_at(found, "verdict"), text_at(found, "cause"));
  }
  put_rest(to, count, MOST_ROWS);
}

static void put_new_findings(text_buffer *to, const json_t *report) {
  const size_t count = (size_t)count_new_groups(report);
  if (count) text_add(to, "\n### New findings\n");
  for (size_t i = 0; i < count && i < MOST_EXPLAINED; i++) {
    const json_t *found = json_array_get(json_object_get(report, "groups"), i);
    AUTO_FREE char *text = finding_text(found, BRIEFLY);
    put_escaped(to, AS_MARKDOWN_BLOCK, "\n%s\n", text);
    if (*text_at(found, "short_reproducer"))
      put_escaped(to, AS_MARKDOWN_BLOCK, "\nReproducer:\n\n%s\n",
                  text_at(found, "short_reproducer"));
  }
  put_rest(to, count, MOST_EXPLAINED);
}

static void put_fixed(text_buffer *to, const json_t *report) {
  size_t count = 0;
  EACH_AT(entry, report, "targets") EACH_AT(name, entry, "fixed_cases") {
    if (begin_row(to, &count, "### Fixed\n\n"))
      put_escaped(to, AS_MARKDOWN, "- %s\n", json_string_value(name));
  }
  if (count > MOST_ROWS) text_add(to, "\nAnd %zu more.\n", count - MOST_ROWS);
  EACH_AT(run, report, "runs") {
    const char *command = text_at(run, "accept_fixed");
    if (!count || !*command) continue;
    put_escaped(to, AS_MARKDOWN_BLOCK, "\nTo update the corpus:\n\n%s\n", command);
    return;
  }
}

static void put_warnings(text_buffer *to, const json_t *report) {
  size_t count = 0;
  EACH_AT(entry, report, "targets") EACH_AT(warning, entry, "warnings") {
    if (begin_row(to, &count, "### Warnings\n\n"))
      put_escaped(to, AS_MARKDOWN, "- %s: %s\n", text_at(entry, "name"),
                  json_string_value(warning));
  }
  put_rest(to, count, MOST_ROWS);
}

static void put_unreached(text_buffer *to, const json_t *report) {
  json_auto_t *rows = unreached_by_reason(report);
  size_t count = 0;
  EACH_ITEM(row, rows) {
    TEXT_BUFFER(names);
    if (begin_row(to, &count, "### Functions not reached\n\n"))
      put_escaped(to, AS_MARKDOWN, "- %s: %s\n", text_at(row, "reason"),
                  put_names(&names, json_object_get(row, "names"), MOST_NAMES));
  }
  put_rest(to, count, MOST_ROWS);
}

static void put_targets_table(text_buffer *to, const json_t *report) {
  const char *heading =
      "### Targets\n\n| target | cases | judged | new | known |\n|---|--:|--:|--:|--:|\n";
  size_t count = 0;
  EACH_AT(entry, report, "targets") {
    const char *name = text_at(entry, "name");
    if (begin_row(to, &count, heading))
      put_escaped(to, AS_MARKDOWN_CELL, "| %s | %lld | %lld | %lld | %lld |\n", name,
                  integer_at(entry, "cases"), judged_cases(entry),
                  count_findings(report, name, false), count_findings(report, name, true));
  }
  put_rest(to, count, MOST_ROWS);
}

static void put_reasons(text_buffer *to, const json_t *report) {
  const char *heading =
      "### Cases not judged\n\n| target | cases | were | because |\n|---|--:|---|---|\n";
  size_t count = 0;
  EACH_AT(entry, report, "targets") EACH_AT(reason, entry, "reasons") {
    if (begin_row(to, &count, heading))
      put_escaped(to, AS_MARKDOWN_CELL, "| %s | %lld | %s | %s |\n", text_at(entry, "name"),
                  integer_at(reason, "cases"), text_at(reason, "kind"), text_at(reason, "text"));
  }
  put_rest(to, count, MOST_ROWS);
}

void write_markdown(text_buffer *to, const json_t *report) {
  put_heading(to, report);
  put_findings_table(to, report);
  put_new_findings(to, report);
  put_fixed(to, report);
  put_unreached(to, report);
  put_warnings(to, report);
  put_targets_table(to, report);
  put_reasons(to, report);
}
