/* JUnit XML: a suite for each target, with a test for each finding and for each clean variant. */
#include "fuzz/report/escape.h"
#include "fuzz/report/reasons.h"
#include "fuzz/report/report.h"
#include "fuzz/report/warnings.h"

#include <stdlib.h>

/* The names of the tests that pass, for the caller to free. */
static json_t *clean_variants(const json_t *report, const json_t *entry) {
  json_t *clean = json_object();
  if (no_case_ran(entry)) return clean;
  const json_t *variants = json_object_get(entry, "variants"), *item;
  size_t i;
  json_array_foreach(variants, i, item)
      json_object_set_new(clean, json_string_value(item), json_true());
  if (!json_array_size(variants)) json_object_set_new(clean, "all variants", json_true());
  json_array_foreach(json_object_get(report, "findings"), i, item) {
    if (!is_finding_of(item, entry)) continue;
    json_object_del(clean, json_array_size(variants) ? text_at(item, "variant") : "all variants");
  }
  return clean;
}

typedef struct {
  json_int_t passed, failures, skipped, errors;
  double seconds;
} totals;

static void add_target(totals *t, const json_t *report, const json_t *entry) {
  json_t *clean = clean_variants(report, entry);
  t->passed += (json_int_t)json_object_size(clean);
  t->failures += count_findings(report, text_at(entry, "name"), false);
  t->skipped += count_findings(report, text_at(entry, "name"), true);
  t->errors += no_case_ran(entry);
  t->seconds += json_number_value(json_object_get(entry, "seconds"));
  json_decref(clean);
}

static void put_totals(FILE *to, const totals *t) {
  fprintf(to, " tests=\"%lld\" failures=\"%lld\" errors=\"%lld\" skipped=\"%lld\" time=\"%.3f\">\n",
          t->passed + t->failures + t->skipped + t->errors, t->failures, t->errors, t->skipped,
          t->seconds);
}

/* Leaves the tag open, for the test's name. */
static void begin_test(FILE *to, const json_t *entry) {
  put_markup(to, "    <testcase classname=\"%s\"", text_at(entry, "name"));
  if (*text_at(entry, "file")) put_markup(to, " file=\"%s\"", text_at(entry, "file"));
  if (integer_at(entry, "line") > 0) put_markup(to, " line=\"%lld\"", integer_at(entry, "line"));
}

static void put_finding(FILE *to, const json_t *entry, const json_t *json) {
  char *text = finding_text(json, IN_FULL);
  begin_test(to, entry);
  /* Two findings can differ in their diagnosis alone, so the id keeps the names apart. */
  put_markup(to, " name=\"%s: %s with %s (%s)\">\n", text_at(json, "variant"),
             text_at(json, "verdict"), text_at(json, "cause"), text_at(json, "id"));
  if (flag_at(json, "known"))
    put_markup(to, "      <skipped message=\"known: %s\">%s</skipped>\n", finding_detail(json),
               text);
  else
    put_markup(to, "      <failure type=\"%s\" message=\"%s\">%s</failure>\n",
               text_at(json, "verdict"), finding_detail(json), text);
  fputs("    </testcase>\n", to);
  free(text);
}

/* JUnit has no element for a warning, so they go in the suite's output. */
static void put_output(FILE *to, const json_t *report, const json_t *entry) {
  put_markup(to, "    <system-out>%lld of %lld cases judged.%s\n", judged_cases(entry),
             integer_at(entry, "cases"),
             flag_at(report, "interrupted") ? " A run was interrupted." : "");
  const reason_list reasons = target_reasons(entry);
  for (const reason *r = reasons.items; r < reasons.items + reasons.count; r++)
    put_markup(to, "%lld %s: %s\n", r->cases, r->kind, r->text);
  free(reasons.items);
  json_t *remarks = target_remarks(entry), *remark;
  size_t i;
  json_array_foreach(remarks, i, remark) put_markup(to, "warning: %s\n", json_string_value(remark));
  json_decref(remarks);
  fputs("</system-out>\n", to);
}

static void put_suite(FILE *to, const json_t *report, const json_t *entry) {
  totals own = {0};
  add_target(&own, report, entry);
  put_markup(to, "  <testsuite name=\"%s\"", text_at(entry, "name"));
  put_totals(to, &own);
  if (no_case_ran(entry)) {
    begin_test(to, entry);
    put_markup(to,
               " name=\"any case runs\">\n      <error type=\"no-case-ran\" message=\"%s\"/>\n"
               "    </testcase>\n",
               json_string_value(json_array_get(warnings_of(entry), 0)));
  }
  const json_t *item;
  size_t i;
  json_array_foreach(json_object_get(report, "findings"), i, item) {
    if (is_finding_of(item, entry)) put_finding(to, entry, item);
  }
  json_t *clean = clean_variants(report, entry);
  for (void *at = json_object_iter(clean); at; at = json_object_iter_next(clean, at)) {
    begin_test(to, entry);
    put_markup(to, " name=\"%s\"/>\n", json_object_iter_key(at));
  }
  json_decref(clean);
  put_output(to, report, entry);
  fputs("  </testsuite>\n", to);
}

void write_junit(FILE *to, const json_t *report) {
  const json_t *entries = json_object_get(report, "targets"), *entry;
  totals all = {0};
  size_t i;
  json_array_foreach(entries, i, entry) add_target(&all, report, entry);
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"layoutfuzz\"", to);
  put_totals(to, &all);
  json_array_foreach(entries, i, entry) put_suite(to, report, entry);
  fputs("</testsuites>\n", to);
}
