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

static void put_cell(FILE *to, const json_t *cell) {
  const char *kind = KINDS[kind_of(cell)].name;
  if (integer_at(cell, "skip")) {
    put_markup(to, "<li><small></small><span class=\"box gap\">%lld gaps</span></li>",
               integer_at(cell, "skip"));
    return;
  }
  put_markup(to, "<li><small>%lld</small><span class=\"box %s\">%s", integer_at(cell, "at"), kind,
             text_at(cell, "index"));
  if (integer_at(cell, "more")) put_markup(to, " +%lld", integer_at(cell, "more"));
  fputs("</span>", to);
  if (*text_at(cell, "mark")) put_markup(to, "<strong>%s</strong>", text_at(cell, "mark"));
  fputs("</li>", to);
}

/* Gives the kinds that it drew, a bit for each. */
static unsigned put_picture(FILE *to, const json_t *picture) {
  const json_t *cell;
  size_t i;
  unsigned drawn = 0;
  put_markup(to,
             "<dd><figure><figcaption>%s <code><b>%s</b></code>, place by place</figcaption>\n"
             "<ol class=\"storage\">",
             flag_at(picture, "partial") ? "Part of the memory of" : "The memory of",
             text_at(picture, "operand"));
  json_array_foreach(json_object_get(picture, "cells"), i, cell) {
    put_cell(to, cell);
    drawn |= 1U << kind_of(cell);
  }
  fputs("</ol></figure></dd>\n", to);
  return drawn;
}

void html_pictures(FILE *to, const json_t *pictures) {
  const json_t *picture;
  size_t i;
  unsigned drawn = 0;
  json_array_foreach(pictures, i, picture) {
    if (!json_array_size(json_object_get(picture, "cells"))) continue;
    if (!drawn) fputs("<dt>Storage</dt>", to);
    drawn |= put_picture(to, picture);
  }
  if (!drawn) return;
  fputs("<dd><ul class=\"legend\">", to);
  for (int kind = 0; kind < COUNT_OF(KINDS); kind++)
    if (drawn >> kind & 1)
      put_markup(to, "<li><span class=\"box %s\"></span>%s</li>", KINDS[kind].name,
                 KINDS[kind].meaning);
  fputs("</ul></dd>\n", to);
}
