#include "fuzz/report/reasons.h"

#include "fuzz/report/report.h"

#include <stdlib.h>
#include <string.h>

static void collect(reason_list *list, const json_t *entry) {
  static const struct {
    const char *kind, *key;
  } kinds[] = {{"skipped", "skipped_because"}, {"unstable", "unstable_because"}};
  for (int k = 0; k < COUNT_OF(kinds); k++) {
    json_t *counts = json_object_get(entry, kinds[k].key), *cases;
    const size_t room = list->count + json_object_size(counts) + 1;
    list->items = must(realloc(list->items, room * sizeof *list->items));
    const char *text;
    json_object_foreach(counts, text, cases) {
      if (json_integer_value(cases) > 0)
        list->items[list->count++] = (reason){kinds[k].kind, text, json_integer_value(cases)};
    }
  }
}

static int by_wording(const void *left, const void *right) {
  const reason *a = left, *b = right;
  const int order = strcmp(a->kind, b->kind);
  return order ? order : strcmp(a->text, b->text);
}

static int commonest_first(const void *left, const void *right) {
  const reason *a = left, *b = right;
  return a->cases == b->cases ? by_wording(a, b) : a->cases > b->cases ? -1 : 1;
}

reason_list target_reasons(const json_t *entry) {
  reason_list list = {0};
  collect(&list, entry);
  qsort(list.items, list.count, sizeof *list.items, commonest_first);
  return list;
}

reason_list summed_reasons(const json_t *entries) {
  reason_list list = {0};
  for (size_t i = 0; i < json_array_size(entries); i++) collect(&list, json_array_get(entries, i));
  if (!list.count) return list;
  qsort(list.items, list.count, sizeof *list.items, by_wording);
  reason *last = list.items;
  for (const reason *next = last + 1; next < list.items + list.count; next++) {
    if (by_wording(last, next) == 0)
      last->cases = saturated_sum(last->cases, next->cases);
    else
      *++last = *next;
  }
  list.count = (size_t)(last - list.items) + 1;
  qsort(list.items, list.count, sizeof *list.items, commonest_first);
  return list;
}
