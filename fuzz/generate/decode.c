/* Decodes bytes to a case in four steps: the dims and scalars (draw_shape.c), the dtypes and the
 * value style, a layout for each tensor (draw_layout.c), and last the aliases.
 *
 * The bytes hold, in this order:
 *   a header          the size class, which tensors get a layout of their own, and the value seed
 *   a byte            for each choice of dtypes
 *   a record          for each symbol
 *   a record          for each tensor: how many traits, which ones, and the form of each
 *   a record          for each tensor that is optional or may broadcast: its form
 *   literals          up to MAX_LITERALS, each of which sets one number outright
 *
 * No step can fail. If the signature rejects a draw, it gives way to the simplest shapes or to the
 * plainest layout. */
#include "fuzz/generate/draw.h"

#include "oracle/model/values.h"

#include <string.h>

/* The header's bytes, besides those of decode.h. */
enum {
  SPREAD_BYTE = 1, /* how many tensors are not contiguous, and whether they are laid out alike */
  FOCUS_BYTE = 2,  /* which dims are wide */
  ODD_BYTE = 4,    /* two bytes, each of which picks a tensor that is not contiguous */
  SEED_BYTE = 6,   /* two bytes; the second also picks the value style */
  HEADER_BYTES = 8
};
enum { PICKS = 3, TENSOR_BYTES = 1 + PICKS + DETAIL_BYTES };

_Static_assert(HEADER_BYTES + MAX_TENSORS * (1 + TENSOR_BYTES + FORM_BYTES) +
                       MAX_SYMBOLS * SYMBOL_BYTES + MAX_GROUPS * GROUP_BYTES +
                       MAX_LITERALS * sizeof(literal) <=
                   MAX_INPUT_BYTES,
               "the largest signature's bytes must fit");

static size_t tensors_start(const signature *sig) {
  const int size = HEADER_BYTES + sig->choice_count + sig->group_count * GROUP_BYTES +
                   (sig->symbol_count - sig->group_count) * SYMBOL_BYTES;
  return (size_t)size;
}

static size_t forms_start(const signature *sig) {
  return tensors_start(sig) + (size_t)sig->operand_count * TENSOR_BYTES;
}

size_t decode_size(const signature *sig) {
  return forms_start(sig) + (size_t)__builtin_popcount(sig->flexible) * FORM_BYTES;
}

void random_bytes(rng *r, uint8_t *bytes, size_t size) {
  for (size_t at = 0; at < size; at += 8) {
    const uint64_t word = rng_next(r);
    memcpy(bytes + at, &word, size - at < 8 ? size - at : 8);
  }
}

static const int LAYOUT_BYTES_IN_HEADER[] = {SPREAD_BYTE, ENGINE_BYTE, ODD_BYTE, ODD_BYTE + 1};

void redraw_layouts(const signature *sig, rng *r, bool slightly, uint8_t *bytes) {
  uint8_t *records = bytes + tensors_start(sig);
  const int64_t size = sig->operand_count * (int64_t)TENSOR_BYTES;
  uint64_t drawn = rng_next(r);
  for (int i = 0; i < COUNT_OF(LAYOUT_BYTES_IN_HEADER); i++, drawn >>= 8)
    if (!slightly || LAYOUT_BYTES_IN_HEADER[i] == ENGINE_BYTE || rng_one_in(r, 8))
      bytes[LAYOUT_BYTES_IN_HEADER[i]] = (uint8_t)drawn;
  if (!slightly) random_bytes(r, records, (size_t)size);
  /* A huge layout costs as much as dozens of others in a batch, so it is rarer there. */
  for (int64_t at = 0; at < size && drawn % 4; at += TENSOR_BYTES)
    for (uint8_t *pick = records + at + 1; pick <= records + at + PICKS; pick++)
      if (*pick == UINT8_MAX) --*pick;
  /* Most bytes belong to traits that a case does not have, so a few changes would change nothing.
   */
  for (int64_t n = slightly ? size / 4 : 0; n > 0; n--)
    records[rng_below(r, size)] = (uint8_t)rng_next(r);
}

void redraw_values(rng *r, uint8_t *bytes) { random_bytes(r, bytes + SEED_BYTE, 2); }

/* Weighted roughly as the traits occur in bug reports. */
static traits pick_trait(uint8_t byte, traits possible) {
  static const struct {
    traits trait;
    int weight;
  } weights[] = {{TRAIT_PERMUTED, 24},   {TRAIT_GAPPED, 16},  {TRAIT_UNIT, 14},
                 {TRAIT_OFFSET, 6},      {TRAIT_REVERSED, 7}, {TRAIT_BROADCAST, 6},
                 {TRAIT_OVERLAPPING, 5}, {TRAIT_ALIASED, 20}, {TRAIT_MISALIGNED, 8},
                 {TRAIT_FIELD, 8},       {TRAIT_LAZY, 16},    {TRAIT_READONLY, 3},
                 {TRAIT_SWAPPED, 4}};
  /* A huge layout costs system calls, so it is left mostly to the opening pass. */
  if (possible & TRAIT_HUGE && (byte == UINT8_MAX || possible == TRAIT_HUGE)) return TRAIT_HUGE;
  int total = 0;
  for (int i = 0; i < COUNT_OF(weights); i++)
    if (possible & weights[i].trait) total += weights[i].weight;
  int left = byte * total / 256;
  for (int i = 0; i < COUNT_OF(weights); i++)
    if (possible & weights[i].trait && (left -= weights[i].weight) < 0) return weights[i].trait;
  return 0;
}

static traits pick_traits(const uint8_t *record, traits possible) {
  const int count = record[0] < 4 ? 0 : record[0] < 128 ? 1 : record[0] < 208 ? 2 : PICKS;
  traits picked = 0;
  for (int i = 0; i < count; i++) picked |= pick_trait(record[1 + i], possible);
  return picked;
}

/* The two take the layout of the one that `form` picks or, failing that, of the other. */
static bool put_in_place(const signature *sig, test_case *c, int index, int input, int64_t form) {
  case_tensor *out = &c->tensors[index];
  if (out->type != c->tensors[input].type ||
      !layout_same_shape(&out->layout, &c->tensors[input].layout))
    return false;
  out->alias = input;
  const int first = form < 6 ? input : index, second = form < 6 ? index : input;
  if (case_follow(sig, c, first) || case_follow(sig, c, second) || case_conform(sig, c, first, 0))
    return true;
  out->alias = NONE;
  return false;
}

/* Makes `l` the view of `other` that has its last two dims swapped, if it has that shape. */
static void view_transposed(layout *l, const layout *other) {
  layout swapped = *other;
  const int last = other->rank - 1;
  for (int d = last - 1; d >= 0 && d <= last; d++) {
    swapped.shape[d] = other->shape[2 * last - 1 - d];
    swapped.strides[d] = other->strides[2 * last - 1 - d];
  }
  if (layout_same_shape(l, &swapped)) *l = swapped;
}

/* Puts a tensor into an input's storage: in place, a few elements off, in its own layout or, if it
 * is an input too, transposed. */
static void draw_alias(const signature *sig, test_case *c, int index, rng r) {
  case_tensor *out = &c->tensors[index];
  operand_set free_inputs = sig->operands[index].may_alias & ~c->bound.absent;
  for (int i = 0; i < sig->operand_count; i++) {
    if (c->tensors[i].alias == index) return;
    if (c->tensors[i].alias != NONE) free_inputs &= ~operand_bit(c->tensors[i].alias);
  }
  const int first = (int)rng_below(&r, sig->operand_count);
  for (int n = 0; n < sig->operand_count; n++) {
    const int input = (first + n) % sig->operand_count;
    case_tensor *in = &c->tensors[input];
    const bool same_type = in->type == out->type;
    /* An inout would take the input's bytes for values of its own type. */
    if (!(free_inputs >> input & 1) || (!same_type && is_read(&sig->operands[index]))) continue;
    const case_tensor old_out = *out, old_in = *in;
    const int64_t form = rng_below(&r, 8), item = in->layout.item;
    if (sig->operands[index].in_place >> input & 1) {
      if (put_in_place(sig, c, index, input, form)) return;
      continue;
    }
    if (form < 6 && same_type && layout_same_shape(&in->layout, &out->layout) &&
        !shares_addresses(in))
      out->layout = in->layout;
    if (form < 2 && same_type && !is_written(&sig->operands[index]))
      view_transposed(&out->layout, &in->layout);
    if (form == 4)
      out->layout.offset +=
          (1 + rng_below(&r, 3)) * offset_step(&sig->operands[index], out->layout.item);
    if (form == 5)
      in->layout.offset += (1 + rng_below(&r, 3)) * offset_step(&sig->operands[input], item);
    out->alias = input;
    if ((out->layout.offset - in->layout.offset) % min64(item, out->layout.item) == 0 &&
        case_finish(sig, c, input, NULL) && case_finish(sig, c, index, NULL))
      return;
    *out = old_out;
    *in = old_in;
  }
}

/* Which record each tensor follows, or NULL to stay contiguous. A kernel often takes its fast path
 * only while the other operands are plain, or are laid out alike. */
static const uint8_t *record_for(const signature *sig, const uint8_t *header, int index) {
  const uint8_t *records = header + tensors_start(sig);
  const uint8_t *own = records + (size_t)index * TENSOR_BYTES;
  const int spread = header[SPREAD_BYTE];
  const int first = sig->varied[header[ODD_BYTE] % sig->varied_count];
  const int second = sig->varied[header[ODD_BYTE + 1] % sig->varied_count];
  if (spread < 108) return index == first ? own : NULL;
  if (spread < 136) return index == first || index == second ? own : NULL;
  if (spread < 152) return index == first || index == second ? records : NULL;
  if (spread < 184) return records;
  if (spread < 250) return (own[0] + own[1]) % 4 ? own : NULL;
  return NULL;
}

static void draw_layouts(const signature *sig, const uint8_t *bytes, const steering *steer,
                         literal_list literals, test_case *c) {
  const uint8_t *alias_details[MAX_TENSORS] = {0};
  for (int i = 0; i < sig->operand_count; i++) {
    const uint8_t *record = record_for(sig, bytes, i);
    if (steer)
      record = steer->operand == NONE || steer->operand == i ? bytes + tensors_start(sig) : NULL;
    if (record) {
      const traits possible = possible_traits(sig, c, i);
      const traits wanted = steer ? steer->wanted & possible : pick_traits(record, possible);
      draw_layout(sig, c, i, wanted, record + 1 + PICKS);
      if (wanted & TRAIT_ALIASED) alias_details[i] = record + 1 + PICKS;
    }
    if (literals.count) apply_layout_literals(sig, literals, i, c);
  }
  for (int i = 0; i < sig->operand_count; i++)
    if (alias_details[i]) draw_alias(sig, c, i, trait_rng(alias_details[i], TRAIT_ALIASED));
}

static bool has_range_ends(const signature *sig, const test_case *c) {
  for (int i = 0; next_operand(sig->inputs, &i); i++)
    if (sig->operands[i].values.low != NONE || dtype_is_bool(c->tensors[i].type)) return true;
  return false;
}

/* Half of the cases keep to the grid, on which most kernels give the same bits in any order. */
static value_style pick_style(const signature *sig, const test_case *c, uint8_t byte,
                              literal_list literals) {
  static const int ends[] = {128, 158, 178, 192, 214, 226, 256};
  int64_t style = STYLE_GRID;
  if (find_literal(literals, LITERAL_STYLE, 0, 0, &style) && style >= 0 && style < STYLE_COUNT)
    return (value_style)style;
  if (byte >= 80 && byte < ends[STYLE_GRID] && may_be_nonfinite(sig)) return STYLE_NONFINITE;
  for (style = STYLE_GRID; byte >= ends[style];) style++;
  return style == STYLE_ENDS && !has_range_ends(sig, c) ? STYLE_GRID : (value_style)style;
}

/* `items` has room for MAX_LITERALS. */
static literal_list read_literals(const uint8_t *bytes, size_t fixed, size_t size, literal *items) {
  literal_list literals = {items, 0};
  for (size_t at = fixed; at + sizeof *items <= size && literals.count < MAX_LITERALS;
       at += sizeof *items)
    memcpy(&items[literals.count++], bytes + at, sizeof *items);
  return literals;
}

static uint8_t option_of(const signature *sig, const uint8_t *bytes, int choice) {
  return (uint8_t)(bytes[HEADER_BYTES + choice] * sig->choices[choice].count / 256);
}

static void draw_plain_case(const signature *sig, const uint8_t *bytes, const steering *steer,
                            literal_list literals, test_case *c) {
  const shape_draw draw = {.size_class = bytes[SIZE_BYTE],
                           .focus = bytes[FOCUS_BYTE],
                           .records = bytes + HEADER_BYTES + sig->choice_count,
                           .forms = bytes + forms_start(sig),
                           .literals = literals,
                           .favour_empty = steer && steer->wanted & TRAIT_EMPTY};
  draw_binding(sig, &draw, &c->bound);
  for (int i = 0; i < sig->operand_count; i++) {
    const int choice = sig->operands[i].choice;
    c->tensors[i].type = sig->choices[choice].options[option_of(sig, bytes, choice)];
  }
  case_make_plain(sig, c);
}

static void draw_values(const signature *sig, const uint8_t *bytes, literal_list literals,
                        test_case *c) {
  c->seed = (uint64_t)(bytes[SEED_BYTE] | bytes[SEED_BYTE + 1] << 8);
  c->style = pick_style(sig, c, bytes[SEED_BYTE + 1], literals);
}

void decode_case(const signature *sig, const uint8_t *bytes, size_t size, const steering *steer,
                 test_case *c) {
  const size_t fixed = decode_size(sig);
  uint8_t padded[MAX_INPUT_BYTES];
  if (size < fixed) {
    memset(padded, 0, sizeof padded);
    if (size) memcpy(padded, bytes, size);
    bytes = padded;
  }
  literal items[MAX_LITERALS];
  const literal_list literals = read_literals(bytes, fixed, size, items);
  draw_plain_case(sig, bytes, steer, literals, c);
  draw_values(sig, bytes, literals, c);
  draw_layouts(sig, bytes, steer, literals, c);
}

void decode_next(const signature *sig, const uint8_t *bytes, size_t size, decoded_shapes *last,
                 test_case *c) {
  const size_t fixed = decode_size(sig);
  if (size < fixed || size > MAX_INPUT_BYTES) {
    decode_case(sig, bytes, size, NULL, c);
    return;
  }
  uint8_t of_shapes[MAX_INPUT_BYTES];
  memcpy(of_shapes, bytes, size);
  memset(of_shapes + tensors_start(sig), 0, forms_start(sig) - tensors_start(sig));
  for (int i = 0; i < COUNT_OF(LAYOUT_BYTES_IN_HEADER); i++)
    of_shapes[LAYOUT_BYTES_IN_HEADER[i]] = 0;
  of_shapes[SEED_BYTE] = of_shapes[SEED_BYTE + 1] = 0;
  if (has_fixed_shapes(sig)) of_shapes[SIZE_BYTE] = of_shapes[FOCUS_BYTE] = 0;
  for (int i = 0; i < sig->choice_count; i++)
    of_shapes[HEADER_BYTES + i] = option_of(sig, bytes, i);
  literal items[MAX_LITERALS];
  const literal_list literals = read_literals(bytes, fixed, size, items);
  if (size != last->size || memcmp(of_shapes, last->bytes, size) != 0) {
    draw_plain_case(sig, bytes, NULL, literals, &last->plain);
    memcpy(last->bytes, of_shapes, last->size = size);
  }
  case_copy(sig, c, &last->plain);
  draw_values(sig, bytes, literals, c);
  draw_layouts(sig, bytes, NULL, literals, c);
}
