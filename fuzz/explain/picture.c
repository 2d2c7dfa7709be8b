/* A tensor's storage as a row of cells, in JSON, for the terminal and the HTML report to draw. */
#include "fuzz/explain/explain_parts.h"
#include "fuzz/explain/recipe.h"
#include "fuzz/triage/misread.h"

#include <string.h>

enum { MOST_CELLS = 30, LONGEST_GAP = 4 };

typedef struct {
  int64_t at;      /* in places */
  int64_t element; /* row-major, or NONE for a place that is only marked */
  int64_t more;    /* further elements at this place */
  const char *mark;
} cell;

typedef struct {
  cell items[MOST_CELLS];
  int count;
  int64_t from;
  bool partial;
} cell_list;

static bool holds_filler(const witness *failure, const void *values, int index, int64_t element) {
  const outcome *seen = &failure->outcome;
  const dtype type = failure->file.c.tensors[index].type;
  const int64_t first = element * DTYPES[type].parts, end = first + DTYPES[type].parts;
  int64_t count = 0;
  for (int64_t at = first; at < end; at++)
    count += find_filler(type, values, at, at + 1, output_filler(type, seen->pass)) >= 0;
  /* Among the many bytes of an opaque element, one often equals the filler by chance. */
  const bool was_found = seen->verdict == VERDICT_UNWRITTEN && seen->operand == index;
  return dtype_is_opaque(type) && !was_found ? count == end - first : count > 0;
}

const char *element_mark(const witness *failure, const case_values *values, int index,
                         int64_t element) {
  const bool is_named = failure->outcome.verdict == VERDICT_WRONG_VALUE &&
                        failure->outcome.operand == index && failure->outcome.position == element;
  if (!values->has_expected || !is_written(&failure->file.target->sig.operands[index]) ||
      failure->outcome.on_copy || failure->outcome.cut_short ||
      (!is_named &&
       element_roughly_agrees(failure->file.target, &failure->file.c, index,
                              values->expected.of[index], values->actual.of[index], element)))
    return NULL;
  return holds_filler(failure, values->actual.of[index], index, element) ? "unwritten" : "wrong";
}

/* Inserts the cell in order of place. The list keeps the first MOST_CELLS from `list->from` on. */
static void add_cell(cell_list *list, cell added) {
  int place = list->count;
  while (place > 0 && list->items[place - 1].at >= added.at) place--;
  if (place < list->count && list->items[place].at == added.at) {
    cell *there = &list->items[place];
    there->more += added.element != NONE;
    if (added.mark) there->mark = added.mark;
    return;
  }
  list->partial |= added.at < list->from || list->count == MOST_CELLS;
  if (added.at < list->from || place == MOST_CELLS) return;
  if (list->count < MOST_CELLS) list->count++;
  memmove(&list->items[place + 1], &list->items[place],
          (size_t)(list->count - 1 - place) * sizeof added);
  list->items[place] = added;
}

/* A place is an element, or a byte if some stride is no whole number of elements. */
static int64_t places_per_element(const layout *view) {
  return has_byte_strides(view) ? view->item : 1;
}

static int64_t place_of(const layout *view, int64_t byte) {
  return has_byte_strides(view) ? byte : byte / view->item - (byte % view->item < 0);
}

/* The place at which the outcome shows. Its position is a byte or an index, by the verdict. */
static int64_t failing_place(const outcome *out, const layout *view) {
  return place_of(view, is_stray(out->verdict) ? out->position : true_address(view, out->position));
}

static void add_marks(cell_list *list, const outcome *out, const layout *view, int index) {
  for (int bit = 0; bit < 64 && out->strays.elements && out->strays.operand == index; bit++)
    if (out->strays.elements >> bit & 1)
      add_cell(list, (cell){place_of(view, out->strays.first + bit * view->item), NONE, 0,
                            "stray-write"});
  if (out->operand != index || out->position == UNKNOWN_POSITION) return;
  if (out->verdict == VERDICT_INPUT_MODIFIED)
    add_cell(list, (cell){failing_place(out, view), NONE, 0, "modified"});
  else if (is_stray(out->verdict) || out->verdict == VERDICT_UNWRITTEN)
    add_cell(list, (cell){failing_place(out, view), NONE, 0, VERDICT_NAMES[out->verdict]});
}

static void add_gaps(json_t *cells, int64_t from, int64_t to) {
  if (to - from > LONGEST_GAP)
    json_array_append_new(cells, json_pack("{sI}", "skip", (json_int_t)(to - from)));
  else
    for (; from < to; from++)
      json_array_append_new(cells, json_pack("{sI}", "at", (json_int_t)from));
}

json_t *picture_json(const witness *failure, const case_values *values, int index) {
  const layout *view = &failure->file.c.tensors[index].layout;
  const outcome *out = &failure->outcome;
  cell_list list = {.from = INT64_MIN};
  /* A large tensor is shown from a few places before the failure. */
  if (layout_count(view) >= MOST_CELLS && !out->on_copy && out->operand == index &&
      out->position != UNKNOWN_POSITION)
    list.from = failing_place(out, view) - 8 * places_per_element(view);
  for (int64_t i = 0, count = layout_count(view); i < count; i++)
    add_cell(&list, (cell){place_of(view, true_address(view, i)), i, 0, NULL});
  for (cell *shown = list.items; shown < list.items + list.count; shown++)
    shown->mark = element_mark(failure, values, index, shown->element);
  if (!out->on_copy) add_marks(&list, out, view, index);

  json_t *cells = json_array();
  int64_t next = list.count ? min64(max64(list.from, 0), list.items[0].at) : 0;
  for (const cell *shown = list.items; shown < list.items + list.count; shown++) {
    add_gaps(cells, next, shown->at);
    next = max64(next, shown->at + (shown->element == NONE ? 1 : places_per_element(view)));
    json_t *json = json_pack("{sIss*}", "at", (json_int_t)shown->at, "mark", shown->mark);
    if (shown->element != NONE)
      SET_TEXT(json, "index", "%s", index_text(view, shown->element).text);
    if (shown->more) json_object_set_new(json, "more", json_integer(shown->more));
    json_array_append_new(cells, json);
  }
  const operand *declared = &failure->file.target->sig.operands[index];
  json_t *picture =
      json_pack("{sssosb}", "operand", declared->name, "cells", cells, "partial", list.partial);
  if (has_byte_strides(view)) json_object_set_new(picture, "in_bytes", json_true());
  if (declared->overread)
    json_object_set_new(picture, "overread", json_integer(declared->overread));
  return picture;
}
