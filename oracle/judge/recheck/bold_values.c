/* An input without a declared range also gets "bold" values, which are beyond the default range. A
 * kernel that was written for that range is not to blame if one of its paths overflows on them, or
 * loses digits that only matter far below 1. So a difference that shows signs of that is given up
 * on, and the case is not judged. Any other difference stays. */
#include "oracle/judge/recheck/experiments.h"

#include <math.h>

/* Whether the values are tiny or large. */
static bool is_resized(const recheck *check) {
  return check->laid_out->style == STYLE_TINY || check->laid_out->style == STYLE_LARGE;
}

static void give_up_on_floating_overflow(recheck *check, double largest) {
  /* Any large values count: those of a sparse tensor can overflow exp() in f16. */
  if (!is_resized(check) && largest <= 4) return;
  const bool flagged = flags_show_overflow(check);
  /* Flags may be lost, and a norm that overflows turns the result into 0. */
  const double limit = DTYPES[has_f16_operand(check) ? DTYPE_F16 : check->type].largest;
  const bool squares_overflow =
      is_resized(check) && limit > 0 && largest * largest * most_terms(check) > limit;
  /* A score in which small terms vanish beside large ones makes ties that no nudge breaks. */
  const bool may_tie = check->laid_out->style == STYLE_TINY ||
                       (is_resized(check) && __builtin_popcount(check->quantities) > 1);
  EACH_DIFFERENCE(diff, check) {
    if (may_tie && could_be_an_index(check, diff))
      give_up_on(check, diff, "values beyond the default range tie once they are rounded");
    if (flagged || isinf(diff->apart) ||
        (squares_overflow && (diff->expected == 0 || diff->actual == 0)))
      give_up_on(check, diff, BOLD_OVERFLOW);
  }
}

/* Whether both results could be those of a sum in a floating type that is too short for them. */
static bool went_through(const recheck *check, const difference *diff, dtype type, double reach) {
  const void *results = check->judge->expected.of[check->operand];
  const wide_int expected = load_exact(check->type, results, diff->at);
  const uint64_t size = (uint64_t)(expected < 0 ? -expected : expected);
  const int bits = DTYPES[type].fraction_bits + 1;
  const bool fits = size == 0 || (size >> __builtin_ctzll(size)) >> bits == 0;
  return fits && round_to(type, diff->actual) == diff->actual &&
         diff->apart <= reach * DTYPES[type].roundoff;
}

static bool is_bold_operand(const recheck *check, int index) {
  const operand *o = &check->sig->operands[index];
  return is_read(o) && o->values.low == NONE && !dtype_is_opaque(check->tensors[index].type) &&
         tensor_numbers(&check->tensors[index]) > 0;
}

/* With one integer of the operand kept among zeros, and the other operands all 1, no sum or product
 * of inputs is larger than that integer. */
static bool differs_on_one_integer(const recheck *check, int index, int64_t kept) {
  value_set *inputs = copy_inputs(check, &check->judge->other_inputs);
  for (int i = 0; i < check->sig->operand_count; i++)
    for (int64_t n = 0; is_bold_operand(check, i) && n < tensor_numbers(&check->tensors[i]); n++)
      if (i != index || n != kept)
        store_integer(check->tensors[i].type, inputs->of[i], n, i != index);
  recheck inner;
  if (!recheck_on(check, inputs, &inner)) return false;
  /* A broadcast repeats the kept integer, and a sum of its copies may wrap. */
  int64_t copies = 0;
  for (int64_t n = 0; n < tensor_numbers(&check->tensors[index]); n++)
    copies += load_exact(check->tensors[index].type, inputs->of[index], n) != 0;
  const bool is_elementwise = check->numbers == tensor_numbers(&check->tensors[index]);
  return inner.count > 0 && (copies == 1 || (is_elementwise && inner.count == copies));
}

/* A value that one path cuts short shows by itself. A sum or a product that wraps does not. */
static bool one_integer_shows_it(const recheck *check) {
  for (int index = 0; index < check->sig->operand_count; index++) {
    if (!is_bold_operand(check, index)) continue;
    const case_tensor *t = &check->tensors[index];
    const void *values = check->inputs->of[index];
    int64_t highest = 0, lowest = 0;
    /* Of elements at one address the last is kept, so of equal ones the last is chosen. */
    for (int64_t n = 0; n < tensor_numbers(t); n++) {
      if (load_exact(t->type, values, n) >= load_exact(t->type, values, highest)) highest = n;
      if (load_exact(t->type, values, n) <= load_exact(t->type, values, lowest)) lowest = n;
    }
    if (differs_on_one_integer(check, index, check->differences->at % tensor_numbers(t)) ||
        differs_on_one_integer(check, index, highest) ||
        differs_on_one_integer(check, index, lowest))
      return true;
  }
  return false;
}

/* Whether a sum of products could pass the range of an int, or of a narrower input's type. */
static bool could_overflow(const recheck *check, double largest) {
  double limit = INT32_MAX;
  for (int i = 0; i < check->sig->operand_count; i++)
    if (is_bold_operand(check, i)) limit = fmin(limit, (double)DTYPES[check->tensors[i].type].max);
  return largest * largest * most_terms(check) > limit;
}

static void give_up_on_integer_overflow(recheck *check, double largest) {
  const value_style style = check->laid_out->style;
  if ((style != STYLE_FULL && style != STYLE_LARGE) || could_be_an_index(check, check->differences))
    return;
  const double reach = FEW_ROUNDINGS * most_terms(check) * largest;
  EACH_DIFFERENCE(diff, check)
    if (dtype_is_exact(check->type) && (went_through(check, diff, DTYPE_F32, reach) ||
                                        went_through(check, diff, DTYPE_F64, reach)))
      give_up_on(check, diff, "integers beyond the default range are rounded by a floating type");
  if (!differences_remain(check) || !could_overflow(check, largest) || one_integer_shows_it(check))
    return;
  EACH_DIFFERENCE(diff, check) give_up_on(check, diff, BOLD_OVERFLOW);
}

bool drop_beyond_default_range(recheck *check) {
  const target *t = check->judge->target;
  if (!check->judge->is_bold) return true;
  const double largest = largest_input(check);
  EACH_DIFFERENCE(diff, check) {
    const double scale = fmax(fmax(largest, diff->size), 1);
    if (is_resized(check) && diff->apart <= FEW_ROUNDINGS * check->roundoff)
      give_up_on(check, diff,
                 "on values beyond the default range the paths differ by a few roundings of 1; "
                 "declare a range to judge them");
    else if (diff->apart <= (t->atol + t->rtol * is_resized(check)) * scale)
      give_up_on(check, diff,
                 "on values beyond the default range the paths differ by the tolerance, scaled to "
                 "their size");
  }
  if (!differences_remain(check)) return false;
  if (check->has_floating_input)
    give_up_on_floating_overflow(check, largest);
  else
    give_up_on_integer_overflow(check, largest);
  return differences_remain(check);
}
