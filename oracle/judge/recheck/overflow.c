/* An intermediate result may leave its type's range on one path alone. That is a fault, as in a
 * softmax that does not subtract the maximum, unless the order of the terms is all that decides it,
 * as in a long product. Inputs that are all equal have no order, and nor have ones that are all
 * 1 but for a single number. So those tell the two apart. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/judge/recheck/nudge.h"

#include <fenv.h>
#include <math.h>

enum { MET_DENORMAL = 1 << 16 };

/* How a run left the range of its floating types. */
static int range_events(const inquiry *q, bool laid_out) {
  int events = 0;
  feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
  const unsigned denormal_flag = 2;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~denormal_flag);
#endif
  if (laid_out)
    run_laid_out(q, q->inputs);
  else
    run_variant_plain(q, q->inputs);
#ifdef __x86_64__
  if (__builtin_ia32_stmxcsr() & denormal_flag) events = MET_DENORMAL;
#endif
  return events | fetestexcept(FE_OVERFLOW | FE_UNDERFLOW);
}

bool has_f16_operand(const inquiry *q) {
  for (int i = 0; i < signature_in(q)->operand_count; i++)
    if (tensor_in(q, i)->type == DTYPE_F16) return true;
  return false;
}

/* Conversions in software, other threads and NumPy leave no flags, so the results count too. */
static bool looks_out_of_range(const inquiry *q, const suspect *s) {
  if (isinf(s->expected) || isinf(s->actual)) return true;
  const double least = fmin(fabs(s->expected), fabs(s->actual));
  return has_f16_operand(q) && (isinf(s->apart) || least < 0x1p-14);
}

/* What happens alike in both runs, as when exp() of a mask underflows, is no sign. */
bool flags_show_overflow(const inquiry *q) {
  const int plain = range_events(q, false), laid_out = range_events(q, true);
  return plain != laid_out || plain & FE_OVERFLOW || (plain & FE_UNDERFLOW && plain & MET_DENORMAL);
}

typedef enum { AT_SUSPECT, HIGHEST, LOWEST, CONSTANT_KINDS } constant_kind;

static double constant_for(const inquiry *q, int index, constant_kind kind) {
  const case_tensor *t = tensor_in(q, index);
  const int64_t numbers = tensor_numbers(t);
  double chosen = load_real(t->type, q->inputs->of[index], q->suspects->at % numbers);
  for (int64_t i = 0; i < numbers && kind != AT_SUSPECT; i++) {
    const double value = load_real(t->type, q->inputs->of[index], i);
    chosen = kind == HIGHEST ? fmax(chosen, value) : fmin(chosen, value);
  }
  return chosen;
}

/* Whether one result has overflowed or underflowed outright, and the other is well within range. A
 * long sum that stalls stays finite even where the exact one is out of range. */
static bool is_lost_beside(const inquiry *q, double lost, double sound) {
  const double reach = 1 + 2 * most_terms(q) * q->roundoff;
  if (!(fabs(sound) * reach <= DTYPES[q->type].largest)) return false;
  return lost == 0 ? fabs(sound) * q->roundoff > smallest_number(q->type) : !isfinite(lost);
}

static bool one_path_loses_a_result(const inquiry *q, value_set *inputs) {
  if (!judge_accepts_inputs(q->judge, inputs) || !run_both(q, inputs)) return false;
  const inquiry inner = inquiry_within(q, inputs);
  EACH_SUSPECT(s, &inner) {
    if (is_lost_beside(q, s->expected, s->actual) || is_lost_beside(q, s->actual, s->expected))
      return true;
  }
  return false;
}

static bool differs_on_constants(const inquiry *q, constant_kind kind) {
  value_set *constant = &q->judge->other_inputs;
  copy_inputs(q, q->inputs, constant);
  for (int index = 0; index < signature_in(q)->operand_count; index++) {
    const case_tensor *t = tensor_in(q, index);
    if (!is_quantity(q, index) || !tensor_numbers(t)) continue;
    const double value = constant_for(q, index, kind);
    for (int64_t i = 0; i < tensor_numbers(t); i++)
      store_real(t->type, constant->of[index], i, value);
  }
  return one_path_loses_a_result(q, constant);
}

/* Keeps the numbers from `first` to before `end` of one input. All others become 1, or the nearest
 * number in their range. */
static bool differs_on_a_part(const inquiry *q, int kept, int64_t first, int64_t end) {
  value_set *part = &q->judge->other_inputs;
  copy_inputs(q, q->inputs, part);
  for (int index = 0; index < signature_in(q)->operand_count; index++) {
    if (!is_quantity(q, index)) continue;
    const case_tensor *t = tensor_in(q, index);
    const real_range limits = limits_for(q, index);
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
      if (index != kept || i < first || i >= end)
        store_real(t->type, part->of[index], i, fmax(limits.low, fmin(1, limits.high)));
  }
  return one_path_loses_a_result(q, part);
}

/* Looks for the number by halving. */
static bool differs_on_one_number(const inquiry *q, int index) {
  int64_t first = 0, end = tensor_numbers(tensor_in(q, index));
  if (end < 2) return false;
  while (end - first > 1) {
    const int64_t middle = first + (end - first) / 2;
    if (differs_on_a_part(q, index, first, middle))
      end = middle;
    else if (differs_on_a_part(q, index, middle, end))
      first = middle;
    else
      return false;
  }
  return true;
}

bool clear_overflow_by_order(inquiry *q) {
  if (!has_floating_input(q)) return true;
  bool all_look_so = true;
  EACH_SUSPECT(s, q) all_look_so &= looks_out_of_range(q, s);
  if (!all_look_so && !flags_show_overflow(q)) return true;
  if (most_terms(q) <= 2) return true; /* two terms have no order to speak of */
  for (int kind = 0; kind < CONSTANT_KINDS && !dtype_is_exact(q->type); kind++)
    if (differs_on_constants(q, (constant_kind)kind)) return true;
  for (int i = 0; i < signature_in(q)->operand_count && !dtype_is_exact(q->type); i++)
    if (is_quantity(q, i) && differs_on_one_number(q, i)) return true;
  if (compare_on_ordinary_values(q) == PATHS_APART) return true;
  EACH_SUSPECT(s, q) {
    give_up_on(q, s, "an intermediate result overflows or underflows in one order of its terms");
  }
  return suspects_remain(q);
}
