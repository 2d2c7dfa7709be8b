/* Builds a layout as views of a parent make one: an order of dims, then room between them. */
#include "fuzz/generate/draw.h"

#include "oracle/tensor/rebuild.h"

/* Each cluster of a huge tensor costs system calls. */
enum { FEW_CLUSTERS = 12, MOST_CLUSTERS = 1024 };

enum { CHEAP_SPAN = 1 << 12, MOST_SPAN = 1 << 20 }; /* elements */

/* In elements. A "place" counts the moving dims from the innermost. */
typedef struct {
  const operand *declared;
  const layout *layout;
  int order[MAX_RANK]; /* of all dims, innermost first */
  bool broadcast[MAX_RANK];
  int moving[MAX_RANK], places;
  int first_free; /* inner_contiguous keeps place 0 as it is */
  struct {
    int64_t step, pad, pitch; /* the stride is a multiple of `pitch` */
    int64_t hop;              /* if not 0, a window: so many steps of the dim inside */
    int64_t far;              /* if not 0, the least stride */
    bool snug;                /* starts right after the last inner element */
  } at[MAX_RANK];
} plan;

static bool last_is_fixed(const operand *o, const layout *l, int d) {
  return o->inner_contiguous && d == l->rank - 1;
}

traits possible_traits(const signature *sig, const test_case *c, int index) {
  if (is_absent(&c->bound, index)) return 0;
  const operand *o = &sig->operands[index];
  const case_tensor *t = &c->tensors[index];
  const layout *l = &t->layout;
  int long_dims = 0, free_long = 0, free_unit = 0;
  for (int d = 0; d < l->rank; d++) {
    long_dims += l->shape[d] > 1;
    if (!last_is_fixed(o, l, d)) ++*(l->shape[d] > 1 ? &free_long : &free_unit);
  }
  const int64_t count = layout_count(l);
  traits possible = TRAIT_OFFSET | TRAIT_READONLY;
  if (free_long > 0) possible |= TRAIT_GAPPED | TRAIT_REVERSED | TRAIT_BROADCAST;
  if (free_long > 1 && !o->orders) possible |= TRAIT_PERMUTED;
  if (long_dims > 1) possible |= TRAIT_OVERLAPPING;
  if (free_unit > 0) possible |= TRAIT_UNIT;
  if (l->item > 1) possible |= TRAIT_MISALIGNED;
  if (l->item > 1 && free_long > 0) possible |= TRAIT_FIELD;
  if (!dtype_is_exact(t->type)) possible |= TRAIT_LAZY;
  if (number_bytes(t->type) > 1) possible |= TRAIT_SWAPPED;
  if (count > 0) possible |= TRAIT_ALIASED | TRAIT_HUGE;
  return possible & o->allowed;
}

/* One of the dims for which `eligible` has a bit, or all of them, or some. */
static unsigned pick_dims(rng *r, unsigned eligible) {
  if (!eligible) return 0;
  const int64_t form = rng_below(r, 4);
  if (form == 0) return eligible;
  const unsigned some = form == 1 ? eligible & (unsigned)rng_next(r) : 0;
  for (int64_t skip = rng_below(r, __builtin_popcount(eligible)); skip > 0; skip--)
    eligible &= eligible - 1;
  return some | (eligible & -eligible);
}

static unsigned free_dims(const plan *p, bool long_ones) {
  unsigned dims = 0;
  for (int d = 0; d < p->layout->rank; d++)
    if ((p->layout->shape[d] > 1) == long_ones && !p->broadcast[d] &&
        !last_is_fixed(p->declared, p->layout, d))
      dims |= 1U << d;
  return dims;
}

/* Lists the moving dims, and tells whether they are permuted. */
static bool list_moving(plan *p) {
  bool permuted = false;
  p->places = 0;
  for (int i = 0; i < p->layout->rank; i++) {
    const int d = p->order[i];
    if (p->layout->shape[d] < 2 || p->broadcast[d]) continue;
    permuted |= p->places > 0 && d > p->moving[p->places - 1];
    p->moving[p->places++] = d;
  }
  p->first_free = p->places > 0 && last_is_fixed(p->declared, p->layout, p->moving[0]);
  return permuted;
}

static void swap(int *a, int *b) {
  const int kept = *a;
  *a = *b;
  *b = kept;
}

static void draw_order(plan *p, rng r) {
  const int fixed = p->declared->inner_contiguous, n = p->layout->rank - fixed;
  int *order = p->order + fixed;
  for (int attempt = 0; attempt < 6; attempt++) {
    const int64_t form = attempt < 2 ? rng_below(&r, 10) : 9;
    list_dims(ORDER_ROW_MAJOR, p->layout->rank, p->order);
    if (form < 3 && n > 2) { /* channels-last */
      for (int i = n - 2; i > 0; i--) swap(&order[i], &order[i - 1]);
    } else if (form < 4) { /* a transposed matrix */
      swap(&order[0], &order[1]);
    } else if (form < 5) { /* column-major */
      for (int i = 0; i < n / 2; i++) swap(&order[i], &order[n - 1 - i]);
    } else if (form < 7) { /* neighbours swapped, so that most strides look right */
      const int64_t i = rng_below(&r, n - 1);
      swap(&order[i], &order[i + 1]);
    } else {
      for (int i = n - 1; i > 0; i--) swap(&order[i], &order[rng_below(&r, i + 1)]);
    }
    if (list_moving(p)) return;
  }
}

/* The product of the extents from a place outwards. */
static int64_t steps_from(const plan *p, int place) {
  return place == p->places ? 1 : p->layout->shape[p->moving[place]] * steps_from(p, place + 1);
}

/* Every gap is filled and checked, so wide strides cost time. A stride that is n times the cheap
 * one is kept once in n times, and is otherwise halved until it is cheap. */
static int64_t affordable(const plan *p, int place, int64_t stride, rng *r) {
  const int64_t steps = steps_from(p, place);
  const int64_t cheap = max64(CHEAP_SPAN, 4 * layout_count(p->layout)) / steps;
  if (stride <= cheap || (stride * steps <= MOST_SPAN && rng_below(r, stride) < cheap))
    return stride;
  while (stride > cheap) stride /= 2;
  return stride;
}

static void draw_gap(plan *p, int place, rng *r) {
  static const int64_t steps[] = {2, 2, 2, 3, 3, 4, 5, 8, 16}, pads[] = {1, 1, 2, 3, 4, 5, 8};
  static const int64_t pitches[] = {4, 8, 16, 16, 32, 64, 64, 128, 256, 512, 1024, 4096};
  const int64_t form = rng_below(r, 8);
  if (place == 0 ? form < 7 : form < 2) {
    p->at[place].step = affordable(p, 0, RNG_PICK(r, steps), r);
    /* x[:, ::2] of an odd width: the next row starts less than a step after the last element. */
    if (place + 1 < p->places) p->at[place + 1].snug = rng_one_in(r, 4);
  } else if (place > 0 && form < 6) {
    p->at[place].pad = RNG_PICK(r, pads);
  } else {
    p->at[place].pad = 1;
    p->at[place].pitch = affordable(p, place, RNG_PICK(r, pitches), r);
  }
}

static void draw_gaps(plan *p, rng r) {
  if (p->first_free >= p->places) return;
  const unsigned all = (1U << p->places) - (1U << p->first_free);
  const int64_t form = rng_below(&r, 8);
  /* A gap in one outer dim alone passes a check that looks at the last stride only. */
  unsigned places = form < 2   ? all & -all
                    : form < 4 ? all & 2
                    : form < 5 ? 1U << (p->places - 1)
                               : 0;
  if (!places) places = pick_dims(&r, all);
  for (int place = 0, drawn = 0; place < p->places && drawn < 3; place++)
    if (places >> place & 1) {
      draw_gap(p, place, &r);
      drawn++;
    }
}

static void draw_window(plan *p, rng r) {
  if (p->places < 2) return;
  const int64_t place = 1 + rng_below(&r, p->places - 1);
  const int64_t inner_extent = p->layout->shape[p->moving[place - 1]];
  p->at[place].hop = rng_one_in(&r, 2) ? 1 : 1 + rng_below(&r, inner_extent - 1);
}

/* Makes one stride huge and returns 0, or else returns a huge offset. */
static int64_t draw_huge(plan *p, rng r) {
  const int64_t limit = HUGE_ELEMENTS << rng_below(&r, 2), odd_bit = rng_below(&r, 3);
  const bool by_offset = p->declared->allowed & TRAIT_OFFSET && rng_one_in(&r, 5);
  int64_t clusters = 1;
  int lowest = p->places;
  while (lowest > p->first_free &&
         (clusters *= p->layout->shape[p->moving[lowest - 1]]) <= FEW_CLUSTERS)
    lowest--;
  if (lowest == p->places && lowest > p->first_free && clusters <= MOST_CLUSTERS &&
      rng_one_in(&r, 2))
    lowest--;
  if (by_offset || lowest == p->places || !(p->declared->allowed & TRAIT_GAPPED))
    return limit + odd_bit;
  const int place = lowest + (int)rng_below(&r, p->places - lowest);
  const int64_t steps = steps_from(p, place);
  /* Either the stride itself is out of range, or only a product or a sum of products is. */
  const bool whole = steps <= 4 && rng_one_in(&r, 2);
  p->at[place].far = (whole ? limit : limit / max64(steps - 1, 1) + 1) + odd_bit;
  return 0;
}

static void lay_dims(const plan *p, layout *l) {
  int64_t packed = 1, span = 1, inner = 1;
  for (int i = 0, place = 0; i < l->rank; i++) {
    const int d = p->order[i];
    int64_t stride = p->broadcast[d] ? 0 : packed;
    if (l->shape[d] > 1 && !p->broadcast[d]) {
      if (p->at[place].snug) stride = span;
      stride = capped_product(stride, max64(p->at[place].step, 1)) + p->at[place].pad;
      if (p->at[place].pitch) stride = round_up(stride, p->at[place].pitch);
      if (p->at[place].hop) stride = inner * p->at[place].hop;
      inner = stride = max64(stride, p->at[place++].far);
      span += capped_product(stride, l->shape[d] - 1);
      packed = max64(capped_product(stride, l->shape[d]), span);
    }
    l->strides[d] = capped_product(stride, l->item);
  }
}

/* Gaps in several dims multiply, though each is affordable. Then the outer ones only pad. */
static void limit_span(plan *p) {
  layout l = *p->layout;
  for (int place = p->places - 1; place > 0; place--) {
    lay_dims(p, &l);
    if (layout_end(&l) - layout_start(&l) <= 2 * (int64_t)MOST_SPAN * l.item) return;
    p->at[place].pad |= p->at[place].step > 0;
    p->at[place].step = p->at[place].pitch = 0;
  }
}

static int64_t odd_unit_stride(const plan *p, rng *r) {
  static const int64_t odd[] = {0, 0, 1, 1, 1, 2, 3, 7, 97, 1009, 1 << 20, -1, -5};
  const layout *l = p->layout;
  const int64_t form = rng_below(r, 24);
  int64_t stride = form < 3                            ? l->strides[rng_below(r, l->rank)] / l->item
                   : form < 5                          ? layout_count(l)
                   : form < 23                         ? RNG_PICK(r, odd)
                   : p->declared->allowed & TRAIT_HUGE ? 2 * HUGE_ELEMENTS + 3
                                                       : 13;
  return (p->declared->never_negative ? abs64(stride) : stride) * l->item;
}

static int64_t draw_offset(const operand *o, const layout *l, rng r) {
  static const int64_t offsets[] = {1, 1, 1, 2, 3, 4, 5, 7, 8, 16, 33, 64, 257};
  /* Storage is aligned, so only this offset puts the last element against the guard page. */
  const int64_t flush = (64 - (readable_end(o, l) - layout_start(l)) % 64) / l->item;
  return rng_one_in(&r, 3) ? flush : RNG_PICK(&r, offsets) * offset_step(o, l->item) / l->item;
}

/* Half an element more keeps a complex field aligned, so NumPy hands it on without a copy. */
static int64_t draw_record(int64_t item, rng r) {
  return rng_one_in(&r, 2) ? item + item / 2 + item * rng_one_in(&r, 4)
                           : item + 1 + rng_below(&r, item - 1);
}

/* Either the elements are a field of records, or only a pitch has odd bytes, as an image's may. */
static void draw_field(const plan *p, layout *l, rng r) {
  const bool may_be_record = !p->declared->inner_contiguous && !has_stride_clauses(p->declared);
  const int64_t skew = l->offset % l->item;
  if (p->places > 1 && may_skew_pitch(l) && (!may_be_record || rng_one_in(&r, 2)))
    layout_skew_pitch(l, p->moving[1 + rng_below(&r, p->places - 1)],
                      1 + rng_below(&r, l->item - 1));
  else if (!p->declared->inner_contiguous)
    layout_spread(l, draw_record(l->item, r));
  /* A reversed dim would otherwise put the first element between two places. */
  if (!(p->declared->allowed & TRAIT_MISALIGNED)) l->offset = round_up(l->offset, l->item) + skew;
}

/* Row-major, unless the tensor's plainest layout has its dims in another order. */
static void start_order(plan *p, const case_tensor *t) {
  list_dims(ORDER_ROW_MAJOR, p->layout->rank, p->order);
  for (int i = 1; i < p->layout->rank && t->forced & TRAIT_PERMUTED; i++)
    for (int k = i;
         k > 0 && abs64(t->plain_strides[p->order[k]]) < abs64(t->plain_strides[p->order[k - 1]]);
         k--)
      swap(&p->order[k], &p->order[k - 1]);
}

static void draw_lazy_bits(case_tensor *t, rng r) {
  const int64_t form = dtype_is_complex(t->type) ? rng_below(&r, 4) : 3;
  t->conj = form < 3;
  t->neg = form > 1;
}

static void draw_strides(const operand *o, traits wanted, const uint8_t *details, case_tensor *t) {
  layout *l = &t->layout;
  plan p = {.declared = o, .layout = l};
  rng r = trait_rng(details, TRAIT_BROADCAST);
  const unsigned expanded = wanted & TRAIT_BROADCAST ? pick_dims(&r, free_dims(&p, true)) : 0;
  for (int d = 0; d < l->rank; d++) p.broadcast[d] = expanded >> d & 1;
  start_order(&p, t);
  list_moving(&p);
  if (wanted & TRAIT_PERMUTED) draw_order(&p, trait_rng(details, TRAIT_PERMUTED));
  if (wanted & TRAIT_GAPPED) {
    draw_gaps(&p, trait_rng(details, TRAIT_GAPPED));
    limit_span(&p);
  }
  if (wanted & TRAIT_OVERLAPPING) draw_window(&p, trait_rng(details, TRAIT_OVERLAPPING));
  int64_t start = wanted & TRAIT_HUGE ? draw_huge(&p, trait_rng(details, TRAIT_HUGE)) : 0;
  lay_dims(&p, l);

  r = trait_rng(details, TRAIT_REVERSED);
  const unsigned flipped = wanted & TRAIT_REVERSED ? pick_dims(&r, free_dims(&p, true)) : 0;
  for (int d = 0; d < l->rank; d++)
    if (flipped >> d & 1) l->strides[d] = -l->strides[d];

  /* Half of the time size-1 dims keep the strides that their place in the parent gave them. */
  r = trait_rng(details, TRAIT_UNIT);
  if (rng_one_in(&r, 2) || !(o->allowed & TRAIT_UNIT) || wanted & TRAIT_HUGE) {
    int64_t usual[MAX_RANK];
    layout_usual_strides(l, usual);
    for (int d = 0; d < l->rank; d++)
      if (!last_is_fixed(o, l, d)) l->strides[d] = usual[d];
  }
  const unsigned odd = wanted & TRAIT_UNIT ? pick_dims(&r, free_dims(&p, false)) : 0;
  for (int d = 0; d < l->rank; d++) {
    const int64_t usual = l->strides[d];
    while (odd >> d & 1 && l->strides[d] == usual) l->strides[d] = odd_unit_stride(&p, &r);
  }

  if (wanted & TRAIT_OFFSET) start += draw_offset(o, l, trait_rng(details, TRAIT_OFFSET));
  r = trait_rng(details, TRAIT_MISALIGNED);
  const int64_t skew = wanted & TRAIT_MISALIGNED ? 1 + rng_below(&r, l->item - 1) : 0;
  layout_move_to(l, start * l->item + skew);
  if (wanted & TRAIT_FIELD) draw_field(&p, l, trait_rng(details, TRAIT_FIELD));
  if (wanted & TRAIT_LAZY) draw_lazy_bits(t, trait_rng(details, TRAIT_LAZY));
  t->readonly = wanted & TRAIT_READONLY;
  t->swapped = wanted & TRAIT_SWAPPED;
}

bool draw_layout(const signature *sig, test_case *c, int index, traits wanted,
                 const uint8_t *details) {
  case_tensor *t = &c->tensors[index];
  if (!wanted) return true;
  const case_tensor before = *t;
  layout_make_plain(&t->layout);
  draw_strides(&sig->operands[index], wanted, details, t);
  /* The draw knows only the strides that are usual without a clause. */
  const bool has_odd_unit = !(sig->constrained >> index & 1) || wanted & TRAIT_UNIT ||
                            (layout_fits(&t->layout) && layout_traits(&t->layout) & TRAIT_UNIT);
  if (case_conform(sig, c, index, has_odd_unit ? 0 : TRAIT_UNIT)) return true;
  *t = before;
  return false;
}

/* Lays the dims that no literal names outside those that one does, in the order they had. */
static void make_room(layout *l, unsigned pinned) {
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving);
  int64_t span = l->item;
  for (int d = 0; d < l->rank; d++)
    if (pinned >> d & 1) span += capped_product(abs64(l->strides[d]), max64(l->shape[d] - 1, 0));
  for (int k = 0; k < count; k++) {
    if (pinned >> moving[k] & 1) continue;
    l->strides[moving[k]] = span;
    span = capped_product(span, l->shape[moving[k]]);
  }
}

void apply_layout_literals(const signature *sig, literal_list literals, int index, test_case *c) {
  case_tensor *t = &c->tensors[index];
  if (is_absent(&c->bound, index)) return;
  const case_tensor drawn = *t;
  layout *l = &t->layout;
  const int64_t most = MAX_STORAGE_BYTES / l->item;
  int64_t value, offset = -1;
  unsigned pinned = 0;
  for (int d = 0; d < l->rank; d++) {
    if (!find_literal(literals, LITERAL_STRIDE, index, d, &value) || value > most || value < -most)
      continue;
    l->strides[d] = value * l->item;
    pinned |= 1U << d;
  }
  if (find_literal(literals, LITERAL_OFFSET, index, 0, &value) && value >= 0 && value <= most)
    offset = value * l->item;
  if (!pinned && offset < 0) return;
  for (int attempt = 0; attempt < 2; attempt++) {
    if (attempt) make_room(l, pinned);
    layout_move_to(l, offset < 0 ? layout_start(&drawn.layout) : 0);
    l->offset = max64(l->offset, offset);
    if (case_follow(sig, c, index)) return;
  }
  *t = drawn;
}
