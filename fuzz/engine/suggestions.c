#include "fuzz/engine/suggestions.h"

enum { MOST_EXTENT = 5000 }; /* beyond which a correct quadratic kernel would seem to hang */

static uint32_t tries[SITE_COUNT];

/* A number of the case that a literal can set. */
typedef struct {
  int count;
  literal items[MAX_SYMBOLS + (MAX_GROUPS + MAX_TENSORS) * (MAX_RANK + 1)];
} field_list;

static void add_field(field_list *fields, const literal_set *kept, int kind, int index, int dim,
                      int64_t value) {
  for (const literal *k = kept->items; k < kept->items + kept->count; k++)
    if (k->kind == kind && k->index == index && k->dim == dim) return;
  fields->items[fields->count++] = (literal){
      .kind = (uint8_t)kind, .index = (uint8_t)index, .dim = (uint8_t)dim, .value = value};
}

static void list_fields(const signature *sig, const test_case *c, const literal_set *kept,
                        field_list *fields) {
  fields->count = 0;
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (s->kind == SYMBOL_DIM || s->kind == SYMBOL_INT)
      add_field(fields, kept, LITERAL_SYMBOL, i, 0, c->bound.values[i].integer);
    if (s->kind != SYMBOL_GROUP) continue;
    add_field(fields, kept, LITERAL_RANK, i, 0, c->bound.groups[s->group].count);
    for (int d = 0; d < c->bound.groups[s->group].count; d++)
      add_field(fields, kept, LITERAL_SYMBOL, i, d, c->bound.groups[s->group].extents[d]);
  }
  for (int i = 0; i < sig->operand_count; i++) {
    const layout *l = &c->tensors[i].layout;
    add_field(fields, kept, LITERAL_OFFSET, i, 0, l->offset / l->item);
    for (int d = 0; d < l->rank; d++)
      add_field(fields, kept, LITERAL_STRIDE, i, d, l->strides[d] / l->item);
  }
}

typedef enum { EQUAL, REMAINDER, PROPORTIONAL, SHIFTED } relation;

/* One of the usual widths of vectors and tiles by which `value` leaves this remainder, or 0. */
static int64_t pick_divisor(int64_t value, int64_t remainder, rng *r) {
  static const int64_t widths[] = {2, 3, 4, 6, 8, 16, 32, 64, 128};
  int64_t picked = 0, matches = 0;
  for (int i = 0; i < COUNT_OF(widths); i++)
    if (value % widths[i] == remainder && rng_one_in(r, ++matches)) picked = widths[i];
  return picked;
}

static bool fits_40_bits(int64_t number) {
  return number > -(INT64_C(1) << 40) && number < INT64_C(1) << 40;
}

/* The value that the field needs, if `seen` stands in this relation to it. */
static bool solve_for(const signature *sig, const literal *field, relation how, int64_t seen,
                      int64_t aim, rng *r, int64_t *value) {
  if (!fits_40_bits(field->value)) return false;
  if (how == EQUAL) {
    *value = aim;
    if (field->value != seen) return false;
  } else if (how == REMAINDER) { /* upwards, as the multiple below is often 0 */
    const int64_t divisor = aim == 0 && seen > 0 ? pick_divisor(field->value, seen, r) : 0;
    *value = field->value - seen + divisor;
    if (!divisor) return false;
  } else if (how == PROPORTIONAL) { /* a size in bytes, or a count of elements */
    if (!seen || !field->value || seen % field->value) return false;
    const int64_t factor = seen / field->value;
    *value = aim / factor + (aim % factor > 0 && aim > seen); /* past a threshold, if not onto it */
  } else { /* a range check, a rank, another remainder */
    *value = field->value + aim - seen;
  }
  if (field->kind == LITERAL_STRIDE) return true;
  if (field->kind == LITERAL_SYMBOL && !sig->symbols[field->index].sizes) return true;
  return *value >= 0 && *value <= (field->kind == LITERAL_RANK     ? MAX_RANK
                                   : field->kind == LITERAL_SYMBOL ? MOST_EXTENT
                                                                   : INT64_MAX);
}

/* Gives one of the fields that can stand in this relation to `seen`, and its new value; or NULL. */
static const literal *pick_field(const signature *sig, const field_list *fields, relation how,
                                 int64_t seen, int64_t aim, rng *r, int64_t *new_value) {
  const literal *picked = NULL;
  int64_t matches = 0, value;
  for (const literal *field = fields->items; field < fields->items + fields->count; field++) {
    if (!solve_for(sig, field, how, seen, aim, r, &value)) continue;
    /* Any field can be shifted, and strides and offsets outnumber the dims, which are likelier. */
    const int64_t weight = how == SHIFTED && field->kind == LITERAL_SYMBOL ? 4 : 1;
    matches += weight;
    if (rng_below(r, matches) >= weight) continue;
    picked = field;
    *new_value = value;
  }
  return picked;
}

static void set_field(literal_set *literals, const literal *field, int64_t value) {
  if (literals->count == MAX_LITERALS) return;
  literals->items[literals->count] = *field;
  literals->items[literals->count++].value = value;
}

/* An earlier condition may have asked for equal numbers, as for a square matrix. So this gives the
 * picked field's new value to each dim and each literal that has its old one. */
static void set_equal_fields(literal_set *literals, const field_list *fields, const literal *picked,
                             int64_t value) {
  for (literal *kept = literals->items; kept < literals->items + literals->count; kept++)
    if (kept->value == picked->value && kept->kind != LITERAL_RANK) kept->value = value;
  for (const literal *field = fields->items; field < fields->items + fields->count; field++)
    if (field != picked && field->kind == LITERAL_SYMBOL && field->value == picked->value)
      set_field(literals, field, value);
}

/* For a product of dims. The decoder would shrink the other factors, to keep the case small. */
static void keep_other_dims(literal_set *literals, const field_list *fields, const literal *picked,
                            int64_t product) {
  for (const literal *field = fields->items; field < fields->items + fields->count; field++)
    if (field != picked && field->kind == LITERAL_SYMBOL && field->value > 1 &&
        product / picked->value % field->value == 0)
      set_field(literals, field, field->value);
}

/* The later relations are tried if no field fits this one. */
static relation first_relation(int64_t aim, rng *r) {
  if (aim == 0 && rng_one_in(r, 2)) return REMAINDER;
  if (!rng_one_in(r, 6)) return EQUAL;
  return rng_below(r, 2) ? SHIFTED : PROPORTIONAL;
}

/* Adds those that should turn `seen` into `aim`. False if no field can do that. */
static bool add_literals(const signature *sig, const field_list *fields, int64_t seen, int64_t aim,
                         rng *r, literal_set *literals) {
  for (relation how = first_relation(aim, r); how <= SHIFTED; how++) {
    int64_t value = 0;
    const literal *field = pick_field(sig, fields, how, seen, aim, r, &value);
    if (!field) continue;
    if (field->kind == LITERAL_SYMBOL && field->value > 1 && rng_one_in(r, 2))
      set_equal_fields(literals, fields, field, value);
    else if (field->kind == LITERAL_SYMBOL && how == PROPORTIONAL)
      keep_other_dims(literals, fields, field, seen);
    set_field(literals, field, value);
    return true;
  }
  return false;
}

static const comparison *least_tried(const comparison_log *log, rng *r) {
  const comparison *best = NULL;
  uint64_t best_cost = UINT64_MAX;
  for (const comparison *c = log->items; c < log->items + log->count; c++) {
    if (log->met[c->site] || !fits_40_bits(c->seen) || !fits_40_bits(c->wanted)) continue;
    /* Plain draws reach small numbers anyway. */
    const uint64_t weight = !c->with_constant ? 4 : abs64(c->wanted) > 4 ? 1 : 8;
    const uint64_t cost = (tries[c->site] + 1) * weight * (uint64_t)(256 + rng_below(r, 256));
    if (cost >= best_cost) continue;
    best = c;
    best_cost = cost;
  }
  return best;
}

bool comparisons_suggest(const comparison_log *log, const signature *sig, const test_case *c,
                         const literal_set *kept, rng *r, suggestion *out) {
  static const int64_t nudges[] = {0, 0, 0, 0, 0, 1, 1, -1}; /* the test may be < or > */
  field_list fields;
  list_fields(sig, c, kept, &fields);
  out->literals = *kept;
  for (int attempt = 0; attempt < 8; attempt++) {
    const comparison *picked = least_tried(log, r);
    if (!picked) return false;
    tries[picked->site]++;
    const bool flip = !picked->with_constant && rng_one_in(r, 2);
    const int64_t seen = flip ? picked->wanted : picked->seen;
    out->site = picked->site;
    out->was_below = picked->seen < picked->wanted;
    out->aim = (flip ? picked->seen : picked->wanted) + RNG_PICK(r, nudges);
    if (add_literals(sig, &fields, seen, out->aim, r, &out->literals)) return true;
  }
  return false;
}

bool comparisons_took_effect(const comparison_log *log, const suggestion *s) {
  for (const comparison *c = log->items; c < log->items + log->count; c++)
    if (c->site == s->site && c->with_constant &&
        (c->seen == s->aim || (s->was_below && c->seen > c->wanted)))
      return true;
  return log->met[s->site];
}
