#include "oracle/memory/copy.h"

#include "support/wide.h"

#include <string.h>

pattern pattern_of(const void *element, int64_t item) {
  pattern p;
  for (size_t i = 0; i < sizeof p.bytes; i++)
    p.bytes[i] = ((const unsigned char *)element)[i & (size_t)(item - 1)];
  return p;
}

/* Inlined with a constant `item`, which turns each copy into one move. */
#define FOR_EACH_SIZE __attribute__((always_inline)) static inline

FOR_EACH_SIZE void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step,
                            int64_t count, int64_t item) {
  if (to_step == item && from_step == item) {
    memcpy(to, from, (size_t)(count * item));
    return;
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, (size_t)item);
}

typedef enum { GATHER, SCATTER, REPEAT } transfer;

/* For REPEAT, `other` is one element. */
FOR_EACH_SIZE void copy_rows(transfer way, row_walk *row, char *base, char *other, int64_t item) {
  const int64_t step = row->step, length = row->length;
  for (; row->length; row_next(row)) {
    if (way == GATHER) copy_row(other, item, base + row->at, step, length, item);
    if (way == SCATTER) copy_row(base + row->at, step, other, item, length, item);
    if (way == REPEAT)
      copy_row(base + row->at, step, other, 0, length, item);
    else
      other += length * item;
  }
}

FOR_EACH_SIZE void copy_elements(transfer way, const layout *l, char *base, char *other) {
  row_walk row = rows_of(l);
  switch (l->item) {
  case 1: copy_rows(way, &row, base, other, 1); break;
  case 2: copy_rows(way, &row, base, other, 2); break;
  case 4: copy_rows(way, &row, base, other, 4); break;
  case 8: copy_rows(way, &row, base, other, 8); break;
  case 16: copy_rows(way, &row, base, other, 16); break;
  default: copy_rows(way, &row, base, other, l->item);
  }
}

void gather(const layout *l, const char *base, void *packed) {
  copy_elements(GATHER, l, (char *)base, packed);
}

void scatter(const layout *l, char *base, const void *packed) {
  copy_elements(SCATTER, l, base, (char *)packed);
}

/* A pattern's worth of memory, as a vector. */
typedef uint64_t block __attribute__((vector_size(32), aligned(1), may_alias));

WIDE static void paint_blocks(char *start, int64_t bytes, const unsigned char *period) {
  uint64_t low, high;
  memcpy(&low, period, 8);
  memcpy(&high, period + 8, 8);
  const block filler = {low, high, low, high};
  int64_t at = 0;
  for (; at + 128 <= bytes; at += 128) {
    block *to = (block *)(start + at);
    to[0] = to[1] = to[2] = to[3] = filler;
  }
  for (; at + 16 <= bytes; at += 16) memcpy(start + at, period, 16);
  for (; at + 4 <= bytes; at += 4) memcpy(start + at, period + (at & 15), 4);
  for (; at < bytes; at++) start[at] = (char)period[at & 15];
}

void paint_bytes(char *start, int64_t bytes, const pattern *p, int64_t phase) {
  paint_blocks(start, bytes, p->bytes + (phase & (MAX_ITEM_BYTES - 1)));
}

/* An opaque element may have any size. */
static bool divides_a_pattern(int64_t item) {
  return item <= MAX_ITEM_BYTES && !(item & (item - 1));
}

void fill_elements(const layout *l, char *base, const pattern *p) {
  const layout sorted = layout_in_memory_order(l);
  row_walk row = rows_of(&sorted);
  if (!divides_a_pattern(l->item))
    paint(l, base, p);
  else if (row.step != l->item)
    copy_elements(REPEAT, &sorted, base, (char *)p->bytes);
  else
    for (; row.length; row_next(&row)) paint_bytes(base + row.at, row.length * l->item, p, 0);
}

/* Whether paint() gives every element the same bytes. It does not for a record's field, or if the
 * pattern is that of an alias with wider elements. */
static bool gives_equal_elements(const layout *l, const pattern *p) {
  if (!divides_a_pattern(l->item)) return false;
  for (int d = 0; d < l->rank; d++)
    if (is_between_elements(l, l->strides[d])) return false;
  return memcmp(p->bytes, p->bytes + l->item, MAX_ITEM_BYTES) == 0;
}

void paint(const layout *l, char *base, const pattern *p) {
  const layout sorted = layout_in_memory_order(l);
  row_walk row = rows_of(&sorted);
  if (row.step == l->item) {
    for (; row.length; row_next(&row)) paint_bytes(base + row.at, row.length * l->item, p, row.at);
  } else if (gives_equal_elements(&sorted, p)) {
    copy_elements(REPEAT, &sorted, base, (char *)p->bytes + (row.at & (l->item - 1)));
  } else {
    for (; row.length; row_next(&row))
      for (int64_t i = 0, at = row.at; i < row.length; i++, at += row.step)
        paint_bytes(base + at, l->item, p, at);
  }
}

WIDE static bool is_painted(const char *start, int64_t bytes, const pattern *p) {
  const block filler = *(const block *)p->bytes;
  block changed = {0};
  for (const block *at = (const block *)start; at < (const block *)(start + bytes); at += 4)
    changed |= ((at[0] ^ filler) | (at[1] ^ filler)) | ((at[2] ^ filler) | (at[3] ^ filler));
  return !(changed[0] | changed[1] | changed[2] | changed[3]);
}

int64_t first_unpainted(const char *start, int64_t bytes, const pattern *p) {
  if (is_painted(start, bytes, p)) return -1;
  int64_t at = 0;
  while ((unsigned char)start[at] == p->bytes[at & 15]) at++;
  return at;
}
