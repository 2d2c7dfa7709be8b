/* Draws an explanation in the terminal. */
#include "fuzz/explain/explain.h"

#include <string.h>

enum { INDENT = 13 };

const circumstance CIRCUMSTANCES[] = {{"inner_operation", "inside", "Inner operation"},
                                      {"blame", "blame", "Blame"},
                                      {"variation", "varied", "Varied from the example"},
                                      {"compared_with", "oracle", "Compared with"},
                                      {"needs_values", "needs", "Needs values"},
                                      {"tolerance", "tolerance", "Tolerance"},
                                      {0}};

void print_wrapped(FILE *to, size_t width, const char *label, const char *format, ...) {
  TEXT_BUFFER(line);
  va_list args;
  va_start(args, format);
  const char *text = text_add_list(&line, format, args);
  va_end(args);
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

static void print_if_any(FILE *to, const char *label, const char *text) {
  if (*text) print_field(to, label, "%s", text);
}

static void print_tensor(FILE *to, const char *label, const json_t *tensor) {
  TEXT_BUFFER(line);
  text_add(&line, "%s: %s %s, %s", text_at(tensor, "name"), text_at(tensor, "dtype"),
           text_at(tensor, "shape"), text_at(tensor, "layout"));
  const char *recipe = text_at(tensor, "recipe");
  const bool fits = INDENT + line.length + strlen(recipe) + 3 <= SCREEN_WIDTH;
  print_command(to, label, "%s%s= %s", line.chars, fits ? " " : "\n   ", recipe);
}

static void print_layouts(FILE *to, const json_t *explanation, bool all) {
  TEXT_BUFFER(plain);
  TEXT_BUFFER(absent);
  int odd = 0, plainest = 0;
  EACH_AT(tensor, explanation, "tensors") {
    if (flag_at(tensor, "plainest")) continue;
    if (flag_at(tensor, "absent"))
      text_join(&absent, ", ", "%s", text_at(tensor, "name"));
    else if (!length_at(tensor, "traits"))
      text_join(&plain, ", ", "%s %s %s", text_at(tensor, "name"), text_at(tensor, "dtype"),
                text_at(tensor, "shape"));
    else if (all || lists(json_object_get(explanation, "operands"), text_at(tensor, "name")))
      print_tensor(to, odd++ ? "" : "layout", tensor);
  }
  if (all || !length_at(explanation, "traits")) {
    EACH_AT(tensor, explanation, "tensors") {
      if (flag_at(tensor, "plainest")) print_tensor(to, plainest++ ? "" : "plainest", tensor);
    }
    print_if_any(to, "contiguous", text_of(&plain));
  }
  print_if_any(to, "absent", text_of(&absent));
  if (all) print_if_any(to, "scalars", text_at(explanation, "scalars"));
  print_if_any(to, "state", text_at(explanation, "state"));
  const json_int_t earlier = integer_at(explanation, "earlier_cases");
  if (earlier)
    print_field(to, "state", "it fails only after %lld earlier call%s, listed under \"before\"",
                earlier, earlier > 1 ? "s" : "");
}

static void print_summary(FILE *to, const json_t *explanation, bool all) {
  fprintf(to, "%s, variant %s: %s with %s\n", text_at(explanation, "target"),
          text_at(explanation, "variant"), text_at(explanation, "verdict"),
          text_at(explanation, "cause"));
  print_field(to, "what", "%s", text_at(explanation, "detail"));
  EACH_AT(frame, explanation, "frames") {
    print_field(to, frame_index ? "" : "where", "%s", json_string_value(frame));
    if (!all) break;
  }
  print_layouts(to, explanation, all);
  EACH_AT(diagnosis, explanation, "diagnoses") {
    print_field(to, diagnosis_index ? "or" : "diagnosis", "%s", text_at(diagnosis, "text"));
    if (!all) break;
  }
  for (const circumstance *part = CIRCUMSTANCES; part->key; part++)
    print_if_any(to, part->label, text_at(explanation, part->key));
}

void print_explanation_briefly(FILE *to, const json_t *explanation) {
  print_summary(to, explanation, false);
}

/* A picture has three lines: where each cell is, what is there, and what happened to it. */
enum { PLACE, CONTENT, MARK, PICTURE_LINES };

static void describe_cell(const json_t *cell, text_buffer lines[PICTURE_LINES]) {
  if (json_object_get(cell, "skip")) {
    text_add(&lines[CONTENT], "..%lld..", integer_at(cell, "skip"));
    return;
  }
  text_add(&lines[PLACE], "%lld", integer_at(cell, "at"));
  for (const char *c = text_at(cell, "index"); *c; c++)
    if (*c != ' ') text_add(&lines[CONTENT], "%c", *c);
  if (json_object_get(cell, "more")) text_add(&lines[CONTENT], "+%lld", integer_at(cell, "more"));
  if (!lines[CONTENT].length) text_add(&lines[CONTENT], ".");
  if (*text_at(cell, "mark")) text_add(&lines[MARK], "^%s", text_at(cell, "mark"));
}

static void flush_rows(FILE *to, text_buffer rows[PICTURE_LINES]) {
  for (text_buffer *row = rows; row < rows + PICTURE_LINES; text_free(row++)) {
    size_t length = row->length;
    while (length && row->chars[length - 1] == ' ') length--;
    if (length) fprintf(to, "%*s%.*s\n", INDENT, "", (int)length, row->chars);
  }
}

static void print_picture(FILE *to, const json_t *picture) {
  if (!length_at(picture, "cells")) return;
  print_field(to, "storage", "%sof %s: each %s, and the element that %s there (. is a gap)",
              flag_at(picture, "partial") ? "part " : "", text_at(picture, "operand"),
              flag_at(picture, "in_bytes") ? "byte" : "place",
              flag_at(picture, "in_bytes") ? "starts" : "lies");
  if (integer_at(picture, "overread"))
    print_field(to, "", "%lld bytes after each run of elements may be read",
                integer_at(picture, "overread"));
  text_buffer rows[PICTURE_LINES] = {0};
  EACH_AT(cell, picture, "cells") {
    text_buffer lines[PICTURE_LINES] = {0};
    describe_cell(cell, lines);
    int64_t width = 0;
    for (int i = 0; i < PICTURE_LINES; i++) width = max64(width, (int64_t)lines[i].length);
    if (INDENT + (int64_t)rows[PLACE].length + width > SCREEN_WIDTH) flush_rows(to, rows);
    for (int i = 0; i < PICTURE_LINES; text_free(&lines[i++]))
      text_add(&rows[i], "%-*s", (int)width + 2, text_of(&lines[i]));
  }
  flush_rows(to, rows);
}

static int column_width(const json_t *table, const char *key, const char *heading) {
  int64_t width = (int64_t)strlen(heading);
  EACH_AT(row, table, "rows") width = max64(width, (int64_t)strlen(text_at(row, key)));
  return (int)width;
}

static void print_values(FILE *to, const json_t *table) {
  const int index_width = column_width(table, "index", text_at(table, "operand"));
  const int expected_width = column_width(table, "expected", "expected");
  const int actual_width = column_width(table, "actual", "actual");
  fprintf(to, "  %-*s %-*s  %-*s  actual\n", INDENT - 3, "values", index_width,
          text_at(table, "operand"), expected_width, "expected");
  EACH_AT(row, table, "rows") {
    const char *mark = text_at(row, "mark");
    fprintf(to, "%*s%-*s  %-*s  %-*s%s\n", INDENT, "", index_width, text_at(row, "index"),
            expected_width, text_at(row, "expected"), *mark ? actual_width + 2 : 0,
            text_at(row, "actual"), mark);
  }
  const json_int_t elements = integer_at(table, "elements");
  if (elements > (json_int_t)length_at(table, "rows"))
    fprintf(to, "%*s(the first that differ, of %lld elements)\n", INDENT, "", elements);
}

void print_explanation(FILE *to, const json_t *explanation) {
  print_summary(to, explanation, true);
  const json_t *nearest = json_object_get(explanation, "nearest_passing");
  if (json_is_object(nearest)) print_tensor(to, "passes as", nearest);
  EACH_AT(picture, explanation, "pictures") print_picture(to, picture);
  EACH_AT(table, explanation, "values") print_values(to, table);
  print_field(to, "usual fix", "%s", text_at(explanation, "fix"));
}
