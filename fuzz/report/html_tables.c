/* The two tables of operands against traits: what happened, and how often it was tried. */
#include "fuzz/report/html.h"

#include <string.h>

/* A target's traits as keys: in their usual order, then any that this version does not know. */
static json_t *columns_of(const json_t *entry) {
  json_auto_t *seen = json_object();
  json_t *columns = json_object();
  EACH_MEMBER(name, row, json_object_get(entry, "traits")) json_object_update(seen, row);
  EACH_MEMBER(variant, table, json_object_get(entry, "survey")) {
    EACH_MEMBER(name, row, table) json_object_update(seen, row);
  }
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (json_object_get(seen, TRAIT_NAMES[bit]))
      json_object_set_new(columns, TRAIT_NAMES[bit], json_true());
  json_object_update_missing(columns, seen);
  return columns;
}

/* The cell is a word of the survey, a count of cases, or NULL. */
static void put_cell(text_buffer *to, const json_t *entry, const char *trait, const json_t *cell) {
  put_markup(to, "<td data-trait=\"%s\"", trait);
  if (json_is_string(cell)) {
    const char *word = json_string_value(cell);
    const char *failure = strstr(word, "refused") ? "declined" : "failed";
    put_markup(to, " class=\"%s\">%s</td>", strcmp(word, "ok") == 0 ? "passed" : failure, word);
  } else if (cell) {
    const json_int_t count = json_integer_value(cell);
    const double share = (double)count / (double)max64(max64(judged_cases(entry), count), 1);
    text_add(to, " class=\"count\" style=\"--share:%.0f%%\">%lld</td>", 100 * share, count);
  } else {
    put_markup(to, " class=\"quiet untried\">&ndash;</td>");
  }
}

static void put_table(text_buffer *to, const json_t *entry, const json_t *table) {
  json_auto_t *columns = columns_of(entry);
  if (!json_object_size(columns)) {
    put_markup(to, "<p class=\"quiet\">No judged case had any trait.</p>\n");
    return;
  }
  put_markup(to, HTML_TABLE_BEGIN "<tr><th scope=\"col\">operand</th>");
  EACH_MEMBER(trait, unused, columns) put_markup(to, "<th scope=\"col\">%s</th>", trait);
  EACH_MEMBER(name, row, table) {
    put_markup(to, "</tr>\n<tr><th scope=\"row\">%s</th>", name);
    EACH_MEMBER(trait, unused, columns) put_cell(to, entry, trait, json_object_get(row, trait));
  }
  put_markup(to, "</tr>" HTML_TABLE_END);
}

static void begin_card(text_buffer *to, const json_t *entry) {
  put_markup(to, "<div class=\"card grid\">\n<h3>%s</h3>\n", text_at(entry, "name"));
}

static bool fails_when_contiguous(const json_t *report, const json_t *entry, const char *variant) {
  EACH_AT(found, report, "findings") {
    if (is_finding_of(found, entry) && strcmp(text_at(found, "variant"), variant) == 0 &&
        !length_at(found, "traits"))
      return true;
  }
  return false;
}

void html_survey(text_buffer *to, const json_t *report) {
  EACH_AT(entry, report, "targets") {
    const json_t *survey = json_object_get(entry, "survey");
    begin_card(to, entry);
    if (*text_at(entry, "signature"))
      put_markup(to, "<p class=\"quiet\"><code>%s</code></p>\n", text_at(entry, "signature"));
    if (!json_object_size(survey))
      put_markup(to, "<p class=\"quiet\">The run recorded no survey.</p>\n");
    EACH_MEMBER(variant, table, survey) {
      if (json_object_size(survey) > 1) put_markup(to, "<h4>variant %s</h4>\n", variant);
      if (fails_when_contiguous(report, entry, variant))
        put_markup(to,
                   "<p class=\"warning\">It fails with %s operands too, so ok says "
                   "only that the trait is not to blame.</p>\n",
                   plain_word(entry));
      put_table(to, entry, table);
    }
    put_markup(to, "</div>\n");
  }
}

static void put_bounds(text_buffer *to, const json_t *bounds) {
  put_markup(to, "<p class=\"quiet\">Exhaustive, %s",
             flag_at(bounds, "complete") ? "complete" : "incomplete");
  if (integer_at(bounds, "total") > 0)
    put_markup(to, " (%lld cases in all)", integer_at(bounds, "total"));
  put_markup(to,
             ": one operand at a time, with rank up to %lld, the first %lld values of each dim, "
             "strides within &plusmn;%lld and offsets up to %lld.</p>\n",
             integer_at(bounds, "max_rank"), integer_at(bounds, "max_extent"),
             integer_at(bounds, "max_stride"), integer_at(bounds, "max_offset"));
}

void html_coverage(text_buffer *to, const json_t *report) {
  EACH_AT(entry, report, "targets") {
    begin_card(to, entry);
    text_add(to, "<p class=\"quiet\">%lld cases in %.1f s: %lld judged, %s.</p>\n",
             integer_at(entry, "cases"), json_number_value(json_object_get(entry, "seconds")),
             judged_cases(entry), unjudged_text(entry).text);
    EACH_AT(reason, entry, "reasons") {
      put_markup(to, "<p class=\"quiet reason\">%lld %s: <code>%s</code></p>\n",
                 integer_at(reason, "cases"), text_at(reason, "kind"), text_at(reason, "text"));
    }
    if (json_is_object(json_object_get(entry, "exhaustive")))
      put_bounds(to, json_object_get(entry, "exhaustive"));
    if (json_is_object(json_object_get(entry, "traits")))
      put_table(to, entry, json_object_get(entry, "traits"));
    put_markup(to, "</div>\n");
  }
}
