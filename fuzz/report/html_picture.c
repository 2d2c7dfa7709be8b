/* Storage as a row of boxes. Each kind of box has its own border and word, besides its colour. */
#include "fuzz/report/html.h"

#include <string.h>

enum { ELEMENT, GAP, SHARED, FIRST_MARK };

static const struct {
  const char *name, *meaning;
} KINDS[] = {
    {"element", "an element, by its index"},
    {"gap", "a gap"},
    {"shared", "+n: further elements at that place"},
    {"wrong", "a wrong result"},
    {"unwritten", "never written"},
    {"modified", "an input that was changed"},
    {"stray-read", "read, though no element"},
    {"stray-write", "written, though no element"},
};

static int kind_of(const json_t *cell) {
  for (int kind = FIRST_MARK; kind < COUNT_OF(KINDS); kind++)
    if (strcmp(text_at(cell, "mark"), KINDS[kind].name) == 0) return kind;
  return integer_at(cell, "more") ? SHARED : *text_at(cell, "index") ? ELEMENT : GAP;
}

static void put_cell(text_buffer *to, const json_t *cell) {
  const char *kind = KINDS[kind_of(cell)].name;
  if (integer_at(cell, "skip")) {
    put_markup(to, "<li><small></small><span class=\"box gap\">%lld gaps</span></li>",
               integer_at(cell, "skip"));
    return;
  }
  put_markup(to, "<li><small>%lld</small><span class=\"box %s\">%s", integer_at(cell, "at"), kind,
             text_at(cell, "index"));
  if (integer_at(cell, "more")) put_markup(to, " +%lld", integer_at(cell, "more"));
  put_markup(to, "</span>");
  if (*text_at(cell, "mark")) put_markup(to, "<strong>%s</strong>", text_at(cell, "mark"));
  put_markup(to, "</li>");
}

void html_pictures(text_buffer *to, const json_t *explanation) {
  unsigned drawn = 0; /* a bit for each kind of box */
  EACH_AT(picture, explanation, "pictures") {
    if (!length_at(picture, "cells")) continue;
    if (!drawn) put_markup(to, "<dt>Storage</dt>");
    put_markup(to, "<dd><figure><figcaption>%s <code><b>%s</b></code>, %s",
               flag_at(picture, "partial") ? "Part of the memory of" : "The memory of",
               text_at(picture, "operand"),
               flag_at(picture, "in_bytes") ? "with places in bytes" : "place by place");
    if (integer_at(picture, "overread"))
      put_markup(to, "; %lld bytes after each run of elements may be read",
                 integer_at(picture, "overread"));
    put_markup(to, "</figcaption>\n<ol class=\"storage\">");
    EACH_AT(cell, picture, "cells") {
      put_cell(to, cell);
      drawn |= 1U << kind_of(cell);
    }
    put_markup(to, "</ol></figure></dd>\n");
  }
  if (!drawn) return;
  put_markup(to, "<dd><ul class=\"legend\">");
  for (int kind = 0; kind < COUNT_OF(KINDS); kind++)
    if (drawn >> kind & 1)
      put_markup(to, "<li><span class=\"box %s\"></span>%s</li>", KINDS[kind].name,
                 KINDS[kind].meaning);
  put_markup(to, "</ul></dd>\n");
}
