/* Draws dims and scalars: mostly small, often 1, now and then past vector and tile widths. */
#include "fuzz/generate/draw.h"

/* Wide classes widen only a few dims and keep the rest tiny, since time goes with the elements. */
typedef enum { TINY, SMALL, ONE_WIDE, TWO_WIDE, LARGE } size_class;

static const int64_t BUDGETS[] = {256, 384, 1100, 4400, 36000}; /* elements a tensor */
enum { LITERAL_BUDGET = 1 << 17, ATTEMPTS = 12, STEPS_AN_ELEMENT = 8 };

typedef struct {
  const signature *sig;
  const shape_draw *draw;
  size_class size;

  int attempt; /* after the first, which gave impossible shapes, the bytes are hashed with this */
  bool pinned[MAX_SYMBOLS][MAX_RANK]; /* set by a literal */
  bool wide[MAX_SYMBOLS][MAX_RANK];
} drawing;

static size_class class_of(uint8_t byte) {
  static const int ends[] = {152, 208, 247, 254}; /* of each class's share of the 256 values */
  size_class size = TINY;
  while (size < LARGE && byte >= ends[size]) size++;
  return size;
}

static uint8_t attempt_byte(const drawing *d, const uint8_t *byte) {
  if (d->attempt == 0) return *byte;
  const uint64_t place = (uint64_t)(byte - d->draw->records);
  return (uint8_t)hash_add(place << 8 | *byte, (uint64_t)d->attempt << 8 | d->draw->focus);
}

static int64_t wide_extent(const drawing *d, uint8_t byte) {
  static const int64_t edges[] = {8,  9,  12, 15, 16, 17, 24, 31,  32,  33,
                                  40, 48, 63, 64, 65, 66, 96, 127, 128, 129};
  static const int64_t tiles[] = {33, 64, 65, 70, 100, 128, 129, 131, 192, 256, 257, 300};
  static const int64_t blocks[] = {130, 200, 255, 256, 257, 511, 512, 513, 1000, 1024, 1025, 4097};
  if (d->size == LARGE) return byte < 200 ? RNG_PICK(&(rng){byte}, tiles) : blocks[byte % 12];
  if (d->size == ONE_WIDE && byte >= 232) return blocks[byte % 11];
  return byte < 160 ? edges[byte / 8] : 5 + byte % 72;
}

static int64_t draw_extent(const drawing *d, const uint8_t *record, int_range r, int64_t simplest,
                           bool wide) {
  static const int64_t tiny[] = {1, 1, 2, 2, 2, 3, 3, 4}, small[] = {1, 1, 2, 3, 4, 5, 7, 8, 6, 9};
  const uint8_t amount = attempt_byte(d, record), form = attempt_byte(d, record + 1);
  if (r.low == 0 && (form >= (d->draw->favour_empty ? 128 : 248) || r.high == 0)) return 0;
  const int64_t low = d->attempt % 2 ? clamp64(simplest, r.low, r.high) : max64(r.low, 1);

  int64_t extent = low - 1;
  if (wide) {
    const bool bounded = r.high < MAX_ELEMENTS;
    if (bounded && form % 32 >= 28) return r.high;
    if (bounded && form % 32 >= 24) return low + (r.high - low) * amount / 255;
    const int64_t width = wide_extent(d, amount);
    extent = width >= low ? width : low + width;
  } else {
    extent += d->size == SMALL ? small[amount * COUNT_OF(small) / 256] : tiny[amount / 32];
  }
  return extent <= r.high ? extent : low + (extent - low) % max64(r.high - low + 1, 1);
}

static int64_t draw_integer(const drawing *d, const uint8_t *record, int_range r) {
  const uint8_t amount = attempt_byte(d, record), form = attempt_byte(d, record + 1);
  const uint64_t width = (uint64_t)r.high - (uint64_t)r.low;
  if (width < 16) return r.low + amount * (int64_t)(width + 1) / 256;
  if (form < 96) return r.low + amount / 32;
  if (form < 120) return r.high - amount / 64;
  if (form < 144 && r.low < 0 && r.high > 0) return clamp64(amount / 32 - 4, r.low, r.high);
  const uint64_t anywhere = hash_add(amount, form);
  return (int64_t)((uint64_t)r.low + (width == UINT64_MAX ? anywhere : anywhere % (width + 1)));
}

static double draw_real(const drawing *d, const uint8_t *record, real_range r) {
  const uint8_t amount = attempt_byte(d, record), form = attempt_byte(d, record + 1);
  /* 0 and 1 select special paths, as beta does in a gemm. */
  const double special = form % 2;
  if (form >= 208 && special >= r.low && special <= r.high) return special;
  const int sixteenths = amount * 17 / 256;
  return sixteenths == 16 ? r.high : r.low + (r.high - r.low) / 16 * sixteenths;
}

static int draw_count(const drawing *d, const uint8_t *record, int index, int_range r) {
  static const int64_t usual[] = {0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4};
  const uint8_t byte = attempt_byte(d, record);
  const int64_t options = max64(r.high - r.low + 1, 1);
  int64_t count = r.low + (byte < 224 ? usual[byte / 16] : byte) % options;
  find_literal(d->draw->literals, LITERAL_RANK, index, 0, &count);
  return (int)clamp64(clamp64(count, r.low, r.high), 0, MAX_RANK);
}

static const uint8_t *record_of(const drawing *d, int index) {
  const uint8_t *record = d->draw->records;
  for (int i = 0; i < index; i++)
    record += d->sig->symbols[i].kind == SYMBOL_GROUP ? GROUP_BYTES : SYMBOL_BYTES;
  return record;
}

static void draw_symbol(drawing *d, int index, binding *b) {
  const signature *sig = d->sig;
  const symbol *s = &sig->symbols[index];
  const uint8_t *record = record_of(d, index);
  if (s->kind == SYMBOL_REAL) {
    b->values[index].real = draw_real(d, record, real_range_of(sig, s->values, b));
    return;
  }
  const bool is_group = s->kind == SYMBOL_GROUP;
  if (is_group)
    b->groups[s->group].count = draw_count(d, record++, index, group_count_range(sig, s, b));
  const int_range r = symbol_range(sig, s, b);
  for (int dim = 0; dim < symbol_value_count(sig, b, index); dim++, record += SYMBOL_BYTES) {
    int64_t *value = symbol_values(sig, b, index) + dim;
    d->pinned[index][dim] = find_literal(d->draw->literals, LITERAL_SYMBOL, index, dim, value) &&
                            *value >= r.low && *value <= r.high;
    if (d->pinned[index][dim]) continue;
    if (r.low > r.high)
      *value = r.low;
    else if (s->kind == SYMBOL_INT)
      *value = draw_integer(d, record, r);
    else
      *value = draw_extent(d, record, r, is_group ? 1 : sig->simplest.values[index].integer,
                           d->wide[index][dim]);
  }
}

static void fit_ranks(const signature *sig, binding *b) {
  for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++) {
    for (;;) {
      int rank = 0, *longest = NULL;
      for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
        int *count = t->group == NONE ? NULL : &b->groups[sig->symbols[t->group].group].count;
        rank += count ? *count : 1;
        if (count && (!longest || *count > *longest)) longest = count;
      }
      if (rank <= MAX_RANK || !longest) break;
      --*longest;
    }
  }
}

/* The cost of a binding, in elements: the volume of its largest tensor. A kernel may loop over all
 * dims at once, as a matrix product does, so an eighth of their product counts too. */
static int64_t most_elements(const signature *sig, const binding *b) {
  int64_t most = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    layout l;
    if (!operand_shape(sig, &sig->operands[i], b, &l)) return INT64_MAX;
    most = max64(most, layout_volume(&l));
  }
  int64_t work = 1;
  for (int i = 0; i < sig->symbol_count; i++)
    for (int dim = 0; !is_scalar(&sig->symbols[i]) && dim < symbol_value_count(sig, b, i); dim++)
      work = capped_product(work, max64(symbol_values(sig, b, i)[dim], 1));
  return max64(most, work / STEPS_AN_ELEMENT);
}

/* Halves the largest extent, but not below `least`. Rounds up, so that 129, which is just past one
 * tile's width, becomes 65, which is just past another's. */
static bool halve_largest(const drawing *d, binding *b, bool wide_too, int64_t least) {
  const signature *sig = d->sig;
  int64_t *largest = NULL, its_low = 0;
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (!s->sizes) continue;
    const int64_t low = max64(symbol_range(sig, s, b).low, least);
    for (int dim = 0; dim < symbol_value_count(sig, b, i); dim++) {
      int64_t *value = symbol_values(sig, b, i) + dim;
      if (d->wide[i][dim] && !wide_too) continue;
      if (d->pinned[i][dim] || *value <= low || (largest && *value <= *largest)) continue;
      largest = value;
      its_low = low;
    }
  }
  if (!largest) return false;
  *largest = max64(*largest - *largest / 2, its_low);
  for (int n = 0; n < sig->symbol_count; n++) { /* ranges that depend on it have moved */
    const symbol *s = &sig->symbols[sig->order[n]];
    for (int dim = 0; dim < symbol_value_count(sig, b, sig->order[n]) && s->values.high != NONE;
         dim++) {
      int64_t *value = symbol_values(sig, b, sig->order[n]) + dim;
      *value = min64(*value, symbol_range(sig, s, b).high);
    }
  }
  return true;
}

static void draw_symbols(drawing *d, binding *b) {
  for (int n = 0; n < d->sig->symbol_count; n++) draw_symbol(d, d->sig->order[n], b);
  fit_ranks(d->sig, b);
}

/* Picks among the dims that a first draw has shown to exist. */
static void choose_wide_dims(drawing *d, const binding *b) {
  bool *slots[MAX_SYMBOLS + MAX_GROUPS * MAX_RANK];
  int count = 0;
  for (int i = 0; i < d->sig->symbol_count; i++) {
    const symbol *s = &d->sig->symbols[i];
    for (int dim = 0; !is_scalar(s) && dim < symbol_value_count(d->sig, b, i); dim++) {
      d->wide[i][dim] = false;
      if (symbol_range(d->sig, s, b).high > 4) slots[count++] = &d->wide[i][dim];
    }
  }
  rng r = {d->draw->focus};
  for (int left = d->size == ONE_WIDE ? 1 : 2 + rng_one_in(&r, 4); left > 0 && count > 0; left--) {
    const int64_t pick = rng_below(&r, count);
    *slots[pick] = true;
    slots[pick] = slots[--count];
  }
}

static bool try_binding(drawing *d, binding *b) {
  const signature *sig = d->sig;
  draw_symbols(d, b);
  if (d->size >= ONE_WIDE) {
    choose_wide_dims(d, b);
    draw_symbols(d, b);
  }
  int64_t budget = BUDGETS[d->size], elements = most_elements(sig, b);
  if (elements > budget) {
    /* A signature that asks for large tensors still gets a variety of them. */
    const int64_t least = most_elements(sig, &sig->simplest);
    budget = max64(budget, least * (d->size <= SMALL ? 4 : 16));
    if (d->draw->literals.count) budget = max64(budget, BUDGETS[TWO_WIDE]);
    /* A dim of 1 allows few layouts, so narrow dims are halved only to 2 before wide ones are. */
    while (elements > budget && (halve_largest(d, b, false, 2) || halve_largest(d, b, true, 1)))
      elements = most_elements(sig, b);
  }
  return elements <= max64(budget, LITERAL_BUDGET) && binding_check(sig, b, true, NULL);
}

void draw_binding(const signature *sig, const shape_draw *draw, binding *b) {
  drawing d = {.sig = sig, .draw = draw, .size = class_of(draw->size_class)};
  *b = sig->simplest;
  for (; d.attempt < ATTEMPTS; d.attempt++)
    if (try_binding(&d, b)) return;
  *b = sig->simplest;
}
