/* Moves elements between a layout and a packed, row-major buffer. */
#ifndef ORACLE_MEMORY_COPY_H
#define ORACLE_MEMORY_COPY_H

#include "oracle/tensor/dtype.h"
#include "oracle/tensor/layout.h"

/* One element, repeated. It is as long as two of the largest elements, so that a whole element can
 * be read from any place in the first half. */
typedef struct {
  unsigned char bytes[2 * MAX_ITEM_BYTES];
} pattern;

pattern pattern_of(const void *element, int64_t item);

void gather(const layout *l, const char *base, void *packed);
void scatter(const layout *l, char *base, const void *packed);

/* Gives the elements the bytes that they would have if `p` were laid from `base` on. */
void paint(const layout *l, char *base, const pattern *p);

/* Sets each element to the pattern's element, however it is aligned. */
void fill_elements(const layout *l, char *base, const pattern *p);

/* As paint(), for a run of bytes that starts `phase` bytes into the pattern. */
void paint_bytes(char *start, int64_t bytes, const pattern *p, int64_t phase);

/* The index of the first byte that is not the pattern's, or -1. `bytes` is a multiple of 128. */
int64_t first_unpainted(const char *start, int64_t bytes, const pattern *p);

#endif
