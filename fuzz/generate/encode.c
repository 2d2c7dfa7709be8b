/* Literals set most numbers of a case outright. The other bytes are found by trial: change one, and
 * see what the decoder makes of it. So only the decoder knows the places of the bytes. */
#include "fuzz/generate/encode.h"

#include <string.h>

typedef struct {
  int count;
  int literal_count; /* of the differences that a literal can mend, those of shapes first */
  literal literals[MAX_SYMBOLS + (MAX_GROUPS + MAX_TENSORS) * (MAX_RANK + 1) + 1];
} differences;

static void compare(differences *d, int kind, int index, int dim, int64_t wanted, int64_t drawn) {
  if (wanted == drawn) return;
  d->count++;
  if (kind != LITERAL_NONE)
    d->literals[d->literal_count++] = (literal){
        .kind = (uint8_t)kind, .index = (uint8_t)index, .dim = (uint8_t)dim, .value = wanted};
}

static void compare_all_but_layouts(const signature *sig, const test_case *wanted,
                                    const test_case *drawn, differences *d) {
  d->count = d->literal_count = 0;
  const binding *a = &wanted->bound, *b = &drawn->bound;
  for (int n = 0; n < sig->symbol_count; n++) {
    const int i = sig->order[n], group = sig->symbols[i].group;
    if (group == NONE) {
      compare(d, sig->symbols[i].kind == SYMBOL_REAL ? LITERAL_NONE : LITERAL_SYMBOL, i, 0,
              a->values[i].integer, b->values[i].integer);
      continue;
    }
    compare(d, LITERAL_RANK, i, 0, a->groups[group].count, b->groups[group].count);
    for (int dim = 0; dim < a->groups[group].count; dim++)
      compare(d, LITERAL_SYMBOL, i, dim, a->groups[group].extents[dim],
              dim < b->groups[group].count ? b->groups[group].extents[dim] : NONE);
  }
  for (int i = 0; i < sig->operand_count; i++)
    compare(d, LITERAL_NONE, i, 0, wanted->tensors[i].type, drawn->tensors[i].type);
  for (int i = 0; next_operand(sig->flexible, &i); i++)
    compare(d, LITERAL_NONE, i, 0, true,
            layout_same_shape(&wanted->tensors[i].layout, &drawn->tensors[i].layout));
  compare(d, LITERAL_STYLE, 0, 0, wanted->style, drawn->style);
}

static void compare_layouts(const signature *sig, const test_case *wanted, const test_case *drawn,
                            differences *d) {
  for (int i = 0; i < sig->operand_count; i++) {
    const layout *a = &wanted->tensors[i].layout, *b = &drawn->tensors[i].layout;
    for (int dim = 0; dim < a->rank && dim < b->rank; dim++)
      compare(d, LITERAL_STRIDE, i, dim, a->strides[dim] / a->item, b->strides[dim] / b->item);
    compare(d, LITERAL_OFFSET, i, 0, a->offset / a->item, b->offset / b->item);
    compare(d, LITERAL_NONE, i, 0, wanted->tensors[i].traits, drawn->tensors[i].traits);
  }
}

static bool has_literal(const signature *sig, const engine_input *input, const literal *l) {
  for (size_t at = decode_size(sig); at < input->size; at += sizeof *l)
    if (memcmp(input->bytes + at, l, sizeof *l) == 0) return true;
  return false;
}

/* Adds literals one at a time, since one often settles other numbers too. */
static bool add_literals(const signature *sig, const test_case *c, engine_input *input) {
  for (input->size = decode_size(sig);; input->size += sizeof(literal)) {
    test_case drawn;
    differences d;
    decode_case(sig, input->bytes, input->size, NULL, &drawn);
    compare_all_but_layouts(sig, c, &drawn, &d);
    compare_layouts(sig, c, &drawn, &d);
    int next = 0;
    while (next < d.literal_count && has_literal(sig, input, &d.literals[next])) next++;
    if (next == d.literal_count || input->size == longest_input(sig)) return d.count == 0;
    memcpy(input->bytes + input->size, &d.literals[next], sizeof(literal));
  }
}

static int distance(const signature *sig, const test_case *c, const uint8_t *bytes) {
  test_case drawn;
  differences d;
  decode_case(sig, bytes, decode_size(sig), NULL, &drawn);
  compare_all_but_layouts(sig, c, &drawn, &d);
  return d.count;
}

/* Tries each byte in turn for the value that comes closest. That finds the dtypes and real scalars,
 * which no literal can set, and leaves fewer dims for the literals. */
static void search_bytes(const signature *sig, const test_case *c, uint8_t *bytes) {
  int least = distance(sig, c, bytes);
  for (size_t at = 0; at < decode_size(sig) && least > 0; at++) {
    uint8_t best = bytes[at];
    for (int value = 15; value < 256; value += 15) {
      bytes[at] = (uint8_t)value;
      const int now = distance(sig, c, bytes);
      if (now >= least) continue;
      least = now;
      best = bytes[at];
    }
    bytes[at] = best;
  }
}

/* Finds the bytes that hold the value seed, and gives them its low bytes. */
static void place_seed(const signature *sig, uint64_t seed, uint8_t *bytes) {
  for (size_t at = 0; at < decode_size(sig) && seed; at++) {
    uint8_t probe[MAX_INPUT_BYTES] = {0};
    test_case drawn;
    probe[at] = 1;
    decode_case(sig, probe, decode_size(sig), NULL, &drawn);
    if (drawn.seed) bytes[at] = (uint8_t)(seed / drawn.seed);
  }
}

bool encode_case(const signature *sig, const test_case *c, engine_input *input) {
  memset(input, 0, sizeof *input);
  place_seed(sig, c->seed, input->bytes);
  if (add_literals(sig, c, input)) return true;
  search_bytes(sig, c, input->bytes);
  return add_literals(sig, c, input);
}
