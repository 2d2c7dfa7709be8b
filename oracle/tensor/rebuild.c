/* The old strides are first described as an order of dims and, for each, a spacing: how its stride
 * follows from the dims inside it, as "twice the packed stride" or "one step of the inner dim". The
 * new strides are then built from the innermost dim outwards with the same spacings, except for
 * those that make a trait which is to go. */
#include "oracle/tensor/rebuild.h"

#include <string.h>

/* Strides and offsets from here up are kept as numbers, not as multiples of their neighbours. */
#define FAR_ELEMENTS (INT64_C(1) << 20)

/* How a dim's stride follows from the dims inside it. */
typedef struct {
  enum {
    SPACED, /* `factor` times the packed stride, plus `extra` */
    SHORT,  /* `extra` past the last inner element, which is less than packed */
    WINDOW, /* `factor` steps of the next inner dim, plus `extra` */
    FAR     /* `extra` */
  } kind;
  int64_t factor, extra; /* `extra` counts elements */
} spacing;

const int SAME_DIMS[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};

static const spacing TIGHT = {SPACED, 1, 0};

/* The dims laid so far, in elements. */
typedef struct {
  int64_t stride, extent, span;
} inner_dims;

static int64_t packed_stride(const inner_dims *inner) {
  return max64(capped_product(inner->stride, inner->extent), inner->span);
}

static void add_dim(inner_dims *inner, int64_t stride, int64_t extent) {
  *inner = (inner_dims){stride, extent, inner->span + capped_product(stride, extent - 1)};
}

static spacing spacing_of(int64_t stride, const inner_dims *inner) {
  const int64_t packed = packed_stride(inner);
  if (stride == packed) return TIGHT;
  if (stride > packed && stride >= FAR_ELEMENTS) return (spacing){FAR, 0, stride};
  if (stride > packed) return (spacing){SPACED, stride / packed, stride % packed};
  if (stride >= inner->span) return (spacing){SHORT, 0, stride - inner->span};
  return (spacing){WINDOW, stride / inner->stride, stride % inner->stride};
}

static int64_t stride_for(spacing s, const inner_dims *inner, traits without) {
  const int64_t packed = packed_stride(inner);
  if (s.kind == WINDOW) {
    if (without & TRAIT_OVERLAPPING || inner->extent < 2) return packed;
    return capped_product(inner->stride, min64(s.factor, inner->extent - 1)) +
           (without & TRAIT_GAPPED ? 0 : s.extra);
  }
  if (without & TRAIT_GAPPED) return inner->span;
  if (s.kind == SHORT) return inner->span + s.extra;
  if (s.kind == SPACED) return capped_product(packed, s.factor) + s.extra;
  return without & TRAIT_HUGE ? packed + 1 : max64(s.extra, packed);
}

static void sort_by_depth(int *order, int count, const int *depth) {
  for (int i = 1; i < count; i++)
    for (int j = i; j > 0 && depth[order[j - 1]] > depth[order[j]]; j--) {
      const int outer = order[j - 1];
      order[j - 1] = order[j];
      order[j] = outer;
    }
}

/* The dims of `fresh` that will move, innermost first, and the spacing at each place. */
static int plan_dims(const layout *fresh, const layout *old, const int *origin, traits without,
                     int order[MAX_RANK], spacing spacings[MAX_RANK]) {
  int moving[MAX_RANK], count = 0;
  const int old_count = layout_moving_dims(old, moving);
  inner_dims inner = {1, 1, 1};
  for (int k = 0; k < old_count; k++) {
    const int64_t stride = max64(abs64(old->strides[moving[k]]) / old->item, 1);
    for (int d = 0; d < fresh->rank; d++) {
      if (origin[d] != moving[k] || fresh->shape[d] < 2) continue;
      spacings[count] = spacing_of(stride, &inner);
      order[count++] = d;
    }
    add_dim(&inner, stride, old->shape[moving[k]]);
  }
  /* The spacings keep their places, so an innermost step stays innermost. */
  static const int row_major[MAX_RANK] = {7, 6, 5, 4, 3, 2, 1, 0};
  if (without & TRAIT_PERMUTED) sort_by_depth(order, count, row_major);
  for (int d = fresh->rank - 1; d >= 0; d--) {
    const bool was_broadcast = old->shape[origin[d]] > 1 && old->strides[origin[d]] == 0;
    const bool starts_moving =
        was_broadcast ? without & TRAIT_BROADCAST : old->shape[origin[d]] < 2;
    if (fresh->shape[d] < 2 || !starts_moving) continue;
    int place = count++;
    for (; place > 0 && order[place - 1] < d; place--) {
      order[place] = order[place - 1];
      spacings[place] = spacings[place - 1];
    }
    order[place] = d;
    spacings[place] = TIGHT;
  }
  return count;
}

static int64_t start_for(const layout *fresh, const layout *old, traits without) {
  int64_t elements = layout_start(old) / old->item;
  if (without & TRAIT_HUGE && elements >= FAR_ELEMENTS) elements = (elements - 1) % 64 + 1;
  if (without & TRAIT_OFFSET) elements = 0;
  const int64_t skew = without & TRAIT_MISALIGNED ? 0 : layout_start(old) % old->item;
  return elements * fresh->item + skew % fresh->item;
}

static void rebuild_elements(layout *fresh, const layout *old, const int *origin, traits without,
                             stride_limits *limits) {
  int order[MAX_RANK];
  spacing spacings[MAX_RANK];
  const int count = plan_dims(fresh, old, origin, without, order, spacings);
  if (limits) sort_by_depth(order, count, limits->depth);
  memset(fresh->strides, 0, sizeof fresh->strides);
  inner_dims inner = {1, 1, 1};
  for (int k = 0; k < count; k++) {
    const int d = order[k];
    int64_t stride = stride_for(spacings[k], &inner, without);
    const bool reversed = old->shape[origin[d]] > 1 && old->strides[origin[d]] < 0;
    if (reversed && !(without & TRAIT_REVERSED)) stride = -stride;
    if (limits) stride = limits->nearest(limits, d, stride);
    fresh->strides[d] = (stride < 0 ? -1 : 1) * capped_product(abs64(stride), fresh->item);
    if (stride) add_dim(&inner, abs64(stride), fresh->shape[d]);
  }

  int64_t old_usual[MAX_RANK], usual[MAX_RANK];
  layout_usual_strides(old, old_usual);
  layout_usual_strides(fresh, usual);
  for (int d = 0; d < fresh->rank; d++) {
    if (fresh->shape[d] > 1) continue;
    const int64_t was = old->strides[origin[d]];
    const bool stays_odd = was != old_usual[origin[d]] && !(without & TRAIT_UNIT);
    fresh->strides[d] = stays_odd ? was / old->item * fresh->item : usual[d];
  }
  layout_move_to(fresh, start_for(fresh, old, without));
}

/* Multiplies the strides by to / from. Those that were usual stay so. */
static void rescale(layout *l, int64_t from, int64_t to) {
  const int64_t start = layout_start(l);
  int64_t usual[MAX_RANK];
  bool was_usual[MAX_RANK];
  layout_usual_strides(l, usual);
  for (int d = 0; d < l->rank; d++) {
    was_usual[d] = l->strides[d] == usual[d];
    if (l->shape[d] > 1) l->strides[d] = l->strides[d] / from * to;
  }
  layout_usual_strides(l, usual);
  for (int d = 0; d < l->rank; d++)
    if (was_usual[d]) l->strides[d] = usual[d];
  layout_move_to(l, start);
}

void layout_spread(layout *l, int64_t record) { rescale(l, l->item, record); }

/* The size of the records of which the elements are a field, or 0 if they are none. */
static int64_t record_size(const layout *l) {
  int64_t divisor = 0;
  for (int d = 0; d < l->rank; d++)
    for (int64_t other = l->shape[d] > 1 ? abs64(l->strides[d]) : 0; other;) {
      const int64_t rest = divisor % other;
      divisor = other;
      other = rest;
    }
  return divisor > l->item && divisor % l->item ? divisor : 0;
}

bool may_skew_pitch(const layout *l) {
  return layout_fits(l) && !(layout_traits(l) & TRAIT_OVERLAPPING);
}

void layout_skew_pitch(layout *l, int dim, int64_t bytes) {
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving);
  const int64_t start = layout_start(l);
  int64_t usual[MAX_RANK], was_usual[MAX_RANK], added = 0;
  layout_usual_strides(l, was_usual);
  for (int k = 0; k < count; k++) {
    const int d = moving[k];
    if (d == dim) added = bytes;
    l->strides[d] += l->strides[d] < 0 ? -added : added;
    added *= l->shape[d];
  }
  layout_usual_strides(l, usual);
  for (int d = 0; d < l->rank; d++)
    if (l->shape[d] < 2 && l->strides[d] == was_usual[d]) l->strides[d] = usual[d];
  layout_move_to(l, start);
}

/* The innermost dim whose pitch is no whole number of elements, or -1. */
static int skewed_dim(const layout *l) {
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving);
  for (int k = 0; k < count; k++)
    if (is_between_elements(l, l->strides[moving[k]])) return moving[k];
  return -1;
}

/* The odd bytes of a field or a pitch are taken out first, and put back last. */
void layout_rebuild(layout *fresh, const layout *old, const int origin[MAX_RANK], traits without,
                    stride_limits *limits) {
  const int skewed = skewed_dim(old);
  int moving[MAX_RANK];
  const bool is_innermost = skewed >= 0 && layout_moving_dims(old, moving) && moving[0] == skewed;
  const int64_t record = is_innermost ? record_size(old) : 0;
  const int64_t skew = skewed < 0 || record ? 0 : abs64(old->strides[skewed]) % old->item;
  layout whole = *old;
  if (record) rescale(&whole, record, old->item);
  if (skew) layout_skew_pitch(&whole, skewed, -skew);
  rebuild_elements(fresh, &whole, origin, without, limits);
  if (without & TRAIT_GAPPED) return;
  if (record) {
    const int64_t spread = record * fresh->item / old->item;
    layout_spread(fresh, without & TRAIT_FIELD ? round_up(spread, fresh->item) : spread);
  }
  if (!skew || !may_skew_pitch(fresh)) return;
  for (int d = 0; d < fresh->rank; d++)
    if (origin[d] == skewed)
      layout_skew_pitch(fresh, d, without & TRAIT_FIELD ? fresh->item : skew % fresh->item);
}
