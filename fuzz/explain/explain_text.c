/* Draws an explanation in the terminal. */
#include "fuzz/explain/explain.h"

#include <inttypes.h>
#include <string.h>

enum { INDENT = 13, WIDTH = 100 };

phrase joined(const json_t *list, const char *separator) {
  phrase out = {""};
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *text = json_string_value(json_array_get(list, i));
    APPEND(out.text, "%s%s", i ? separator : "", text ? text : "");
  }
  return out;
}

static void print_wrapped(FILE *to, const char *label, const char *text, size_t width) {
  fprintf(to, "  %-*s ", INDENT - 3, label);
  for (size_t column = INDENT; *text; text++, column++) {
    const unsigned char c = (unsigned char)*text;
    if (c == '\n' || (c == ' ' && column + 1 + strcspn(text + 1, " \n") > width)) {
      fprintf(to, "\n%*s", INDENT, "");
      column = INDENT - 1;
    } else {
      fprintf(to, c < ' ' || c == 0x7f ? "\\x%02x" : "%c", c);
    }
  }
  fputc('\n', to);
}

void print_field(FILE *to, const char *label, const char *format, ...) {
  TEXT_BUFFER(line);
  va_list args;
  va_start(args, format);
  print_wrapped(to, label, text_add_list(&line, format, args), WIDTH);
  va_end(args);
}

void print_command(FILE *to, const char *label, const char *format, ...) {
  TEXT_BUFFER(line);
  va_list args;
  va_start(args, format);
  print_wrapped(to, label, text_add_list(&line, format, args), SIZE_MAX);
  va_end(args);
}

static void print_tensor(FILE *to, const char *label, const json_t *tensor) {
  const path line = path_of("%s: %s %s, %s", text_at(tensor, "name"), text_at(tensor, "dtype"),
                            text_at(tensor, "shape"), text_at(tensor, "layout"));
  const char *recipe = text_at(tensor, "recipe");
  const bool fits = INDENT + strlen(line.text) + strlen(recipe) + 3 <= WIDTH;
  print_command(to, label, "%s%s= %s", line.text, fits ? " " : "\n   ", recipe);
}

static void print_layouts(FILE *to, const json_t *explanation, bool all) {
  const json_t *at_fault = json_object_get(explanation, "operands"), *tensor;
  const bool none_odd = json_array_size(json_object_get(explanation, "traits")) == 0;
  path plain = {""};
  const char *label = "layout";
  size_t i;
  json_array_foreach(json_object_get(explanation, "tensors"), i, tensor) {
    const bool is_odd = json_array_size(json_object_get(tensor, "traits")) > 0;
    if (is_odd && (all || lists(at_fault, text_at(tensor, "name")))) {
      print_tensor(to, label, tensor);
      label = "";
    } else if (!is_odd) {
      APPEND(plain.text, "%s%s %s %s", plain.text[0] ? ", " : "", text_at(tensor, "name"),
             text_at(tensor, "dtype"), text_at(tensor, "shape"));
    }
  }
  if (plain.text[0] && (all || none_odd)) print_field(to, "contiguous", "%s", plain.text);
  if (all && *text_at(explanation, "scalars"))
    print_field(to, "scalars", "%s", text_at(explanation, "scalars"));
  if (*text_at(explanation, "state")) print_field(to, "state", "%s", text_at(explanation, "state"));
  const json_int_t earlier = json_integer_value(json_object_get(explanation, "earlier_cases"));
  if (earlier)
    print_field(to, "state", "it fails only after %d earlier call%s, listed under \"before\"",
                (int)earlier, earlier > 1 ? "s" : "");
}

static void print_summary(FILE *to, const json_t *explanation, bool all) {
  fprintf(to, "%s, variant %s: %s with %s\n", text_at(explanation, "target"),
          text_at(explanation, "variant"), text_at(explanation, "verdict"),
          text_at(explanation, "cause"));
  print_field(to, "what", "%s", text_at(explanation, "detail"));
  const json_t *item;
  size_t i;
  json_array_foreach(json_object_get(explanation, "frames"), i, item) {
    if (all || i == 0) print_field(to, i ? "" : "where", "%s", json_string_value(item));
  }
  print_layouts(to, explanation, all);
  json_array_foreach(json_object_get(explanation, "diagnoses"), i, item) {
    if (all || i == 0) print_field(to, i ? "or" : "diagnosis", "%s", text_at(item, "text"));
  }
  if (*text_at(explanation, "compared_with"))
    print_field(to, "oracle", "%s", text_at(explanation, "compared_with"));
  if (*text_at(explanation, "needs_values"))
    print_field(to, "needs", "%s", text_at(explanation, "needs_values"));
  if (*text_at(explanation, "tolerance"))
    print_field(to, "tolerance", "%s", text_at(explanation, "tolerance"));
}

void print_explanation_briefly(FILE *to, const json_t *explanation) {
  print_summary(to, explanation, false);
}

/* A cell's three lines: where it is, what is there, and what happened to it. */
static void describe_cell(const json_t *cell, phrase lines[3]) {
  const json_t *skip = json_object_get(cell, "skip"), *more = json_object_get(cell, "more");
  memset(lines, 0, 3 * sizeof *lines);
  if (skip) {
    PRINT_TO(lines[1].text, "..%" PRId64 "..", (int64_t)json_integer_value(skip));
    return;
  }
  PRINT_TO(lines[0].text, "%" PRId64, (int64_t)json_integer_value(json_object_get(cell, "at")));
  for (const char *c = text_at(cell, "index"); *c; c++)
    if (*c != ' ') APPEND(lines[1].text, "%c", *c);
  if (more) APPEND(lines[1].text, "+%d", (int)json_integer_value(more));
  if (!lines[1].text[0]) PRINT_TO(lines[1].text, ".");
  if (*text_at(cell, "mark")) PRINT_TO(lines[2].text, "^%s", text_at(cell, "mark"));
}

static void flush_rows(FILE *to, path rows[3]) {
  for (int line = 0; line < 3; line++) {
    size_t length = strlen(rows[line].text);
    while (length && rows[line].text[length - 1] == ' ') length--;
    if (length) fprintf(to, "%*s%.*s\n", INDENT, "", (int)length, rows[line].text);
    rows[line].text[0] = '\0';
  }
}

static void print_picture(FILE *to, const json_t *picture) {
  const json_t *cells = json_object_get(picture, "cells"), *cell;
  if (json_array_size(cells) == 0) return;
  print_field(to, "storage", "%sof %s: each place, and the element that lies there (. is a gap)",
              json_is_true(json_object_get(picture, "partial")) ? "part " : "",
              text_at(picture, "operand"));
  path rows[3] = {0};
  size_t i;
  json_array_foreach(cells, i, cell) {
    phrase lines[3];
    describe_cell(cell, lines);
    int64_t width = 0;
    for (int line = 0; line < 3; line++) width = max64(width, (int64_t)strlen(lines[line].text));
    if (INDENT + (int64_t)strlen(rows[0].text) + width > WIDTH) flush_rows(to, rows);
    for (int line = 0; line < 3; line++)
      APPEND(rows[line].text, "%-*s", (int)width + 2, lines[line].text);
  }
  flush_rows(to, rows);
}

static void print_values(FILE *to, const json_t *table) {
  const json_t *rows = json_object_get(table, "rows"), *row;
  static const char *const keys[] = {"index", "expected", "actual"};
  int64_t widths[] = {(int64_t)strlen(text_at(table, "operand")), 8, 6};
  size_t i;
  json_array_foreach(rows, i, row) {
    for (int k = 0; k < 3; k++)
      widths[k] = max64(widths[k], (int64_t)strlen(text_at(row, keys[k])));
  }
  fprintf(to, "  %-*s %-*s  %-*s  actual\n", INDENT - 3, "values", (int)widths[0],
          text_at(table, "operand"), (int)widths[1], "expected");
  json_array_foreach(rows, i, row) {
    const char *mark = text_at(row, "mark");
    fprintf(to, "%*s%-*s  %-*s  %-*s%s\n", INDENT, "", (int)widths[0], text_at(row, "index"),
            (int)widths[1], text_at(row, "expected"), *mark ? (int)widths[2] + 2 : 0,
            text_at(row, "actual"), mark);
  }
  const int64_t elements = json_integer_value(json_object_get(table, "elements"));
  if (elements > (int64_t)json_array_size(rows))
    fprintf(to, "%*s(the first that differ, of %" PRId64 " elements)\n", INDENT, "", elements);
}

void print_explanation(FILE *to, const json_t *explanation) {
  print_summary(to, explanation, true);
  const json_t *nearest = json_object_get(explanation, "nearest_passing"), *item;
  if (json_is_object(nearest)) print_tensor(to, "passes as", nearest);
  size_t i;
  json_array_foreach(json_object_get(explanation, "pictures"), i, item) print_picture(to, item);
  json_array_foreach(json_object_get(explanation, "values"), i, item) print_values(to, item);
  print_field(to, "usual fix", "%s", text_at(explanation, "fix"));
}
