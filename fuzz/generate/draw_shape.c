/* Draws dims and scalars: mostly small, often 1, now and then past vector and tile widths. */
#include "fuzz/generate/draw.h"

#include "oracle/signature/solve.h"

/* Wide classes widen only a few dims and keep the rest tiny, since time goes with the elements. */
typedef enum { TINY, SMALL, ONE_WIDE, TWO_WIDE, LARGE } size_class;

static const int64_t BUDGETS[] = {256, 384, 1100, 4400, 36000}; /* elements a tensor */
enum { LITERAL_BUDGET = 1 << 17, ATTEMPTS = 12, STEPS_AN_ELEMENT = 8, MOST_LISTED = 64 };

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

/* For a real scalar whose conditions rule out the value that was drawn, or that lists its values.
 */
static void choose_real(const drawing *d, const uint8_t *record, int index, binding *b) {
  double choices[MOST_REAL_CHOICES];
  const int count = real_choices(d->sig, index, b, choices);
  if (count) b->values[index].real = choices[attempt_byte(d, record) * count / 256];
}

/* One of the first values that the conditions allow, each as likely as the others. False if there
 * are more than `most`. */
static bool choose_among_few(const drawing *d, const uint8_t *record, int index, const binding *b,
                             int_range r, int most, int64_t *value) {
  int64_t allowed[MOST_LISTED + 1] = {r.low};
  int count = 1;
  for (; count <= most && allowed[count - 1] < r.high; count++) {
    allowed[count] = allowed[count - 1] + 1;
    if (!symbol_seek(d->sig, index, b, 1, &allowed[count])) break;
  }
  if (count <= most) *value = allowed[attempt_byte(d, record) * count / 256];
  return count <= most;
}

/* Moves a value that was drawn from the range `r` onto one that the symbol's conditions allow. A
 * narrow extent counts those values, so that `N % 8 == 0` gives 8, 16 and 24 and not always 8. */
static void meet_conditions(const drawing *d, const uint8_t *record, int index, const binding *b,
                            int_range r, int64_t *value) {
  const symbol *s = &d->sig->symbols[index];
  if ((s->is_listed || s->kind == SYMBOL_INT) &&
      choose_among_few(d, record, index, b, r, MOST_LISTED, value))
    return;
  if (s->kind == SYMBOL_DIM && !d->wide[index][0] && *value > 0 && *value - r.low < 16) {
    int64_t next = max64(r.low, 1);
    for (int64_t left = *value - next; left >= 0 && symbol_seek(d->sig, index, b, 1, &next); left--)
      *value = next++;
  }
  if (!symbol_seek(d->sig, index, b, 1, value)) symbol_seek(d->sig, index, b, -1, value);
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
    if (s->is_listed || broken_condition(sig, s->conditions, &(scope){.bound = b}))
      choose_real(d, record, index, b);
    return;
  }
  const bool is_group = s->kind == SYMBOL_GROUP;
  if (is_group)
    b->groups[s->group].count = draw_count(d, record++, index, group_count_range(sig, s, b));
  const int_range r = allowed_range(sig, index, b);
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
    if (s->conditions && !is_group && r.low <= r.high)
      meet_conditions(d, record, index, b, r, value);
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
    const int64_t weight = max64(largest_item(sig, &sig->operands[i]) / MAX_ITEM_BYTES, 1);
    most = max64(most, capped_product(layout_volume(&l), weight));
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
  int halved = NONE;
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (!s->sizes || s->is_listed) continue;
    int64_t low = max64(symbol_range(sig, s, b).low, least);
    if (s->conditions && s->kind != SYMBOL_GROUP && !symbol_seek(sig, i, b, 1, &low)) continue;
    for (int dim = 0; dim < symbol_value_count(sig, b, i); dim++) {
      int64_t *value = symbol_values(sig, b, i) + dim;
      if (d->wide[i][dim] && !wide_too) continue;
      if (d->pinned[i][dim] || *value <= low || (largest && *value <= *largest)) continue;
      largest = value;
      its_low = low;
      halved = i;
    }
  }
  if (!largest) return false;
  *largest = max64(*largest - *largest / 2, its_low);
  if (sig->symbols[halved].conditions && sig->symbols[halved].kind != SYMBOL_GROUP)
    symbol_seek(sig, halved, b, -1, largest);
  for (int n = 0; n < sig->symbol_count; n++) { /* ranges that depend on it have moved */
    const symbol *s = &sig->symbols[sig->order[n]];
    for (int dim = 0; dim < symbol_value_count(sig, b, sig->order[n]) && s->values.high != NONE;
         dim++) {
      int64_t *value = symbol_values(sig, b, sig->order[n]) + dim;
      *value = min64(*value, symbol_range(sig, s, b).high);
    }
    if (s->conditions && s->kind != SYMBOL_GROUP && s->kind != SYMBOL_REAL)
      symbol_seek(sig, sig->order[n], b, -1, &b->values[sig->order[n]].integer);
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
      if (symbol_range(d->sig, s, b).high > 4 && !s->is_listed) slots[count++] = &d->wide[i][dim];
    }
  }
  rng r = {d->draw->focus};
  for (int left = d->size == ONE_WIDE ? 1 : 2 + rng_one_in(&r, 4); left > 0 && count > 0; left--) {
    const int64_t pick = rng_below(&r, count);
    *slots[pick] = true;
    slots[pick] = slots[--count];
  }
}

/* An optional tensor is absent in one case of three. One that may broadcast has its full shape in a
 * quarter of them. */
static void draw_forms(const drawing *d, binding *b) {
  const signature *sig = d->sig;
  const uint8_t *record = d->draw->forms;
  for (int i = 0; next_operand(sig->flexible, &i); i++, record += FORM_BYTES) {
    const operand *o = &sig->operands[i];
    rng r = {(uint64_t)(record[0] << 8 | record[1])};
    b->absent =
        (b->absent & ~operand_bit(i)) | (o->optional && record[0] >= 171 ? operand_bit(i) : 0);
    b->ones[i] = record[1] < 64 ? 0 : rng_one_in(&r, 8) ? UINT64_MAX : rng_next(&r);
    const bool lacks = may_lack_dims(o) && record[1] >= 160;
    b->missing[i] = (uint8_t)(lacks ? rng_below(&r, term_dims(sig, b, o->terms) + 1) : 0);
  }
  unseen_dim(sig, b, b, d->draw->focus);
}

/* A listed or stepped extent cannot be small, and the other dims still need room to vary. */
static int64_t budget_factor(const signature *sig, const binding *b) {
  enum { MOST_FACTOR = 16 };
  int64_t factor = 1;
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (s->kind == SYMBOL_DIM && s->conditions)
      factor = capped_product(factor,
                              max64((s->is_listed ? b : &sig->simplest)->values[i].integer / 4, 1));
  }
  return min64(factor, MOST_FACTOR);
}

static bool try_binding(drawing *d, binding *b) {
  const signature *sig = d->sig;
  if (sig->flexible) *b = sig->simplest; /* with every tensor in its full shape */
  draw_symbols(d, b);
  if (d->size >= ONE_WIDE) {
    choose_wide_dims(d, b);
    draw_symbols(d, b);
  }
  int64_t budget = min64(BUDGETS[d->size] * budget_factor(sig, b), BUDGETS[LARGE]),
          elements = most_elements(sig, b);
  if (elements > budget) {
    /* A signature that asks for large tensors still gets a variety of them. */
    const int64_t least = most_elements(sig, &sig->simplest);
    budget = max64(budget, least * (d->size <= SMALL ? 4 : 16));
    if (d->draw->literals.count) budget = max64(budget, BUDGETS[TWO_WIDE]);
    /* A dim of 1 allows few layouts, so narrow dims are halved only to 2 before wide ones are. */
    while (elements > budget && (halve_largest(d, b, false, 2) || halve_largest(d, b, true, 1)))
      elements = most_elements(sig, b);
  }
  if (sig->flexible) draw_forms(d, b);
  if (!sig->needs_repair)
    return elements <= max64(budget, LITERAL_BUDGET) && binding_check(sig, b, true, NULL);
  return binding_repair(sig, 0, 1, b) && most_elements(sig, b) <= max64(budget, LITERAL_BUDGET);
}

void draw_binding(const signature *sig, const shape_draw *draw, binding *b) {
  *b = sig->simplest;
  if (has_fixed_shapes(sig)) return;
  drawing d = {.sig = sig, .draw = draw, .size = class_of(draw->size_class)};
  for (; d.attempt < ATTEMPTS; d.attempt++)
    if (try_binding(&d, b)) return;
  *b = sig->simplest;
}
