#include "oracle/copy.h"

#include <string.h>

pattern pattern_of(const void *element, int64_t item) {
  pattern p;
  for (size_t i = 0; i < sizeof p.bytes; i++)
    p.bytes[i] = ((const unsigned char *)element)[i & (size_t)(item - 1)];
  return p;
}

static inline void copy_items(char *to, int64_t to_step, const char *from, int64_t from_step,
                              int64_t count, size_t item) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, item);
}

static void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                     int64_t item) {
  if (to_step == item && from_step == item) {
    memcpy(to, from, (size_t)(count * item));
    return;
  }
  /* Constant sizes turn each copy into one move. */
  switch (item) {
  case 1: copy_items(to, to_step, from, from_step, count, 1); break;
  case 2: copy_items(to, to_step, from, from_step, count, 2); break;
  case 4: copy_items(to, to_step, from, from_step, count, 4); break;
  case 8: copy_items(to, to_step, from, from_step, count, 8); break;
  default: copy_items(to, to_step, from, from_step, count, 16);
  }
}

void gather(const layout *l, const char *base, void *packed) {
  char *to = packed;
  for (row_walk row = rows_of(l); row.length; to += row.length * l->item, row_next(&row))
    copy_row(to, l->item, base + row.at, row.step, row.length, l->item);
}

void scatter(const layout *l, char *base, const void *packed) {
  const char *from = packed;
  for (row_walk row = rows_of(l); row.length; from += row.length * l->item, row_next(&row))
    copy_row(base + row.at, row.step, from, l->item, row.length, l->item);
}

void fill_elements(const layout *l, char *base, const pattern *p) {
  for (row_walk row = rows_of(l); row.length; row_next(&row))
    if (row.step == l->item)
      paint_bytes(base + row.at, row.length * l->item, p, 0);
    else
      copy_row(base + row.at, row.step, (const char *)p->bytes, 0, row.length, l->item);
}

void paint_bytes(char *start, int64_t bytes, const pattern *p, int64_t phase) {
  unsigned char block[MAX_ITEM_BYTES];
  memcpy(block, p->bytes + (phase & (MAX_ITEM_BYTES - 1)), sizeof block);
  int64_t at = 0;
  for (; at + 64 <= bytes; at += 64) copy_items(start + at, 16, (const char *)block, 0, 4, 16);
  for (; at + 16 <= bytes; at += 16) memcpy(start + at, block, 16);
  for (; at < bytes; at++) start[at] = (char)block[at & 15];
}

void paint(const layout *l, char *base, const pattern *p) {
  for (row_walk row = rows_of(l); row.length; row_next(&row)) {
    if (row.step == l->item) {
      paint_bytes(base + row.at, row.length * l->item, p, row.at);
    } else if (row.step % l->item == 0 && !memcmp(p->bytes, p->bytes + l->item, MAX_ITEM_BYTES)) {
      const char *element = (const char *)p->bytes + (row.at & (MAX_ITEM_BYTES - 1));
      copy_row(base + row.at, row.step, element, 0, row.length, l->item);
    } else { /* a record's field, or aliased with wider elements whose pattern this is */
      for (int64_t i = 0, at = row.at; i < row.length; i++, at += row.step)
        paint_bytes(base + at, l->item, p, at);
    }
  }
}

int64_t first_unpainted(const char *start, int64_t bytes, const pattern *p) {
  /* A periodic run equals itself shifted, which lets libc's widest loop do the work. */
  if (memcmp(start, p->bytes, 32) == 0 && memcmp(start, start + 32, (size_t)bytes - 32) == 0)
    return -1;
  int64_t at = 0;
  while ((unsigned char)start[at] == p->bytes[at & 15]) at++;
  return at;
}
