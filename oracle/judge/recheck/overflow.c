/* An intermediate result may leave its type's range on one path alone. That is a fault, as in a
 * softmax that does not subtract the maximum, unless the order of the terms is all that decides it,
 * as in a long product. Inputs that are all equal have no order, and nor have ones that are all
 * 1 but for a single number. So those tell the two apart. */
#include "oracle/judge/recheck/experiments.h"

#include <fenv.h>
#include <math.h>

enum { MET_DENORMAL = 1 << 16 };

/* How a run left the range of its floating types. */
static int range_events(const recheck *check, bool laid_out) {
  int events = 0;
  feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
  const unsigned denormal_flag = 2;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~denormal_flag);
#endif
  if (laid_out)
    run_laid_out(check, check->inputs);
  else
    run_variant_plain(check, check->inputs);
#ifdef __x86_64__
  if (__builtin_ia32_stmxcsr() & denormal_flag) events = MET_DENORMAL;
#endif
  return events | fetestexcept(FE_OVERFLOW | FE_UNDERFLOW);
}

bool has_f16_operand(const recheck *check) {
  for (int i = 0; i < check->sig->operand_count; i++)
    if (check->tensors[i].type == DTYPE_F16) return true;
  return false;
}

/* Conversions in software, other threads and NumPy leave no flags, so the results count too. */
static bool looks_out_of_range(const recheck *check, const difference *diff) {
  if (isinf(diff->expected) || isinf(diff->actual)) return true;
  const double least = fmin(fabs(diff->expected), fabs(diff->actual));
  return has_f16_operand(check) && (isinf(diff->apart) || least < 0x1p-14);
}

/* An underflow in both runs, as when exp() meets a mask, does not count unless its subnormal result
 * was used. */
bool flags_show_overflow(const recheck *check) {
  const int plain = range_events(check, false), laid_out = range_events(check, true);
  return plain != laid_out || plain & FE_OVERFLOW || (plain & FE_UNDERFLOW && plain & MET_DENORMAL);
}

typedef enum { AT_DIFFERENCE, HIGHEST, LOWEST, CONSTANT_KINDS } constant_kind;

static double constant_for(const recheck *check, int index, constant_kind kind) {
  const case_tensor *t = &check->tensors[index];
  if (kind == AT_DIFFERENCE)
    return load_real(t->type, check->inputs->of[index], check->differences->at % tensor_numbers(t));
  return kind == HIGHEST ? input_extremes(check, index).high : input_extremes(check, index).low;
}

/* Whether one result has overflowed or underflowed outright, and the other is well within range. A
 * long sum that stalls stays finite even where the exact one is out of range. */
static bool is_lost_beside(const recheck *check, double lost, double sound) {
  const double reach = 1 + 2 * most_terms(check) * check->roundoff;
  if (!(fabs(sound) * reach <= DTYPES[check->type].largest)) return false;
  return lost == 0 ? fabs(sound) * check->roundoff > DTYPES[check->type].smallest : !isfinite(lost);
}

static bool one_path_loses_a_result(const recheck *check, value_set *inputs) {
  recheck inner;
  if (!recheck_on(check, inputs, &inner)) return false;
  EACH_DIFFERENCE(diff, &inner)
    if (is_lost_beside(check, diff->expected, diff->actual) ||
        is_lost_beside(check, diff->actual, diff->expected))
      return true;
  return false;
}

static bool differs_on_constants(const recheck *check, constant_kind kind) {
  value_set *constant = copy_inputs(check, &check->judge->other_inputs);
  for (int index = 0; next_operand(check->quantities, &index); index++) {
    const case_tensor *t = &check->tensors[index];
    if (!tensor_numbers(t)) continue;
    const double value = constant_for(check, index, kind);
    for (int64_t i = 0; i < tensor_numbers(t); i++)
      store_real(t->type, constant->of[index], i, value);
  }
  return one_path_loses_a_result(check, constant);
}

/* Keeps the numbers from `first` to before `end` of one input. All others become 1, or the nearest
 * number in their range. */
static bool differs_on_a_part(const recheck *check, int kept, int64_t first, int64_t end) {
  value_set *part = copy_inputs(check, &check->judge->other_inputs);
  for (int index = 0; next_operand(check->quantities, &index); index++) {
    const case_tensor *t = &check->tensors[index];
    const real_range limits = limits_for(check, index);
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
      if (index != kept || i < first || i >= end)
        store_real(t->type, part->of[index], i, fmax(limits.low, fmin(1, limits.high)));
  }
  return one_path_loses_a_result(check, part);
}

/* Looks for the number by halving. */
static bool differs_on_one_number(const recheck *check, int index) {
  int64_t first = 0, end = tensor_numbers(&check->tensors[index]);
  if (end < 2) return false;
  while (end - first > 1) {
    const int64_t middle = first + (end - first) / 2;
    if (differs_on_a_part(check, index, first, middle))
      end = middle;
    else if (differs_on_a_part(check, index, middle, end))
      first = middle;
    else
      return false;
  }
  return true;
}

bool drop_overflow_by_order(recheck *check) {
  if (!check->has_floating_input) return true;
  bool all_out_of_range = true;
  EACH_DIFFERENCE(diff, check) all_out_of_range &= looks_out_of_range(check, diff);
  if (!all_out_of_range && !flags_show_overflow(check)) return true;
  if (most_terms(check) <= 2) return true; /* two terms have no order to speak of */
  for (int kind = 0; kind < CONSTANT_KINDS && !dtype_is_exact(check->type); kind++)
    if (differs_on_constants(check, (constant_kind)kind)) return true;
  for (int i = 0; next_operand(check->quantities, &i) && !dtype_is_exact(check->type); i++)
    if (differs_on_one_number(check, i)) return true;
  if (compare_on_ordinary_values(check) == PATHS_APART) return true;
  EACH_DIFFERENCE(diff, check)
    give_up_on(check, diff,
               "an intermediate result overflows or underflows in one order of its terms");
  return differences_remain(check);
}
