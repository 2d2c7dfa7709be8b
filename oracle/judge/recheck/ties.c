/* Where inputs are equal, an argmax, a sort or the gradient of a max may pick any of them, and two
 * correct paths need not pick the same. Three experiments look for such ties:
 * - The two results are indices of equal inputs, and the least change to one of those inputs
 *   changes the plain result. That passes.
 * - The least change to the input at the same place gives the plain path the other result, as for
 *   the gradient of a max. That passes.
 * - The result jumps when equal inputs are nudged apart. That is not judged. */
#include "oracle/judge/recheck/experiments.h"

#include <math.h>

static const char TIED[] = "inputs tie, and the result depends on which of them wins";

/* An input taken as [outer, span, inner], and the output as [outer, picks, inner] with indices into
 * the span. That fits an argmax, a top-k or a sort along any dim, a flat argmax, and pooling. */
typedef struct {
  int input;
  int64_t span, inner, picks;
} index_view;

/* The element that `index` names at output number `at`, or -1. */
static int64_t named_element(index_view view, int64_t at, double index) {
  if (index < 0 || index >= (double)view.span) return -1;
  return (at / view.inner / view.picks * view.span + (int64_t)index) * view.inner + at % view.inner;
}

/* Sizes are compared, as an index of the largest absolute value ties on those. */
static bool names_equal_elements(const recheck *check, index_view view, const difference *diff) {
  const dtype type = check->tensors[view.input].type;
  const void *values = check->inputs->of[view.input];
  const int64_t a = named_element(view, diff->at, diff->expected);
  const int64_t b = named_element(view, diff->at, diff->actual);
  if (a < 0 || b < 0) return false;
  const double x = load_real(type, values, a), y = load_real(type, values, b);
  if (dtype_is_exact(type) && x == y)
    return load_exact(type, values, a) == load_exact(type, values, b);
  return real_distance(fabs(x), fabs(y)) == 0;
}

/* By the least step up or down. False for an integer at the end of its range, or an infinity. */
static bool step_number(const recheck *check, int input, void *values, int64_t i, int direction) {
  const dtype type = check->tensors[input].type;
  if (dtype_is_exact(type)) {
    const wide_range r =
        integer_values(check->sig, &check->sig->operands[input], type, &check->laid_out->bound);
    const wide_int value = load_exact(type, values, i);
    if (direction > 0 ? value >= r.high : value <= r.low) return false;
    store_integer(type, values, i, value + direction);
    return true;
  }
  const double value = load_real(type, values, i);
  if (!isfinite(value)) return false;
  /* A subnormal step could be flushed to zero. */
  const double least_normal = DTYPES[type].smallest / nudge_unit(type);
  const double step =
      value == 0 ? least_normal : nudge_unit(type) * fmax(fabs(value), least_normal);
  store_real(type, values, i, value + direction * step);
  return true;
}

/* Equal elements are a tie only if the least change to one of them changes the plain result. */
static bool is_decided_by_a_step(const recheck *check, index_view view, const difference *diff) {
  const int64_t winner = named_element(view, diff->at, diff->expected);
  const int64_t rival = named_element(view, diff->at, diff->actual);
  if (isnan(load_real(check->tensors[view.input].type, check->inputs->of[view.input], rival)))
    return true;
  for (int direction = 1; direction >= -1; direction -= 2) {
    value_set *changed = copy_inputs(check, &check->judge->nudged);
    void *values = changed->of[view.input];
    if (!step_number(check, view.input, values, rival, direction) &&
        !step_number(check, view.input, values, winner, -direction))
      return true; /* no step can tell */
    if (!run_plain(check, changed) || plain_movement(check, diff) > 0) return true;
  }
  return false;
}

static bool all_are_tied(const recheck *check, index_view view) {
  enum { MOST_TRIED = 4 };
  EACH_DIFFERENCE(diff, check)
    if (!names_equal_elements(check, view, diff)) return false;
  for (int64_t n = 0, tried = min64(check->count, MOST_TRIED); n < tried; n++)
    if (!is_decided_by_a_step(check, view, sample(check, n, tried))) return false;
  return true;
}

static int64_t extents_product(const layout *l, int first, int end) {
  int64_t product = 1;
  for (int d = first; d < end; d++) product *= l->shape[d];
  return product;
}

/* Whether the output's line through number `at` holds each index into the span once. */
static bool is_permutation(const recheck *check, index_view view, const value_set *results,
                           int64_t at) {
  const int64_t start = at / view.inner / view.picks * view.picks * view.inner + at % view.inner;
  /* The sum of a hash of each index does not depend on their order. */
  uint64_t unmatched = 0;
  for (int64_t k = 0; k < view.span; k++) {
    const int64_t index =
        load_integer(check->type, results->of[check->operand], start + k * view.inner);
    unmatched += mix64((uint64_t)k + 1) - mix64((uint64_t)index + 1);
  }
  return unmatched == 0;
}

/* A running maximum's indices can be a permutation too, but then they are in their own order. */
static bool breaks_a_sort(const recheck *check, index_view view) {
  const difference *diff = check->differences;
  const int64_t place = diff->at / view.inner % view.picks;
  return view.picks == view.span && view.span > 2 && diff->expected != (double)place &&
         names_equal_elements(check, view, diff) &&
         is_permutation(check, view, &check->judge->expected, diff->at) &&
         !is_permutation(check, view, &check->judge->actual, diff->at);
}

typedef bool (*view_test)(const recheck *check, index_view view);

static bool some_view_of(const recheck *check, int input, view_test holds) {
  const layout *l = &check->tensors[input].layout;
  for (int first = 0; first < l->rank && layout_count(l) > 0; first++)
    for (int end = first + 1; end <= l->rank; end++) {
      const int64_t span = extents_product(l, first, end), inner = extents_product(l, end, l->rank);
      const int64_t lines = layout_count(l) / span;
      const index_view view = {input, span, inner, check->numbers / lines};
      if (span > 1 && check->numbers % lines == 0 && holds(check, view)) return true;
    }
  return false;
}

static bool some_view(const recheck *check, view_test holds) {
  const dtype_kind kind = DTYPES[check->type].kind;
  if ((kind != KIND_SIGNED && kind != KIND_UNSIGNED) || !check->count) return false;
  for (int i = 0; next_operand(check->sig->inputs, &i); i++)
    if (DTYPES[check->tensors[i].type].parts == 1 && some_view_of(check, i, holds)) return true;
  return false;
}

bool repeats_an_index(const recheck *check) { return some_view(check, breaks_a_sort); }

bool drop_tied_indices(recheck *check) {
  if (some_view(check, all_are_tied)) check->count = 0;
  return check->count > 0;
}

/* Whether a step of the input at the same place gives it the other path's result, and takes that
 * from an equal input. That is how the gradient of a max shows a tie. */
static bool wins_by_a_step(const recheck *check, int input, const difference *diff) {
  const dtype type = check->tensors[input].type;
  const void *values = check->inputs->of[input];
  for (int direction = 1; direction >= -1; direction -= 2) {
    value_set *changed = copy_inputs(check, &check->judge->nudged);
    const bool stepped = step_number(check, input, changed->of[input], diff->at, direction);
    if (!stepped || !run_plain(check, changed) || plain_number(check, diff->at) != diff->actual)
      continue;
    for (int64_t i = 0; i < tensor_numbers(&check->tensors[input]); i++)
      if (i != diff->at &&
          number_distance(check->type, check->judge->expected.of[check->operand],
                          check->judge->rerun.of[check->operand], i) > 0 &&
          load_real(type, values, i) == load_real(type, values, diff->at))
        return true;
  }
  return false;
}

bool drop_tied_winners(recheck *check) {
  enum { MOST_TRIED = 8 };
  const int64_t tried = min64(check->count, MOST_TRIED);
  for (int i = 0; next_operand(check->sig->inputs, &i) && check->count; i++) {
    const case_tensor *t = &check->tensors[i];
    if (tensor_numbers(t) != check->numbers) continue;
    int64_t won = 0;
    for (int64_t n = 0; n < tried; n++)
      won += wins_by_a_step(check, i, sample_to_last(check, n, tried));
    if (won == tried) check->count = 0;
    /* At an end of its range, only the winner or only the loser can take the step. */
    if (won < tried && won > 0 && dtype_is_exact(t->type)) {
      EACH_DIFFERENCE(diff, check) give_up_on(check, diff, TIED);
    }
  }
  return differences_remain(check);
}

bool could_be_an_index(const recheck *check, const difference *diff) {
  if (!dtype_is_exact(check->type) || DTYPES[check->type].bytes < 2) return false;
  for (int i = 0; next_operand(check->quantities, &i); i++)
    if (fmin(diff->expected, diff->actual) >= 0 &&
        fmax(diff->expected, diff->actual) <= (double)layout_count(&check->tensors[i].layout))
      return true;
  return false;
}

/* A tie shows as a result that jumps when equal inputs are nudged apart, and stays when they are
 * nudged together. Nudges need not make the other path's winner win, so one jump speaks for all the
 * differences. Nothing here shows that the other winner was among the tied, so the case is not
 * judged. */
bool drop_other_ties(recheck *check) {
  enum { JUMP = 32, ROUNDS = 16 };
  if (!check->has_floating_input) return true;
  /* All are measured, since the one that jumps may have been dropped for that very reason. */
  const recheck all = {.differences = check->listed, .count = check->listed_count};
  EACH_DIFFERENCE(diff, &all) diff->moved_singly = diff->moved_together = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const nudge how = {round % 2 ? -0x1p-52 : 0x1p-52, (uint64_t)round / 2, round < 2,
                       .zeros_too = true};
    if (!run_plain(check, nudge_inputs(check, how))) continue;
    EACH_DIFFERENCE(diff, &all) {
      double *most = how.alike ? &diff->moved_together : &diff->moved_singly;
      *most = fmax(*most, plain_movement(check, diff));
    }
  }
  const double roundoff =
      dtype_is_exact(check->type) ? 0 : case_roundoff(check->sig, check->laid_out);
  double jump = 0;
  EACH_DIFFERENCE(diff, &all)
    if (diff->moved_singly > JUMP * (diff->moved_together + roundoff * fabs(diff->expected)) &&
        isfinite(diff->moved_singly))
      jump = fmax(jump, fmin(diff->moved_singly, diff->apart));
  EACH_DIFFERENCE(diff, check) {
    /* How far an index moves says nothing. Inputs that nearly tie move it too. */
    if (diff->apart <= 2 * jump ||
        (could_be_an_index(check, diff) && (jump > 0 || diff->moved > 0)))
      give_up_on(check, diff, TIED);
  }
  return differences_remain(check);
}
