/* A summary for a CI job, in GitHub's Markdown. */
#include "fuzz/report/escape.h"
#include "fuzz/report/reasons.h"
#include "fuzz/report/report.h"
#include "fuzz/report/shards.h"

#include <stdlib.h>

/* Each list stops at its limit, and escape.c cuts each text, so the whole stays under 1 MiB. */
enum { MOST_RUNS = 4, MOST_EXPLAINED = 10, MOST_ROWS = 50 };

static void put_rest(FILE *to, size_t count, size_t most) {
  if (count > most) fprintf(to, "\nAnd %zu more; the HTML report has them all.\n", count - most);
}

static void put_heading(FILE *to, const json_t *report) {
  fprintf(to, "## layoutfuzz: %s\n\n%s", report_headline(report).text, report_extent(report).text);
  const json_t *runs = json_object_get(report, "runs"), *run;
  size_t i;
  json_array_foreach(runs, i, run) {
    if (i == MOST_RUNS) break;
    fputs(i ? "; " : " (", to);
    put_markdown(to, "engine %s, seed %lld", text_at(run, "engine"), integer_at(run, "seed"));
  }
  fputs(json_array_size(runs) > MOST_RUNS ? "; ...).\n" : ").\n", to);
  if (count_missing_shards(report)) fprintf(to, "\n%s\n", missing_shards_text(report).text);
}

static void put_findings_table(FILE *to, const json_t *list) {
  if (!json_array_size(list)) return;
  fputs("\n| | severity | target | variant | verdict | with |\n|---|---|---|---|---|---|\n", to);
  const json_t *json;
  for (size_t i = 0; i < MOST_ROWS && (json = json_array_get(list, i)); i++) {
    fputs(flag_at(json, "known") ? "| known " : "| **new** ", to);
    fprintf(to, "| %s ", text_at(json, "severity"));
    put_markdown_row(to, "| %s | %s | %s | %s |\n", text_at(json, "target"),
                     text_at(json, "variant"), text_at(json, "verdict"), text_at(json, "cause"));
  }
  put_rest(to, json_array_size(list), MOST_ROWS);
}

static void put_new_findings(FILE *to, const json_t *report) {
  const size_t count = (size_t)count_findings(report, NULL, false);
  if (count) fputs("\n### New findings\n", to);
  for (size_t i = 0; i < count && i < MOST_EXPLAINED; i++) {
    char *text = finding_text(json_array_get(json_object_get(report, "findings"), i), BRIEFLY);
    fputc('\n', to);
    put_markdown_block(to, text);
    free(text);
  }
  put_rest(to, count, MOST_EXPLAINED);
}

static void put_fixed(FILE *to, const json_t *report) {
  const json_t *entry, *name, *run;
  size_t i, n, count = 0;
  json_array_foreach(json_object_get(report, "targets"), i, entry) {
    json_array_foreach(json_object_get(entry, "fixed_cases"), n, name) {
      if (count == 0) fputs("\n### Fixed\n\n", to);
      if (count++ < MOST_ROWS) put_markdown(to, "- %s\n", json_string_value(name));
    }
  }
  if (count > MOST_ROWS) fprintf(to, "\nAnd %zu more.\n", count - MOST_ROWS);
  json_array_foreach(json_object_get(report, "runs"), i, run) {
    if (!count || !*text_at(run, "accept_fixed")) continue;
    fputs("\nTo update the corpus:\n\n", to);
    put_markdown_block(to, text_at(run, "accept_fixed"));
    return;
  }
}

static void put_warnings(FILE *to, const json_t *entries) {
  const json_t *entry, *remark;
  size_t i, n, count = 0;
  json_array_foreach(entries, i, entry) {
    json_t *remarks = target_remarks(entry);
    json_array_foreach(remarks, n, remark) {
      if (count == 0) fputs("\n### Warnings\n\n", to);
      if (count++ < MOST_ROWS)
        put_markdown(to, "- %s: %s\n", text_at(entry, "name"), json_string_value(remark));
    }
    json_decref(remarks);
  }
  put_rest(to, count, MOST_ROWS);
}

static void put_reasons(FILE *to, const json_t *entries) {
  const json_t *entry;
  size_t i, count = 0;
  json_array_foreach(entries, i, entry) {
    const reason_list reasons = target_reasons(entry);
    for (const reason *r = reasons.items; r < reasons.items + reasons.count; r++) {
      if (count == 0)
        fputs("\n### Cases not judged\n\n| target | cases | were | because |\n|---|--:|---|---|\n",
              to);
      if (count++ < MOST_ROWS)
        put_markdown_row(to, "| %s | %lld | %s | %s |\n", text_at(entry, "name"), r->cases, r->kind,
                         r->text);
    }
    free(reasons.items);
  }
  put_rest(to, count, MOST_ROWS);
}

static void put_targets_table(FILE *to, const json_t *report) {
  const json_t *entries = json_object_get(report, "targets"), *entry;
  fputs("\n### Targets\n\n| target | cases | judged | new | known |\n|---|--:|--:|--:|--:|\n", to);
  for (size_t i = 0; i < MOST_ROWS && (entry = json_array_get(entries, i)); i++) {
    const char *name = text_at(entry, "name");
    put_markdown_row(to, "| %s | %lld | %lld | %lld | %lld |\n", name, integer_at(entry, "cases"),
                     judged_cases(entry), count_findings(report, name, false),
                     count_findings(report, name, true));
  }
  put_rest(to, json_array_size(entries), MOST_ROWS);
}

void write_markdown(FILE *to, const json_t *report) {
  put_heading(to, report);
  put_findings_table(to, json_object_get(report, "findings"));
  put_new_findings(to, report);
  put_fixed(to, report);
  put_warnings(to, json_object_get(report, "targets"));
  put_targets_table(to, report);
  put_reasons(to, json_object_get(report, "targets"));
}
