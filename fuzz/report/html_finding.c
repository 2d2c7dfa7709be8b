/* A finding's card: what went wrong, on which layout, why, and what to do next. */
#include "fuzz/report/html.h"

void html_badges(FILE *to, const json_t *json) {
  const char *status = flag_at(json, "known") ? "known" : "new";
  put_markup(to, "<span class=\"badge %s\">%s</span> ", status, status);
  put_markup(to, "<span class=\"severity %s\" title=\"severity\">%s</span> ",
             text_at(json, "severity"), text_at(json, "severity"));
}

static void put_heading(FILE *to, const json_t *entry, const json_t *json) {
  fputs("<h3>", to);
  html_badges(to, json);
  put_markup(to,
             "%s: <span class=\"verdict\">%s</span> with %s</h3>\n<p class=\"quiet\">variant %s",
             text_at(json, "target"), text_at(json, "verdict"), text_at(json, "cause"),
             text_at(json, "variant"));
  if (*text_at(entry, "file")) {
    put_markup(to, " &middot; <span class=\"place\">%s", text_at(entry, "file"));
    if (integer_at(entry, "line") > 0) put_markup(to, ":%lld", integer_at(entry, "line"));
    fputs("</span>", to);
  }
  if (integer_at(json, "found_after"))
    put_markup(to, " &middot; found at case %lld", integer_at(json, "found_after"));
  put_markup(to, "</p>\n<p class=\"detail\">%s</p>\n", finding_detail(json));
}

static void put_field(FILE *to, const char *label, const char *text) {
  if (*text) put_markup(to, "<dt>%s</dt><dd>%s</dd>\n", label, text);
}

static void put_tensor(FILE *to, const json_t *tensor) {
  put_markup(to, "<dd><code><b>%s</b>: %s %s, %s</code>", text_at(tensor, "name"),
             text_at(tensor, "dtype"), text_at(tensor, "shape"), text_at(tensor, "layout"));
  if (*text_at(tensor, "recipe"))
    put_markup(to, " <code class=\"recipe\">%s</code>", text_at(tensor, "recipe"));
  fputs("</dd>\n", to);
}

static bool is_odd(const json_t *tensor) {
  return json_array_size(json_object_get(tensor, "traits")) > 0;
}

static void put_layouts(FILE *to, const json_t *explanation) {
  const json_t *tensors = json_object_get(explanation, "tensors"), *tensor;
  size_t i, odd = 0, plain = 0;
  json_array_foreach(tensors, i, tensor) {
    if (!is_odd(tensor)) continue;
    if (!odd++) fputs("<dt>Layout</dt>", to);
    put_tensor(to, tensor);
  }
  const json_t *nearest = json_object_get(explanation, "nearest_passing");
  if (json_is_object(nearest)) {
    fputs("<dt>Passes as</dt>", to);
    put_tensor(to, nearest);
  }
  json_array_foreach(tensors, i, tensor) {
    if (is_odd(tensor)) continue;
    fputs(plain++ ? ", " : "<dt>Contiguous</dt><dd><code>", to);
    put_markup(to, "<b>%s</b>: %s %s", text_at(tensor, "name"), text_at(tensor, "dtype"),
               text_at(tensor, "shape"));
  }
  if (plain) fputs("</code></dd>\n", to);
  put_field(to, "Scalars", text_at(explanation, "scalars"));
  put_field(to, "State", text_at(explanation, "state"));
  if (integer_at(explanation, "earlier_cases"))
    put_markup(to,
               "<dt>State</dt><dd>It fails only after earlier calls; the case lists %lld.</dd>\n",
               integer_at(explanation, "earlier_cases"));
}

static void put_values(FILE *to, const json_t *table) {
  const json_t *rows = json_object_get(table, "rows"), *row;
  size_t i;
  put_markup(to,
             "<dd class=\"values\">" HTML_TABLE_BEGIN
             "<tr><th>%s</th><th>expected</th><th>actual</th><td></td></tr>\n",
             text_at(table, "operand"));
  json_array_foreach(rows, i, row) {
    const char *mark = text_at(row, "mark");
    put_markup(to, "<tr class=\"%s\"><th>%s</th><td>%s</td><td>%s</td><td>%s</td></tr>\n",
               *mark ? "differs" : "agrees", text_at(row, "index"), text_at(row, "expected"),
               text_at(row, "actual"), mark);
  }
  fputs(HTML_TABLE_END, to);
  if (integer_at(table, "elements") > (json_int_t)json_array_size(rows))
    put_markup(to, "<p class=\"quiet\">The first that differ, of %lld elements.</p>",
               integer_at(table, "elements"));
  fputs("</dd>\n", to);
}

static void put_evidence(FILE *to, const json_t *explanation) {
  const json_t *item;
  size_t i;
  json_array_foreach(json_object_get(explanation, "diagnoses"), i, item)
      put_field(to, i ? "Or" : "Diagnosis", text_at(item, "text"));
  put_field(to, "Compared with", text_at(explanation, "compared_with"));
  put_field(to, "Needs values", text_at(explanation, "needs_values"));
  put_field(to, "Tolerance", text_at(explanation, "tolerance"));
  json_array_foreach(json_object_get(explanation, "frames"), i, item) {
    if (i == 0) fputs("<dt>Where</dt>", to);
    put_markup(to, "<dd><code>%s</code></dd>\n", json_string_value(item));
  }
  put_layouts(to, explanation);
  html_pictures(to, json_object_get(explanation, "pictures"));
  json_array_foreach(json_object_get(explanation, "values"), i, item) {
    if (i == 0) fputs("<dt>Values</dt>", to);
    put_values(to, item);
  }
}

static void put_other_witnesses(FILE *to, const json_t *json) {
  const json_t *one;
  size_t i, count = 0;
  json_array_foreach(json_object_get(json, "witnesses"), i, one) {
    if (!is_other_witness(json, one)) continue;
    if (!count++) fputs("<dt>Also with</dt><dd>", to);
    put_markup(to, "<span class=\"chip\">%s%s</span> ", text_at(one, "cause"),
               flag_at(one, "known") && !flag_at(json, "known") ? " (known)" : "");
  }
  if (count) fputs("</dd>\n", to);
}

void html_finding(FILE *to, const json_t *report, const json_t *json, json_int_t number) {
  const json_t *explanation = json_object_get(json, "explanation");
  put_markup(to, "<article class=\"card finding %s\" id=\"finding-%lld\">\n",
             flag_at(json, "known") ? "known" : "new", number);
  put_heading(to, target_named(report, text_at(json, "target")), json);
  fputs("<dl>\n", to);
  put_evidence(to, explanation);
  put_other_witnesses(to, json);
  put_field(to, "Usual fix", text_at(explanation, "fix"));
  put_markup(to, "<dt>Next</dt><dd><pre class=\"next\">%s</pre></dd>\n</dl>\n</article>\n",
             text_at(json, "next"));
}
