/* Works on each row by the places of its numbers, which makes integers and floats alike. Floats
 * that repeat are drawn again. Numbers that are then still equal are moved apart: up from the
 * lowest, and back down from the end of the range if that is passed. */
#include "oracle/model/ordered_values.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  wide_int place;
  int64_t at; /* in the row */
} entry;

static int by_place(const void *a, const void *b) {
  const entry *left = a, *right = b;
  if (left->place != right->place) return left->place < right->place ? -1 : 1;
  return (left->at > right->at) - (left->at < right->at);
}

/* A tensor's rows, and room to sort one. */
typedef struct {
  dtype type;
  int64_t length, numbers;
  entry *entries;
} rows;

static bool open_rows(const signature *sig, const test_case *c, int index, rows *r) {
  const layout *l = &c->tensors[index].layout;
  if (!(sig->ordered >> index & 1) || l->rank == 0 || layout_count(l) == 0) return false;
  *r = (rows){c->tensors[index].type, l->shape[l->rank - 1], layout_count(l), NULL};
  r->entries = must(calloc((size_t)r->length, sizeof *r->entries));
  return true;
}

static void sort_row(const rows *r, const void *values, int64_t first) {
  for (int64_t i = 0; i < r->length; i++)
    r->entries[i] = (entry){load_place(r->type, values, first + i), i};
  qsort(r->entries, (size_t)r->length, sizeof *r->entries, by_place);
}

static bool has_repeats(const rows *r) {
  for (int64_t i = 1; i < r->length; i++)
    if (r->entries[i].place == r->entries[i - 1].place) return true;
  return false;
}

/* Neighbouring floats would be distinct in name only, as most arithmetic rounds them together. */
static void redraw_repeats(const rows *r, real_range from, uint64_t key, void *values,
                           int64_t first) {
  for (int64_t i = 1; i < r->length; i++) {
    if (r->entries[i].place != r->entries[i - 1].place) continue;
    const double share = (double)(hash_add(key, (uint64_t)r->entries[i].at) >> 11) * 0x1p-53;
    store_real(r->type, values, first + r->entries[i].at,
               fma(from.high - from.low, share, from.low));
  }
}

static void move_apart(const rows *r, wide_int highest, void *values, int64_t first) {
  entry *e = r->entries;
  int64_t end = r->length;
  while (end > 0 && e[end - 1].place > highest) end--; /* NaN and infinity stay */
  for (int64_t i = 1; i < end; i++)
    if (e[i].place <= e[i - 1].place) e[i].place = e[i - 1].place + 1;
  for (int64_t i = end - 1; i >= 0 && e[i].place > highest; i--) e[i].place = highest--;
  for (int64_t i = 0; i < end; i++)
    if (e[i].place != load_place(r->type, values, first + e[i].at))
      store_place(r->type, values, first + e[i].at, e[i].place);
}

static void make_distinct(const signature *sig, const test_case *c, const operand *o, const rows *r,
                          void *values, int64_t first) {
  enum { REDRAWS = 3 };
  for (int round = 0; round < REDRAWS && !dtype_is_exact(r->type) && has_repeats(r); round++) {
    const real_range from =
        o->values.low == NONE ? (real_range){-2, 2} : real_values(sig, o, r->type, &c->bound);
    redraw_repeats(r, from, hash_add(hash_add(o->name_hash, c->seed), (uint64_t)round), values,
                   first);
    sort_row(r, values, first);
  }
  if (has_repeats(r)) move_apart(r, value_places(sig, o, r->type, &c->bound).high, values, first);
}

/* Moves the bits, so that zeros keep their signs. */
static void store_sorted(const rows *r, void *values, int64_t first) {
  for (entry *e = r->entries; e < r->entries + r->length; e++)
    e->place = load_integer(r->type, values, first + e->at);
  for (int64_t i = 0; i < r->length; i++)
    store_integer(r->type, values, first + i, r->entries[i].place);
}

void order_values(const signature *sig, const test_case *c, int index, void *values) {
  const operand *o = &sig->operands[index];
  rows r;
  if (!open_rows(sig, c, index, &r)) return;
  for (int64_t first = 0; first < r.numbers; first += r.length) {
    sort_row(&r, values, first);
    if (o->distinct) make_distinct(sig, c, o, &r, values, first);
    if (o->sorted) store_sorted(&r, values, first);
  }
  free(r.entries);
}

const char *broken_order(const signature *sig, const test_case *c, int index, const void *values) {
  const operand *o = &sig->operands[index];
  const char *broken = NULL;
  rows r;
  if (!open_rows(sig, c, index, &r)) return NULL;
  for (int64_t first = 0; first < r.numbers && !broken; first += r.length) {
    sort_row(&r, values, first);
    for (int64_t i = 0; o->sorted && i < r.length; i++)
      if (r.entries[i].at != i) broken = "sorted";
    if (o->distinct && has_repeats(&r)) broken = "distinct";
  }
  free(r.entries);
  return broken;
}
