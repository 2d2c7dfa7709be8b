/* Makes the page by filling the slots of assets/page.html. */
#include "fuzz/report/html.h"

#include "fuzz/report/reach.h"

#include <string.h>

extern const char ASSET_PAGE_HTML[], ASSET_STYLE_CSS[]; /* see cmake/Assets.cmake */

enum { MOST_UNFOLDED_WARNINGS = 10 };

static void put_style(text_buffer *to, const json_t *report) {
  (void)report;
  text_add(to, "%s", ASSET_STYLE_CSS);
}

static void put_state(text_buffer *to, const json_t *report) {
  const bool is_bad = count_findings(report, NULL, false) || count_idle_targets(report);
  text_add(to, "%s", is_bad ? "bad" : integer_at(report, "warned") ? "warned" : "good");
}

/* A sweep may have hundreds, which must not push the findings out of sight. */
static void put_warnings(text_buffer *to, const json_t *report) {
  size_t count = 0;
  EACH_AT(entry, report, "targets") EACH_AT(warning, entry, "warnings") {
    if (count++ == MOST_UNFOLDED_WARNINGS)
      put_markup(to, "<details><summary>More warnings</summary>\n");
    put_markup(to, "<p class=\"warning\"><b>%s</b>: %s</p>\n", text_at(entry, "name"),
               json_string_value(warning));
  }
  if (count > MOST_UNFOLDED_WARNINGS) put_markup(to, "</details>\n");
  json_auto_t *unreached = unreached_by_reason(report);
  EACH_ITEM(row, unreached) {
    TEXT_BUFFER(names);
    put_markup(to, "<details><summary>Not reached (%lld): %s</summary><p>%s</p></details>\n",
               (json_int_t)length_at(row, "names"), text_at(row, "reason"),
               put_names(&names, json_object_get(row, "names"), SIZE_MAX));
  }
}

static void put_runs(text_buffer *to, const json_t *report) {
  EACH_AT(run, report, "runs") {
    put_markup(to, "<p><code>%s</code>: engine %s, seed %lld%s%s%s</p>\n", text_at(run, "folder"),
               text_at(run, "engine"), integer_at(run, "seed"),
               json_is_false(json_object_get(run, "sanitizers")) ? ", no sanitizers" : "",
               variations_remark(run), flag_at(run, "interrupted") ? ", interrupted" : "");
  }
  put_markup(to, "<p>layoutfuzz " LF_VERSION "</p>\n");
}

void write_html(text_buffer *to, const json_t *report) {
  static const struct {
    const char *name;
    void (*fill)(text_buffer *to, const json_t *report);
  } slots[] = {
      {"{{style}}", put_style},    {"{{state}}", put_state},        {"{{headline}}", put_headline},
      {"{{extent}}", put_extent},  {"{{warnings}}", put_warnings},  {"{{findings}}", html_findings},
      {"{{survey}}", html_survey}, {"{{coverage}}", html_coverage}, {"{{runs}}", put_runs}};
  const char *rest = ASSET_PAGE_HTML;
  for (const char *slot; (slot = strstr(rest, "{{"));) {
    text_add(to, "%.*s", (int)(slot - rest), rest);
    int i = 0;
    while (strncmp(slot, slots[i].name, strlen(slots[i].name)) != 0)
      if (++i == COUNT_OF(slots)) die("page.html has an unknown slot: %.20s", slot);
    slots[i].fill(to, report);
    rest = slot + strlen(slots[i].name);
  }
  text_add(to, "%s", rest);
}
