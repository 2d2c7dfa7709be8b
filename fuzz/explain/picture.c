#include "fuzz/explain/picture.h"

#include "fuzz/triage/misread.h"

#include <string.h>

enum { MOST_CELLS = 30, LONGEST_GAP = 4 };

typedef struct {
  int64_t at;      /* in elements */
  int64_t element; /* row-major, or NONE for a place that is only marked */
  int64_t more;
  const char *mark;
} cell;

typedef struct {
  cell items[MOST_CELLS];
  int count;
  int64_t from;
  bool partial;
} cell_list;

const char *element_mark(const witness *w, const case_values *values, int index, int64_t element) {
  const case_tensor *t = &w->file.c.tensors[index];
  const bool is_named = w->outcome.verdict == VERDICT_WRONG_VALUE && w->outcome.operand == index &&
                        w->outcome.position == element;
  if (!values->has_expected || !is_written(&w->file.target->sig.operands[index]) ||
      w->outcome.on_copy || w->outcome.cut_short ||
      (!is_named &&
       element_roughly_agrees(w->file.target, &w->file.c, index, values->expected.of[index],
                              values->actual.of[index], element)))
    return NULL;
  const int64_t first = element * DTYPES[t->type].parts;
  return find_filler(t->type, values->actual.of[index], first, first + DTYPES[t->type].parts,
                     output_filler(t->type, w->outcome.pass)) >= 0
             ? "unwritten"
             : "wrong";
}

/* Keeps the lowest cells from `from` on, in order. */
static void add_cell(cell_list *list, cell c) {
  int place = list->count;
  while (place > 0 && list->items[place - 1].at >= c.at) place--;
  if (place < list->count && list->items[place].at == c.at) {
    cell *there = &list->items[place];
    there->more += c.element != NONE;
    if (c.mark) there->mark = c.mark;
    return;
  }
  list->partial |= c.at < list->from || list->count == MOST_CELLS;
  if (c.at < list->from || place == MOST_CELLS) return;
  if (list->count < MOST_CELLS) list->count++;
  memmove(&list->items[place + 1], &list->items[place],
          (size_t)(list->count - 1 - place) * sizeof c);
  list->items[place] = c;
}

static int64_t place_of(const layout *l, int64_t byte) {
  return byte / l->item - (byte % l->item < 0);
}

static void add_marks(cell_list *list, const outcome *out, const layout *l, int index) {
  for (int bit = 0; bit < 64 && out->strays.elements && out->strays.operand == index; bit++)
    if (out->strays.elements >> bit & 1)
      add_cell(list, (cell){place_of(l, out->strays.first) + bit, NONE, 0, "stray-write"});
  if (out->operand != index || out->position == UNKNOWN_POSITION) return;
  if (out->verdict == VERDICT_STRAY_READ || out->verdict == VERDICT_STRAY_WRITE)
    add_cell(list, (cell){place_of(l, out->position), NONE, 0, VERDICT_NAMES[out->verdict]});
  if (out->verdict == VERDICT_INPUT_MODIFIED || out->verdict == VERDICT_UNWRITTEN)
    add_cell(list, (cell){place_of(l, true_address(l, out->position)), NONE, 0,
                          out->verdict == VERDICT_UNWRITTEN ? "unwritten" : "modified"});
}

static int64_t first_shown(const outcome *out, const layout *l, int index) {
  if (layout_count(l) < MOST_CELLS || out->operand != index || out->position == UNKNOWN_POSITION)
    return INT64_MIN;
  const bool is_byte = out->verdict == VERDICT_STRAY_READ || out->verdict == VERDICT_STRAY_WRITE;
  return place_of(l, is_byte ? out->position : true_address(l, out->position)) - 8;
}

static void add_gaps(json_t *cells, int64_t from, int64_t to) {
  if (to - from > LONGEST_GAP)
    json_array_append_new(cells, json_pack("{sI}", "skip", (json_int_t)(to - from)));
  else
    for (; from < to; from++)
      json_array_append_new(cells, json_pack("{sI}", "at", (json_int_t)from));
}

json_t *picture_json(const witness *w, const case_values *values, int index) {
  const layout *l = &w->file.c.tensors[index].layout;
  cell_list list = {.from = w->outcome.on_copy ? INT64_MIN : first_shown(&w->outcome, l, index)};
  for (int64_t i = 0, count = layout_count(l); i < count; i++)
    add_cell(&list, (cell){place_of(l, true_address(l, i)), i, 0, NULL});
  for (cell *c = list.items; c < list.items + list.count; c++)
    c->mark = element_mark(w, values, index, c->element);
  if (!w->outcome.on_copy) add_marks(&list, &w->outcome, l, index);

  json_t *cells = json_array();
  int64_t next = list.count ? min64(max64(list.from, 0), list.items[0].at) : 0;
  for (const cell *c = list.items; c < list.items + list.count; next = c++->at + 1) {
    add_gaps(cells, next, c->at);
    json_t *json = json_pack("{sIss*}", "at", (json_int_t)c->at, "mark", c->mark);
    if (c->element != NONE)
      json_object_set_new(json, "index", json_string(index_text(l, c->element).text));
    if (c->more) json_object_set_new(json, "more", json_integer(c->more));
    json_array_append_new(cells, json);
  }
  return json_pack("{sssosb}", "operand", w->file.target->sig.operands[index].name, "cells", cells,
                   "partial", list.partial);
}
