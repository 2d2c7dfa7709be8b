#include "oracle/tensor/traits.h"

#include "support/error.h"

#include <stdlib.h>

const char *const TRAIT_NAMES[TRAIT_COUNT] = {
    "permuted", "gapped",     "offset",  "unit",  "reversed", "broadcast", "overlapping", "huge",
    "empty",    "misaligned", "aliased", "field", "lazy",     "readonly",  "swapped"};

phrase traits_text(traits set, const char *separator) {
  phrase out = {""};
  for (int bit = 0; bit < TRAIT_COUNT; bit++)
    if (set >> bit & 1) APPEND(out.text, "%s%s", out.text[0] ? separator : "", TRAIT_NAMES[bit]);
  return out;
}

/* Whether `order` lists the moving dims in the order in which they lie. */
static bool order_agrees(const int *order, int rank, const int *moving, int count) {
  int seen = 0;
  for (int i = 0; i < rank && seen < count; i++) seen += order[i] == moving[seen];
  return seen == count;
}

bool lies_in_order(const layout *l, dim_order named) {
  int order[MAX_RANK], moving[MAX_RANK];
  list_dims(named, l->rank, order);
  return order_agrees(order, l->rank, moving, layout_moving_dims(l, moving));
}

/* Orders all dims, innermost first. Size-1 dims have no place of their own in memory, so they take
 * the one that they have in the first named format that agrees with the other dims: row-major,
 * channels-last, column-major. Failing those, each lies just inside the dim before it. */
static void memory_order(const layout *l, int order[MAX_RANK]) {
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving), rank = l->rank;
  for (int named = 0; named < ORDER_COUNT; named++) {
    list_dims((dim_order)named, rank, order);
    if (order_agrees(order, rank, moving, count)) return;
  }

  int placed = 0, first = rank;
  for (int k = 0; k < count; k++) {
    int last = moving[k];
    while (last + 1 < rank && (l->shape[last + 1] < 2 || l->strides[last + 1] == 0)) last++;
    for (int d = last; d >= moving[k]; d--) order[placed++] = d;
    if (moving[k] < first) first = moving[k];
  }
  for (int d = first - 1; d >= 0; d--) order[placed++] = d;
}

void layout_usual_strides(const layout *l, int64_t usual[MAX_RANK]) {
  int order[MAX_RANK] = {0};
  memory_order(l, order);
  layout_strides_in_order(l, order, usual);
}

void layout_strides_in_order(const layout *l, const int *order, int64_t usual[MAX_RANK]) {
  int64_t next = l->item;
  for (int i = 0; i < l->rank; i++) {
    const int d = order[i];
    usual[d] = l->shape[d] < 2 ? next : l->strides[d];
    if (l->shape[d] >= 2 && l->strides[d]) next = capped_product(abs64(l->strides[d]), l->shape[d]);
  }
}

static int compare_offsets(const void *a, const void *b) {
  const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

/* Dims can interleave without touching, as strides (3, 2) do on shape (2, 3). Only listing the
 * addresses settles that in general. */
static bool addresses_collide(const layout *l, const int *moving, int count) {
  int64_t on_stack[512], total = 1;
  for (int k = 0; k < count; k++) total *= l->shape[moving[k]];
  int64_t *at = total <= COUNT_OF(on_stack) ? on_stack : must(malloc((size_t)total * sizeof *at));
  int64_t listed = 1;
  at[0] = 0;
  for (int k = 0; k < count; k++) {
    const int64_t block = listed, stride = abs64(l->strides[moving[k]]);
    for (; listed < block * l->shape[moving[k]]; listed++) at[listed] = at[listed - block] + stride;
  }
  qsort(at, (size_t)listed, sizeof *at, compare_offsets);
  bool collide = false;
  for (int64_t i = 1; i < listed && !collide; i++) collide = at[i] - at[i - 1] < l->item;
  if (at != on_stack) free(at);
  return collide;
}

/* Whether a step along the k-th moving dim lands on an element of an inner one. */
static bool steps_onto_inner(const layout *l, const int *moving, int k) {
  const int64_t stride = abs64(l->strides[moving[k]]);
  for (int j = 0; j < k; j++) {
    const int64_t inner = abs64(l->strides[moving[j]]);
    if (stride % inner == 0 && stride / inner < l->shape[moving[j]]) return true;
  }
  return false;
}

static traits spacing_traits(const layout *l) {
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving);
  traits found = 0;
  bool interleaved = false;
  int64_t span = l->item;
  for (int k = 0; k < count; k++) {
    const int64_t stride = abs64(l->strides[moving[k]]);
    if (k > 0 && moving[k] > moving[k - 1]) found |= TRAIT_PERMUTED;
    if (stride > span) found |= TRAIT_GAPPED;
    if (stride < span && steps_onto_inner(l, moving, k)) found |= TRAIT_OVERLAPPING;
    interleaved |= stride < span;
    span += capped_product(stride, l->shape[moving[k]] - 1);
  }
  if (interleaved && !(found & TRAIT_OVERLAPPING) && addresses_collide(l, moving, count))
    found |= TRAIT_OVERLAPPING;
  return found;
}

traits layout_traits(const layout *l) {
  traits found = spacing_traits(l);
  int64_t usual[MAX_RANK];
  layout_usual_strides(l, usual);
  for (int d = 0; d < l->rank; d++) {
    if (l->shape[d] == 0) found |= TRAIT_EMPTY;
    if (l->strides[d] != usual[d]) found |= TRAIT_UNIT;
    if (is_between_elements(l, l->strides[d])) found |= TRAIT_FIELD;
    if (l->shape[d] > 1 && l->strides[d] < 0) found |= TRAIT_REVERSED;
    if (l->shape[d] > 1 && l->strides[d] == 0) found |= TRAIT_BROADCAST;
  }
  if (layout_start(l) >= l->item) found |= TRAIT_OFFSET;
  if (is_between_elements(l, l->offset)) found |= TRAIT_MISALIGNED;
  if (layout_end(l) > HUGE_ELEMENTS * l->item) found |= TRAIT_HUGE;
  return found;
}
