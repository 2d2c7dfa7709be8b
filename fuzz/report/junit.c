/* JUnit XML: a suite for each target, with a test for each finding and for each clean variant. */
#include "fuzz/report/formats.h"

/* A new object, whose keys are the names of the tests that pass. */
static json_t *clean_variants(const json_t *report, const json_t *entry) {
  json_t *clean = json_object();
  if (no_case_ran(entry)) return clean;
  const bool are_listed = length_at(entry, "variants");
  EACH_AT(name, entry, "variants") json_object_set_new(clean, json_string_value(name), json_true());
  if (!are_listed) json_object_set_new(clean, "all variants", json_true());
  EACH_AT(found, report, "findings") {
    if (is_finding_of(found, entry))
      json_object_del(clean, are_listed ? text_at(found, "variant") : "all variants");
  }
  return clean;
}

/* Ends an open tag with the totals of one target, or of all if that is NULL. */
static void put_totals(text_buffer *to, const json_t *report, const json_t *only) {
  const char *name = only ? text_at(only, "name") : NULL;
  const json_int_t failures = count_findings(report, name, false);
  const json_int_t skipped = count_findings(report, name, true);
  json_int_t passed = 0, errors = 0;
  double seconds = 0;
  EACH_AT(entry, report, "targets") {
    if (only && entry != only) continue;
    json_auto_t *clean = clean_variants(report, entry);
    passed += (json_int_t)json_object_size(clean);
    errors += no_case_ran(entry);
    seconds += json_number_value(json_object_get(entry, "seconds"));
  }
  text_add(to,
           " tests=\"%lld\" failures=\"%lld\" errors=\"%lld\" skipped=\"%lld\" time=\"%.3f\">\n",
           passed + failures + skipped + errors, failures, errors, skipped, seconds);
}

/* Leaves the tag open, for the test's name. */
static void begin_test(text_buffer *to, const json_t *entry) {
  put_markup(to, "    <testcase classname=\"%s\"", text_at(entry, "name"));
  if (*text_at(entry, "file")) put_markup(to, " file=\"%s\"", text_at(entry, "file"));
  if (integer_at(entry, "line") > 0) put_markup(to, " line=\"%lld\"", integer_at(entry, "line"));
}

static void put_finding(text_buffer *to, const json_t *entry, const json_t *found) {
  AUTO_FREE char *text = finding_text(found, IN_FULL);
  const char *detail = text_at(found, "detail");
  begin_test(to, entry);
  /* Two findings can differ in their diagnosis alone, so the id keeps the names apart. */
  put_markup(to, " name=\"%s: %s with %s (%s)\">\n", text_at(found, "variant"),
             text_at(found, "verdict"), text_at(found, "cause"), text_at(found, "id"));
  if (flag_at(found, "known"))
    put_markup(to, "      <skipped message=\"known: %s\">%s</skipped>\n", detail, text);
  else
    put_markup(to, "      <failure type=\"%s\" message=\"%s\">%s</failure>\n",
               text_at(found, "verdict"), detail, text);
  put_markup(to, "    </testcase>\n");
}

/* JUnit has no element for a warning, so they go in the suite's output. */
static void put_output(text_buffer *to, const json_t *report, const json_t *entry) {
  put_markup(to, "    <system-out>%lld of %lld cases judged.%s\n", judged_cases(entry),
             integer_at(entry, "cases"),
             flag_at(report, "interrupted") ? " A run was interrupted." : "");
  EACH_AT(reason, entry, "reasons") put_markup(to, "%s\n", text_at(reason, "line"));
  EACH_AT(warning, entry, "warnings") put_markup(to, "warning: %s\n", json_string_value(warning));
  put_markup(to, "</system-out>\n");
}

static void put_suite(text_buffer *to, const json_t *report, const json_t *entry) {
  put_markup(to, "  <testsuite name=\"%s\"", text_at(entry, "name"));
  put_totals(to, report, entry);
  if (no_case_ran(entry)) {
    begin_test(to, entry);
    put_markup(to,
               " name=\"any case runs\">\n      <error type=\"no-case-ran\" message=\"%s\"/>\n"
               "    </testcase>\n",
               json_string_value(json_array_get(json_object_get(entry, "warnings"), 0)));
  }
  EACH_AT(found, report, "findings") if (is_finding_of(found, entry)) put_finding(to, entry, found);
  json_auto_t *clean = clean_variants(report, entry);
  EACH_MEMBER(name, unused, clean) {
    begin_test(to, entry);
    put_markup(to, " name=\"%s\"/>\n", name);
  }
  put_output(to, report, entry);
  put_markup(to, "  </testsuite>\n");
}

void write_junit(text_buffer *to, const json_t *report) {
  put_markup(to, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"layoutfuzz\"");
  put_totals(to, report, NULL);
  EACH_AT(entry, report, "targets") put_suite(to, report, entry);
  put_markup(to, "</testsuites>\n");
}
