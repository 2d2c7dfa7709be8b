/* A card for each finding: what went wrong, on which layout, why, and what to do next. */
#include "fuzz/report/html.h"

static const char *status_of(const json_t *found) {
  return flag_at(found, "known") ? "known" : "new";
}

static void put_badges(text_buffer *to, const json_t *found) {
  put_markup(to, "<span class=\"badge %s\">%s</span> ", status_of(found), status_of(found));
  put_markup(to, "<span class=\"severity %s\" title=\"severity\">%s</span> ",
             text_at(found, "severity"), text_at(found, "severity"));
}

static void put_heading(text_buffer *to, const json_t *entry, const json_t *found) {
  put_markup(to, "<h3>");
  put_badges(to, found);
  put_markup(to,
             "%s: <span class=\"verdict\">%s</span> with %s</h3>\n<p class=\"quiet\">variant %s",
             text_at(found, "target"), text_at(found, "verdict"), text_at(found, "cause"),
             text_at(found, "variant"));
  if (*text_at(entry, "file")) {
    put_markup(to, " &middot; <span class=\"place\">%s", text_at(entry, "file"));
    if (integer_at(entry, "line") > 0) put_markup(to, ":%lld", integer_at(entry, "line"));
    put_markup(to, "</span>");
  }
  if (integer_at(found, "found_after"))
    put_markup(to, " &middot; found at case %lld", integer_at(found, "found_after"));
  put_markup(to, "</p>\n<p class=\"detail\">%s</p>\n", text_at(found, "detail"));
}

static void put_field(text_buffer *to, const char *label, const char *text) {
  if (*text) put_markup(to, "<dt>%s</dt><dd>%s</dd>\n", label, text);
}

/* The label may be NULL. */
static void put_tensor(text_buffer *to, const char *label, const json_t *tensor) {
  if (label) put_markup(to, "<dt>%s</dt>", label);
  put_markup(to, "<dd><code><b>%s</b>: %s %s, %s</code>", text_at(tensor, "name"),
             text_at(tensor, "dtype"), text_at(tensor, "shape"), text_at(tensor, "layout"));
  if (*text_at(tensor, "recipe"))
    put_markup(to, " <code class=\"recipe\">%s</code>", text_at(tensor, "recipe"));
  put_markup(to, "</dd>\n");
}

static void put_layouts(text_buffer *to, const json_t *explanation) {
  TEXT_BUFFER(plain);
  TEXT_BUFFER(absent);
  size_t odd = 0, plainest = 0;
  EACH_AT(tensor, explanation, "tensors") {
    if (flag_at(tensor, "plainest")) continue;
    if (flag_at(tensor, "absent"))
      text_join(&absent, ", ", "%s", text_at(tensor, "name"));
    else if (length_at(tensor, "traits"))
      put_tensor(to, odd++ ? NULL : "Layout", tensor);
    else
      put_markup(&plain, "%s<b>%s</b>: %s %s", plain.length ? ", " : "", text_at(tensor, "name"),
                 text_at(tensor, "dtype"), text_at(tensor, "shape"));
  }
  const json_t *nearest = json_object_get(explanation, "nearest_passing");
  if (json_is_object(nearest)) put_tensor(to, "Passes as", nearest);
  EACH_AT(tensor, explanation, "tensors") {
    if (flag_at(tensor, "plainest")) put_tensor(to, plainest++ ? NULL : "Plainest", tensor);
  }
  if (plain.length) text_add(to, "<dt>Contiguous</dt><dd><code>%s</code></dd>\n", plain.chars);
  put_field(to, "Absent", text_of(&absent));
  put_field(to, "Scalars", text_at(explanation, "scalars"));
  put_field(to, "State", text_at(explanation, "state"));
  if (integer_at(explanation, "earlier_cases"))
    put_markup(to,
               "<dt>State</dt><dd>It fails only after earlier calls; the case lists %lld.</dd>\n",
               integer_at(explanation, "earlier_cases"));
}

static void put_values(text_buffer *to, const json_t *table) {
  put_markup(to,
             "<dd class=\"values\">" HTML_TABLE_BEGIN
             "<tr><th>%s</th><th>expected</th><th>actual</th><td></td></tr>\n",
             text_at(table, "operand"));
  EACH_AT(row, table, "rows") {
    put_markup(to, "<tr class=\"%s\"><th>%s</th><td>%s</td><td>%s</td><td>%s</td></tr>\n",
               *text_at(row, "mark") ? "differs" : "agrees", text_at(row, "index"),
               text_at(row, "expected"), text_at(row, "actual"), text_at(row, "mark"));
  }
  put_markup(to, HTML_TABLE_END);
  if (integer_at(table, "elements") > (json_int_t)length_at(table, "rows"))
    put_markup(to, "<p class=\"quiet\">The first that differ, of %lld elements.</p>",
               integer_at(table, "elements"));
  put_markup(to, "</dd>\n");
}

static void put_evidence(text_buffer *to, const json_t *explanation) {
  EACH_AT(diagnosis, explanation, "diagnoses") {
    put_field(to, diagnosis_index ? "Or" : "Diagnosis", text_at(diagnosis, "text"));
  }
  for (const circumstance *part = CIRCUMSTANCES; part->key; part++)
    put_field(to, part->title, text_at(explanation, part->key));
  if (length_at(explanation, "frames")) put_markup(to, "<dt>Where</dt>");
  EACH_AT(frame, explanation, "frames") {
    put_markup(to, "<dd><code>%s</code></dd>\n", json_string_value(frame));
  }
  put_layouts(to, explanation);
  html_pictures(to, explanation);
  if (length_at(explanation, "values")) put_markup(to, "<dt>Values</dt>");
  EACH_AT(table, explanation, "values") put_values(to, table);
}

static void put_card(text_buffer *to, const json_t *report, const json_t *found, size_t number) {
  const json_t *explanation = json_object_get(found, "explanation");
  text_add(to, "<article class=\"card finding %s\" id=\"finding-%zu\">\n", status_of(found),
           number);
  put_heading(to, target_of(report, found), found);
  put_markup(to, "<dl>\n");
  put_evidence(to, explanation);
  if (length_at(found, "witnesses")) put_markup(to, "<dt>Also with</dt><dd>");
  EACH_AT(other, found, "witnesses") {
    put_markup(to, "<span class=\"chip\">%s%s</span> ", text_at(other, "cause"),
               known_suffix(found, other));
  }
  if (length_at(found, "witnesses")) put_markup(to, "</dd>\n");
  TEXT_BUFFER(names);
  put_field(to, "Same cause", put_names(&names, json_object_get(found, "same_cause"), SIZE_MAX));
  put_field(to, "Group", text_at(found, "group"));
  put_field(to, "Usual fix", text_at(explanation, "fix"));
  if (*text_at(found, "short_reproducer"))
    put_markup(to, "<dt>Reproducer</dt><dd><pre class=\"next\">%s</pre></dd>\n",
               text_at(found, "short_reproducer"));
  put_markup(to, "<dt>Next</dt><dd><pre class=\"next\">%s</pre></dd>\n</dl>\n</article>\n",
             text_at(found, "next"));
}

static void put_index(text_buffer *to, const json_t *report) {
  put_markup(to, "<ol class=\"index card\">\n");
  EACH_AT(found, report, "groups") {
    put_markup(to, "<li>");
    put_badges(to, found);
    put_markup(to,
               "<span><a href=\"#finding-%lld\">%s</a> <span class=\"quiet\">%s</span></span>"
               "<span><b>%s</b> with %s</span></li>\n",
               (json_int_t)found_index + 1, text_at(found, "target"), text_at(found, "variant"),
               text_at(found, "verdict"), text_at(found, "cause"));
  }
  put_markup(to, "</ol>\n");
}

void html_findings(text_buffer *to, const json_t *report) {
  if (!length_at(report, "findings"))
    put_markup(to, "<p class=\"card\">None. The tables below show which layouts were tried.</p>\n");
  if (length_at(report, "groups") > 1) put_index(to, report);
  EACH_AT(found, report, "groups") put_card(to, report, found, found_index + 1);
}
