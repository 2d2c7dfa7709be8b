/* One page that needs no script and no other file. */
#include "fuzz/report/html.h"

#include "fuzz/report/warnings.h"

enum { MOST_UNFOLDED_WARNINGS = 10 };

static void put_head(FILE *to, const json_t *report) {
  put_markup(to,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<title>layoutfuzz: %s</title>\n<style>\n",
             report_headline(report).text);
  html_style(to);
  fputs("</style>\n</head>\n", to);
}

/* A sweep may have hundreds, which must not push the findings out of sight. */
static void put_warnings(FILE *to, const json_t *report) {
  const json_t *entry, *remark;
  size_t i, n, count = 0;
  json_array_foreach(json_object_get(report, "targets"), i, entry) {
    json_t *remarks = target_remarks(entry);
    json_array_foreach(remarks, n, remark) {
      if (count++ == MOST_UNFOLDED_WARNINGS)
        fputs("<details><summary>More warnings</summary>\n", to);
      put_markup(to, "<p class=\"warning\"><b>%s</b>: %s</p>\n", text_at(entry, "name"),
                 json_string_value(remark));
    }
    json_decref(remarks);
  }
  if (count > MOST_UNFOLDED_WARNINGS) fputs("</details>\n", to);
}

static void put_banner(FILE *to, const json_t *report) {
  const bool is_bad = count_findings(report, NULL, false) || count_idle_targets(report);
  const char *state = is_bad ? "bad" : count_warned_targets(report) ? "warned" : "good";
  put_markup(to,
             "<header>\n<p class=\"brand\">layoutfuzz report</p>\n<h1 class=\"%s\">%s</h1>\n"
             "<p class=\"quiet\">%s",
             state, report_headline(report).text, report_extent(report).text);
  fputs("</p>\n<nav><a href=\"#findings\">Findings</a> <a href=\"#survey\">Survey</a> "
        "<a href=\"#coverage\">Coverage of traits</a></nav>\n",
        to);
  put_warnings(to, report);
  fputs("</header>\n", to);
}

static void put_index(FILE *to, const json_t *list) {
  const json_t *json;
  size_t i;
  fputs("<ol class=\"index card\">\n", to);
  json_array_foreach(list, i, json) {
    fputs("<li>", to);
    html_badges(to, json);
    put_markup(to,
               "<span><a href=\"#finding-%lld\">%s</a> <span class=\"quiet\">%s</span></span>"
               "<span><b>%s</b> with %s</span></li>\n",
               (json_int_t)i + 1, text_at(json, "target"), text_at(json, "variant"),
               text_at(json, "verdict"), text_at(json, "cause"));
  }
  fputs("</ol>\n", to);
}

static void put_findings(FILE *to, const json_t *report) {
  const json_t *list = json_object_get(report, "findings"), *json;
  size_t i;
  fputs("<section id=\"findings\">\n<h2>Findings</h2>\n", to);
  if (json_array_size(list) == 0)
    fputs("<p class=\"card\">None. The tables below show which layouts were tried.</p>\n", to);
  if (json_array_size(list) > 1) put_index(to, list);
  json_array_foreach(list, i, json) html_finding(to, report, json, (json_int_t)i + 1);
  fputs("</section>\n", to);
}

static void put_footer(FILE *to, const json_t *report) {
  const json_t *run;
  size_t i;
  fputs("<footer class=\"quiet\">\n", to);
  json_array_foreach(json_object_get(report, "runs"), i, run) {
    put_markup(to, "<p><code>%s</code>: engine %s, seed %lld%s%s</p>\n", text_at(run, "folder"),
               text_at(run, "engine"), integer_at(run, "seed"),
               json_is_false(json_object_get(run, "sanitizers")) ? ", no sanitizers" : "",
               flag_at(run, "interrupted") ? ", interrupted" : "");
  }
  fputs("<p>layoutfuzz " LF_VERSION "</p>\n</footer>\n", to);
}

void write_html(FILE *to, const json_t *report) {
  put_head(to, report);
  fputs("<body>\n", to);
  put_banner(to, report);
  fputs("<main>\n", to);
  put_findings(to, report);
  html_survey(to, report);
  html_coverage(to, report);
  fputs("</main>\n", to);
  put_footer(to, report);
  fputs("</body>\n</html>\n", to);
}
