/* Where a tensor's elements lie in its storage. Everything is in bytes. */
#ifndef ORACLE_TENSOR_LAYOUT_H
#define ORACLE_TENSOR_LAYOUT_H

#include "support/numbers.h"

enum { MAX_RANK = 8 };

#define MAX_ELEMENTS (INT64_C(1) << 24)
#define MAX_STORAGE_BYTES (INT64_C(1) << 39)

typedef struct {
  int rank;
  int64_t item; /* the size of an element */
  int64_t shape[MAX_RANK];
  int64_t strides[MAX_RANK];
  int64_t offset; /* of the element whose indices are all 0 */
} layout;

/* The orders of dims that have a name. Channels-last needs 3 dims, and is row-major with fewer. */
typedef enum { ORDER_ROW_MAJOR, ORDER_CHANNELS_LAST, ORDER_COLUMN_MAJOR, ORDER_COUNT } dim_order;

/* Lists all dims in that order, innermost first. */
static inline void list_dims(dim_order named, int rank, int dims[MAX_RANK]) {
  for (int i = 0; i < rank; i++) dims[i] = named == ORDER_COLUMN_MAJOR ? i : rank - 1 - i;
  for (int i = 0; named == ORDER_CHANNELS_LAST && rank > 2 && i < rank - 1; i++)
    dims[i] = i == 0 ? 1 : rank - i;
}

/* Whether a stride or an offset is no whole number of elements. Most items need no division. */
static inline bool is_between_elements(const layout *l, int64_t bytes) {
  return l->item & (l->item - 1) ? bytes % l->item : bytes & (l->item - 1);
}

/* Gives row-major strides, size-1 dims too, and offset 0. */
void layout_make_plain(layout *l);

/* The number of elements. */
static inline int64_t layout_count(const layout *l) {
  int64_t count = 1;
  for (int d = 0; d < l->rank; d++) count = capped_product(count, l->shape[d]);
  return count;
}

/* The same, with each extent of 0 taken as 1. The limit of MAX_ELEMENTS applies to this. */
int64_t layout_volume(const layout *l);

bool layout_same_shape(const layout *a, const layout *b);

/* The bytes before the lowest element, and the end of the highest. Equal for an empty tensor. */
int64_t layout_start(const layout *l);
int64_t layout_end(const layout *l);

/* Moves the layout so that its lowest element is at `start`. */
void layout_move_to(layout *l, int64_t start);

/* Whether it starts inside its storage and keeps to the limits above. Safe on any numbers. */
bool layout_fits(const layout *l);

/* Lists the dims that move through memory (extent above 1, stride not 0), innermost first. */
int layout_moving_dims(const layout *l, int dims[MAX_RANK]);

/* The same addresses, lowest first and less those that a stride of 0 repeats. That makes the rows
 * below as long as they can be. */
layout layout_in_memory_order(const layout *l);

/* Visits the elements in row-major order as rows, each as long as the strides allow:
 *   for (row_walk row = rows_of(l); row.length; row_next(&row)) ... */
typedef struct {
  int64_t at, step, length; /* the row's first byte, its stride and its element count */
  int outer;
  int64_t shape[MAX_RANK], strides[MAX_RANK], index[MAX_RANK]; /* of outer dims, innermost first */
} row_walk;

static inline row_walk rows_of(const layout *l) {
  row_walk row;
  row.at = l->offset;
  row.step = l->item;
  row.length = 1;
  row.outer = 0;
  for (int d = l->rank - 1; d >= 0 && row.length; d--) {
    if (l->shape[d] == 1) continue;
    if (row.length == 1) row.step = l->strides[d];
    if (l->shape[d] == 0 || (row.outer == 0 && l->strides[d] == row.step * row.length)) {
      row.length *= l->shape[d];
      continue;
    }
    row.shape[row.outer] = l->shape[d];
    row.strides[row.outer] = l->strides[d];
    row.index[row.outer++] = 0;
  }
  return row;
}

static inline void row_next(row_walk *row) {
  for (int d = 0; d < row->outer; d++) {
    row->at += row->strides[d];
    if (++row->index[d] < row->shape[d]) return;
    row->at -= row->strides[d] * row->shape[d];
    row->index[d] = 0;
  }
  row->length = 0;
}

#endif
