#include "oracle/judge/recheck/differences.h"

#include <math.h>

enum { VERY_LARGE_CASE = 1 << 19 }; /* in elements of all tensors */

recheck recheck_for(judge *j, int pass, rigour how) {
  recheck check = {j, &j->target->sig, &j->laid_out, j->laid_out.tensors, .pass = pass};
  check.inputs = &j->inputs;
  for (int i = 0; i < check.sig->operand_count; i++)
    check.elements += layout_count(&check.tensors[i].layout);
  check.rounds = (how == RIGOUR_FULL && !j->target->is_slow ? 16 : 4) /
                 (check.elements > VERY_LARGE_CASE ? 2 : 1);
  for (int i = 0; next_operand(check.sig->inputs & ~j->laid_out.bound.absent, &i); i++)
    if (!dtype_is_exact(check.tensors[i].type)) check.quantities |= operand_bit(i);
  check.has_floating_input = check.quantities != 0;
  for (int i = 0; !check.has_floating_input && next_operand(check.sig->inputs, &i); i++)
    if (!dtype_is_opaque(check.tensors[i].type)) check.quantities |= operand_bit(i);
  return check;
}

double allowed_for(const recheck *check, const difference *diff) {
  return allowed_distance(check->judge->target, check->type, check->roundoff, diff->size);
}

static difference difference_at(dtype type, const void *expected, const void *actual, int64_t at) {
  return (difference){at, load_real(type, expected, at), load_real(type, actual, at),
                      element_size(type, expected, at),
                      .apart = number_distance(type, expected, actual, at)};
}

difference difference_now(const recheck *check, int64_t at) {
  const judge *j = check->judge;
  return difference_at(check->type, j->rerun.of[check->operand],
                       j->rerun_laid_out.of[check->operand], at);
}

/* Counts the numbers that are too far apart, and stores them in `list` unless that is NULL. */
static int64_t find_differences(const recheck *check, const void *expected, const void *actual,
                                difference *list) {
  int64_t count = 0;
  for (int64_t i = 0; i < check->numbers; i++) {
    if (number_distance(check->type, expected, actual, i) == 0) continue;
    const difference diff = difference_at(check->type, expected, actual, i);
    if (diff.apart <= allowed_for(check, &diff)) continue;
    if (list) list[count] = diff;
    count++;
  }
  return count;
}

/* They are counted first, since an output may be far larger than the list. */
static void list_differences(recheck *check, int buffer, const value_set *expected,
                             const value_set *actual) {
  const void *want = expected->of[check->operand], *got = actual->of[check->operand];
  check->listed_count = check->count = find_differences(check, want, got, NULL);
  const int64_t bytes = check->count * (int64_t)sizeof(difference);
  check->listed = check->differences = value_set_reserve(&check->judge->differences, buffer, bytes);
  find_differences(check, want, got, check->differences);
}

bool begin_output(recheck *check, int index, const value_set *expected, const value_set *actual) {
  const case_tensor *t = &check->tensors[index];
  check->operand = index;
  check->type = t->type;
  check->roundoff = DTYPES[t->type].roundoff;
  check->numbers = tensor_numbers(t);
  list_differences(check, 0, expected, actual);
  check->excusable = (double)INFINITY;
  if (check->count && !dtype_is_exact(t->type))
    check->excusable = 4 * sqrt(coarsest_roundoff(check)) *
                       fmax(largest_size(t, expected->of[index]), largest_input(check));
  return check->count > 0;
}

bool recheck_on(const recheck *check, value_set *inputs, recheck *inner) {
  if (!judge_accepts_inputs(check->judge, inputs) || !run_both(check, inputs)) return false;
  *inner = *check;
  inner->inputs = inputs;
  list_differences(inner, 1, &check->judge->rerun, &check->judge->rerun_laid_out);
  return true;
}

static bool run_on_copy(const recheck *check, lf_kernel kernel, const value_set *inputs) {
  judge *j = check->judge;
  return judge_try(j, kernel, copy_for(j, kernel), oracle_conditions(j, check->pass), inputs,
                   &j->rerun);
}

bool run_plain(const recheck *check, const value_set *inputs) {
  const lf_kernel reference = check->judge->target->reference;
  return run_on_copy(check, reference ? reference : check->judge->kernel, inputs);
}

bool run_variant_plain(const recheck *check, const value_set *inputs) {
  return run_on_copy(check, check->judge->kernel, inputs);
}

bool run_laid_out(const recheck *check, const value_set *inputs) {
  judge *j = check->judge;
  return judge_try(j, j->kernel, &j->laid_out, conditions_for(check->pass), inputs,
                   &j->rerun_laid_out);
}

bool run_both(const recheck *check, value_set *inputs) {
  trial_merge_shared(&check->judge->trials, check->laid_out, inputs);
  return run_plain(check, inputs) && run_laid_out(check, inputs);
}

double plain_number(const recheck *check, int64_t at) {
  return load_real(check->type, check->judge->rerun.of[check->operand], at);
}

double laid_out_number(const recheck *check, int64_t at) {
  return load_real(check->type, check->judge->rerun_laid_out.of[check->operand], at);
}

double largest_plain_number(const recheck *check) {
  return largest_size(&check->tensors[check->operand], check->judge->rerun.of[check->operand]);
}

double plain_movement(const recheck *check, const difference *diff) {
  return real_distance(plain_number(check, diff->at), diff->expected);
}

double paths_apart(const recheck *check, int64_t at) {
  return number_distance(check->type, check->judge->rerun.of[check->operand],
                         check->judge->rerun_laid_out.of[check->operand], at);
}

double change_in_difference(const recheck *check, const difference *diff) {
  return laid_out_number(check, diff->at) - plain_number(check, diff->at) -
         (diff->actual - diff->expected);
}

double coarsest_roundoff(const recheck *check) {
  return fmax(check->roundoff, case_roundoff(check->sig, check->laid_out));
}

void drop_as_rounding(recheck *check, difference *diff) {
  diff->dropped = true;
  if (diff->apart > check->excusable)
    give_up_on(check, diff,
               "ill-conditioned or tied: a rounding of the inputs moves the result as far as a "
               "fault would");
}

void give_up_on(recheck *check, difference *diff, const char *reason) {
  diff->dropped = true;
  if (!check->unsettled) check->unsettled = reason;
}

bool differences_remain(recheck *check) {
  int64_t kept = 0;
  EACH_DIFFERENCE(diff, check) {
    if (diff->dropped) continue;
    const difference left = *diff;
    *diff = check->differences[kept];
    check->differences[kept++] = left;
  }
  check->count = kept;
  return kept > 0;
}

double largest_input(const recheck *check) {
  double largest = 0;
  for (int i = 0; next_operand(check->quantities, &i); i++)
    largest = fmax(largest, largest_size(&check->tensors[i], check->inputs->of[i]));
  return largest;
}

real_range input_extremes(const recheck *check, int index) {
  real_range found = {NAN, NAN};
  for (int64_t i = 0, numbers = tensor_numbers(&check->tensors[index]); i < numbers; i++) {
    const double value = load_real(check->tensors[index].type, check->inputs->of[index], i);
    found = (real_range){fmin(found.low, value), fmax(found.high, value)};
  }
  return found;
}

real_range limits_for(const recheck *check, int index) {
  const operand *o = &check->sig->operands[index];
  const dtype type = check->tensors[index].type;
  if (!dtype_is_exact(type)) return real_values(check->sig, o, type, &check->laid_out->bound);
  const wide_range r = integer_values(check->sig, o, type, &check->laid_out->bound);
  /* The largest 64-bit integer rounds up to a double that its dtype does not hold. */
  const double highest = nextafter((double)(DTYPES[type].max + 1), 0);
  return (real_range){(double)r.low, fmin((double)r.high, highest)};
}

double most_terms(const recheck *check) {
  const int64_t outputs = max64(layout_count(&check->tensors[check->operand].layout), 1);
  int64_t most = 1;
  for (int i = 0; next_operand(check->sig->inputs, &i); i++) {
    /* A sum may run over all dims but one, as over a convolution's weights. */
    const layout *l = &check->tensors[i].layout;
    const int64_t count = layout_count(l);
    int64_t shortest = max64(count, 1);
    for (int d = 0; d < l->rank; d++)
      if (l->shape[d] > 1) shortest = min64(shortest, l->shape[d]);
    /* A byte of a quantised block mostly holds two terms. */
    const int64_t each = dtype_is_opaque(check->tensors[i].type) ? 2 * l->item : 1;
    most = max64(most, each * max64(count / outputs, max64(shortest, count / shortest)));
  }
  return (double)most;
}

value_set *copy_inputs(const recheck *check, value_set *to) {
  return copy_values(check->laid_out, check->sig->inputs, to, check->inputs);
}
