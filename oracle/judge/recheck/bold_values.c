/* An input without a declared range gets bolder values than the default ones too. A kernel that was
 * written for the default range is not to blame if one of its paths overflows on them, or loses
 * digits that only matter far below 1. Such a case is not judged. */
#include "oracle/judge/recheck/experiments.h"

#include <math.h>

static bool is_resized(const inquiry *q) {
  return q->judge->laid_out.style == STYLE_TINY || q->judge->laid_out.style == STYLE_LARGE;
}

static int quantity_count(const inquiry *q) {
  int count = 0;
  for (int i = 0; i < signature_in(q)->operand_count; i++) count += is_quantity(q, i);
  return count;
}

static void give_up_on_floating_overflow(inquiry *q, double largest) {
  /* A sparse tensor's tall spike is large enough for exp() to overflow in f16. */
  if (!is_resized(q) && largest <= 4) return;
  const bool flagged = flags_show_overflow(q);
  /* Flags may be lost, and a norm that overflows turns the result into 0. */
  const double limit = DTYPES[has_f16_operand(q) ? DTYPE_F16 : q->type].largest;
  const bool squares_overflow =
      is_resized(q) && limit > 0 && largest * largest * most_terms(q) > limit;
  /* A score in which small terms vanish beside large ones makes ties that no nudge breaks. */
  const bool may_tie =
      q->judge->laid_out.style == STYLE_TINY || (is_resized(q) && quantity_count(q) > 1);
  EACH_SUSPECT(s, q) {
    if (may_tie && could_be_an_index(q, s))
      give_up_on(q, s, "values beyond the default range tie once they are rounded");
    if (flagged || isinf(s->apart) || (squares_overflow && (s->expected == 0 || s->actual == 0)))
      give_up_on(q, s, BOLD_OVERFLOW);
  }
}

/* Whether both results could be those of a sum in a floating type that is too short for them. */
static bool went_through(const inquiry *q, const suspect *s, dtype type, double reach) {
  const int64_t expected = load_integer(q->type, q->judge->expected.of[q->operand], s->at);
  const uint64_t size = expected < 0 ? -(uint64_t)expected : (uint64_t)expected;
  const int bits = -ilogb(DTYPES[type].roundoff);
  const bool fits = size == 0 || (size >> __builtin_ctzll(size)) >> bits == 0;
  return fits && round_to(type, s->actual) == s->actual &&
         s->apart <= reach * DTYPES[type].roundoff;
}

static bool is_bold_operand(const inquiry *q, int index) {
  const operand *o = &signature_in(q)->operands[index];
  return is_read(o) && o->values.low == NONE && tensor_numbers(tensor_in(q, index)) > 0;
}

/* With one integer of the operand kept among zeros, and the other operands all 1, no sum or product
 * of inputs is larger than that integer. */
static bool differs_on_one_integer(const inquiry *q, int index, int64_t kept) {
  value_set *inputs = &q->judge->other_inputs;
  copy_inputs(q, q->inputs, inputs);
  for (int i = 0; i < signature_in(q)->operand_count; i++)
    for (int64_t n = 0; is_bold_operand(q, i) && n < tensor_numbers(tensor_in(q, i)); n++)
      if (i != index || n != kept)
        store_integer(tensor_in(q, i)->type, inputs->of[i], n, i != index);
  if (!judge_accepts_inputs(q->judge, inputs) || !run_both(q, inputs)) return false;
  /* A broadcast repeats it. */
  int64_t copies = 0;
  for (int64_t n = 0; n < tensor_numbers(tensor_in(q, index)); n++)
    copies += load_integer(tensor_in(q, index)->type, inputs->of[index], n) != 0;
  const bool is_elementwise =
      tensor_numbers(tensor_in(q, q->operand)) == tensor_numbers(tensor_in(q, index));
  const inquiry inner = inquiry_within(q, inputs);
  return inner.count > 0 && (copies == 1 || (is_elementwise && inner.count == copies));
}

/* A value that one path cuts short shows by itself. A sum or a product that wraps does not. */
static bool one_integer_shows_it(const inquiry *q) {
  for (int index = 0; index < signature_in(q)->operand_count; index++) {
    if (!is_bold_operand(q, index)) continue;
    const case_tensor *t = tensor_in(q, index);
    const void *values = q->inputs->of[index];
    int64_t highest = 0, lowest = 0;
    /* Of elements at one address, the last has the say. */
    for (int64_t n = 0; n < tensor_numbers(t); n++) {
      if (load_integer(t->type, values, n) >= load_integer(t->type, values, highest)) highest = n;
      if (load_integer(t->type, values, n) <= load_integer(t->type, values, lowest)) lowest = n;
    }
    if (differs_on_one_integer(q, index, q->suspects->at % tensor_numbers(t)) ||
        differs_on_one_integer(q, index, highest) || differs_on_one_integer(q, index, lowest))
      return true;
  }
  return false;
}

/* Whether a sum of products could pass the range of an int, or of a narrower input's type. */
static bool could_overflow(const inquiry *q, double largest) {
  double limit = INT32_MAX;
  for (int i = 0; i < signature_in(q)->operand_count; i++)
    if (is_bold_operand(q, i)) limit = fmin(limit, (double)DTYPES[tensor_in(q, i)->type].max);
  return largest * largest * most_terms(q) > limit;
}

static void give_up_on_integer_overflow(inquiry *q, double largest) {
  const value_style style = q->judge->laid_out.style;
  if ((style != STYLE_FULL && style != STYLE_LARGE) || could_be_an_index(q, q->suspects)) return;
  const double reach = FEW_ROUNDINGS * most_terms(q) * largest;
  EACH_SUSPECT(s, q) {
    if (dtype_is_exact(q->type) &&
        (went_through(q, s, DTYPE_F32, reach) || went_through(q, s, DTYPE_F64, reach)))
      give_up_on(q, s, "integers beyond the default range are rounded by a floating type");
  }
  if (!suspects_remain(q) || !could_overflow(q, largest) || one_integer_shows_it(q)) return;
  EACH_SUSPECT(s, q) give_up_on(q, s, BOLD_OVERFLOW);
}

bool clear_beyond_default_range(inquiry *q) {
  const target *t = q->judge->target;
  if (!q->judge->is_bold) return true;
  const double largest = largest_input(q);
  EACH_SUSPECT(s, q) {
    const double scale = fmax(fmax(largest, s->size), 1);
    if (is_resized(q) && s->apart <= FEW_ROUNDINGS * q->roundoff)
      give_up_on(q, s,
                 "on values beyond the default range the paths differ by a few roundings of 1; "
                 "declare a range to judge them");
    else if (s->apart <= (t->atol + t->rtol * is_resized(q)) * scale)
      give_up_on(q, s,
                 "on values beyond the default range the paths differ by the tolerance, scaled to "
                 "their size");
  }
  if (!suspects_remain(q)) return false;
  if (has_floating_input(q))
    give_up_on_floating_overflow(q, largest);
  else
    give_up_on_integer_overflow(q, largest);
  return suspects_remain(q);
}
