/* The two tables of operands against traits: what happened, and how often it was tried. */
#include "fuzz/report/html.h"

#include "fuzz/report/reasons.h"

#include <stdlib.h>
#include <string.h>

/* Adds the traits that a table's rows have, as keys. */
static void collect_traits(json_t *seen, json_t *table) {
  const char *name;
  json_t *row;
  json_object_foreach(table, name, row) json_object_update(seen, row);
}

/* A target's traits as keys: in their usual order, then any that this version does not know. */
static json_t *columns_of(const json_t *entry) {
  json_t *seen = json_object(), *columns = json_object(), *table;
  const char *variant;
  collect_traits(seen, json_object_get(entry, "traits"));
  json_object_foreach(json_object_get(entry, "survey"), variant, table) collect_traits(seen, table);
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (json_object_get(seen, TRAIT_NAMES[bit]))
      json_object_set_new(columns, TRAIT_NAMES[bit], json_true());
  json_object_update_missing(columns, seen);
  json_decref(seen);
  return columns;
}

/* A cell follows "<td" and its trait's name. */
static void put_survey_cell(FILE *to, const json_t *cell, const json_t *entry) {
  (void)entry;
  const char *word = json_string_value(cell);
  const char *failure = strstr(word, "refused") ? "declined" : "failed";
  put_markup(to, " class=\"%s\">%s</td>", strcmp(word, "ok") == 0 ? "passed" : failure, word);
}

static void put_count_cell(FILE *to, const json_t *cell, const json_t *entry) {
  const json_int_t count = json_integer_value(cell);
  const double share = (double)count / (double)max64(max64(judged_cases(entry), count), 1);
  fprintf(to, " class=\"count\" style=\"--share:%.0f%%\">%lld</td>", 100 * share, count);
}

static void put_table(FILE *to, const json_t *entry, json_t *table,
                      void (*put_cell)(FILE *to, const json_t *cell, const json_t *entry)) {
  json_t *columns = columns_of(entry), *row, *unused;
  const char *name, *trait;
  if (!json_object_size(columns)) {
    fputs("<p class=\"quiet\">No judged case had any trait.</p>\n", to);
    json_decref(columns);
    return;
  }
  fputs(HTML_TABLE_BEGIN "<tr><th scope=\"col\">operand</th>", to);
  json_object_foreach(columns, trait, unused) put_markup(to, "<th scope=\"col\">%s</th>", trait);
  json_object_foreach(table, name, row) {
    put_markup(to, "</tr>\n<tr><th scope=\"row\">%s</th>", name);
    json_object_foreach(columns, trait, unused) {
      put_markup(to, "<td data-trait=\"%s\"", trait);
      if (json_object_get(row, trait))
        put_cell(to, json_object_get(row, trait), entry);
      else
        fputs(" class=\"quiet untried\">&ndash;</td>", to);
    }
  }
  fputs("</tr>" HTML_TABLE_END, to);
  json_decref(columns);
}

static void begin_card(FILE *to, const json_t *entry) {
  put_markup(to, "<div class=\"card grid\">\n<h3>%s</h3>\n", text_at(entry, "name"));
}

static bool fails_when_contiguous(const json_t *report, const json_t *entry, const char *variant) {
  const json_t *json;
  size_t i;
  json_array_foreach(json_object_get(report, "findings"), i, json) {
    if (is_finding_of(json, entry) && strcmp(text_at(json, "variant"), variant) == 0 &&
        !json_array_size(json_object_get(json, "traits")))
      return true;
  }
  return false;
}

void html_survey(FILE *to, const json_t *report) {
  fputs("<section id=\"survey\">\n<h2>Survey</h2>\n<p class=\"quiet\">What each operand did with "
        "each trait. * only together with another trait or operand; &ndash; not allowed, not "
        "possible or not reached.</p>\n",
        to);
  const json_t *entry;
  size_t i;
  json_array_foreach(json_object_get(report, "targets"), i, entry) {
    json_t *survey = json_object_get(entry, "survey"), *table;
    const char *variant;
    begin_card(to, entry);
    if (*text_at(entry, "signature"))
      put_markup(to, "<p class=\"quiet\"><code>%s</code></p>\n", text_at(entry, "signature"));
    if (!json_object_size(survey))
      fputs("<p class=\"quiet\">The run recorded no survey.</p>\n", to);
    json_object_foreach(survey, variant, table) {
      if (json_object_size(survey) > 1) put_markup(to, "<h4>variant %s</h4>\n", variant);
      if (fails_when_contiguous(report, entry, variant))
        fputs("<p class=\"warning\">It fails with contiguous operands too, so ok says only that "
              "the trait is not to blame.</p>\n",
              to);
      put_table(to, entry, table, put_survey_cell);
    }
    fputs("</div>\n", to);
  }
  fputs("</section>\n", to);
}

static void put_bounds(FILE *to, const json_t *limits) {
  put_markup(to, "<p class=\"quiet\">Exhaustive, %s",
             flag_at(limits, "complete") ? "complete" : "incomplete");
  if (integer_at(limits, "total") > 0)
    put_markup(to, " (%lld cases in all)", integer_at(limits, "total"));
  put_markup(to,
             ": one operand at a time, with rank up to %lld, the first %lld values of each dim, "
             "strides within &plusmn;%lld and offsets up to %lld.</p>\n",
             integer_at(limits, "max_rank"), integer_at(limits, "max_extent"),
             integer_at(limits, "max_stride"), integer_at(limits, "max_offset"));
}

static void put_reasons(FILE *to, const json_t *entry) {
  const reason_list reasons = target_reasons(entry);
  for (const reason *r = reasons.items; r < reasons.items + reasons.count; r++)
    put_markup(to, "<p class=\"quiet reason\">%lld %s: <code>%s</code></p>\n", r->cases, r->kind,
               r->text);
  free(reasons.items);
}

void html_coverage(FILE *to, const json_t *report) {
  fputs(
      "<section id=\"coverage\">\n<h2>Coverage of traits</h2>\n<p class=\"quiet\">The judged cases "
      "in which each operand had each trait. A bar is their share of all judged cases.</p>\n",
      to);
  const json_t *entry;
  size_t i;
  json_array_foreach(json_object_get(report, "targets"), i, entry) {
    begin_card(to, entry);
    fprintf(to, "<p class=\"quiet\">%lld cases in %.1f s: %lld judged, %s.</p>\n",
            integer_at(entry, "cases"), json_number_value(json_object_get(entry, "seconds")),
            judged_cases(entry), unjudged_text(entry).text);
    put_reasons(to, entry);
    if (json_is_object(json_object_get(entry, "exhaustive")))
      put_bounds(to, json_object_get(entry, "exhaustive"));
    if (json_is_object(json_object_get(entry, "traits")))
      put_table(to, entry, json_object_get(entry, "traits"), put_count_cell);
    fputs("</div>\n", to);
  }
  fputs("</section>\n", to);
}
