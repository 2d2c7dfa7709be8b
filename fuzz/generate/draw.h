/* The decoder's two halves: shapes, and layouts. */
#ifndef FUZZ_GENERATE_DRAW_H
#define FUZZ_GENERATE_DRAW_H

#include "fuzz/generate/decode.h"
#include "oracle/model/relayout.h"

typedef struct {
  const literal *items;
  int count;
} literal_list;

static inline bool find_literal(literal_list list, int kind, int index, int dim, int64_t *value) {
  for (int i = list.count - 1; i >= 0; i--) {
    const literal *l = &list.items[i];
    if (l->kind != kind || l->index != index || l->dim != dim) continue;
    *value = l->value;
    return true;
  }
  return false;
}

enum { FORM_BYTES = 2, SYMBOL_BYTES = 2, GROUP_BYTES = 1 + SYMBOL_BYTES * MAX_RANK };

typedef struct {
  uint8_t size_class, focus;
  const uint8_t *records; /* SYMBOL_BYTES or GROUP_BYTES for each symbol */
  const uint8_t *forms;   /* FORM_BYTES for each tensor of signature.flexible */
  literal_list literals;
  bool favour_empty;
} shape_draw;

void draw_binding(const signature *sig, const shape_draw *draw, binding *b);

/* Two bytes for each trait decide its form: which dims, how wide a gap. `readonly` and `swapped`,
 * which come last, have one form only. */
enum { DETAIL_BYTES = 2 * (TRAIT_COUNT - 2) };

static inline rng trait_rng(const uint8_t *details, traits trait) {
  const int bit = __builtin_ctz(trait);
  const uint8_t *pair = &details[2 * (size_t)bit];
  return (rng){(uint64_t)(bit << 16 | pair[0] << 8 | pair[1])};
}

/* The traits that the signature allows and the shape has room for. */
traits possible_traits(const signature *sig, const test_case *c, int index);

/* Gives a tensor a layout with the wanted traits, as far as its shape and its clauses let them go
 * together. If that breaks the signature, it gives false and leaves the case as it was. */
bool draw_layout(const signature *sig, test_case *c, int index, traits wanted,
                 const uint8_t *details);

/* Sets the strides and the offset that literals name, and moves other dims out of their way. */
void apply_layout_literals(const signature *sig, literal_list literals, int index, test_case *c);

#endif
