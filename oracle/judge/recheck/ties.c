/* Where inputs are equal, an argmax, a sort or the gradient of a max may pick any of them, and two
 * correct paths need not pick the same. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/judge/recheck/nudge.h"

#include <math.h>

static const char TIED[] = "inputs tie, and the result depends on which of them wins";

/* An input taken as [outer, span, inner], and the output as [outer, picks, inner] with indices into
 * the span. That fits an argmax, a top-k or a sort along any dim, a flat argmax, and pooling. */
typedef struct {
  int input;
  int64_t span, inner, picks;
} index_view;

/* The element that `index` names at output number `at`, or -1. */
static int64_t named_element(index_view v, int64_t at, double index) {
  if (index < 0 || index >= (double)v.span) return -1;
  return (at / v.inner / v.picks * v.span + (int64_t)index) * v.inner + at % v.inner;
}

/* Sizes are compared, as an index of the largest absolute value ties on those. */
static bool names_equal_elements(const inquiry *q, index_view v, const suspect *s) {
  const dtype type = tensor_in(q, v.input)->type;
  const void *values = q->inputs->of[v.input];
  const int64_t a = named_element(v, s->at, s->expected), b = named_element(v, s->at, s->actual);
  if (a < 0 || b < 0) return false;
  const double x = load_real(type, values, a), y = load_real(type, values, b);
  if (dtype_is_exact(type) && x == y)
    return load_integer(type, values, a) == load_integer(type, values, b);
  return fabs(x) == fabs(y) || (isnan(x) && isnan(y));
}

/* By the least step up or down. False for an integer at the end of its range, or an infinity. */
static bool step_number(const inquiry *q, int input, void *values, int64_t i, int direction) {
  const dtype type = tensor_in(q, input)->type;
  if (dtype_is_exact(type)) {
    const signature *sig = signature_in(q);
    const int_range r = integer_values(sig, &sig->operands[input], type, &q->judge->laid_out.bound);
    const int64_t value = load_integer(type, values, i);
    if (direction > 0 ? value >= r.high : value <= r.low) return false;
    store_integer(type, values, i, value + direction);
    return true;
  }
  const double value = load_real(type, values, i);
  if (!isfinite(value)) return false;
  /* A subnormal step could be flushed to zero. */
  const double least_normal = smallest_number(type) / nudge_unit(type);
  store_real(type, values, i,
             value + direction * nudge_unit(type) * fmax(fabs(value), least_normal));
  if (value == 0) store_real(type, values, i, direction * least_normal);
  return true;
}

/* Equal elements are a tie only if the least change to one of them changes the plain result. */
static bool is_decided_by_a_step(const inquiry *q, index_view v, const suspect *s) {
  const dtype type = tensor_in(q, v.input)->type;
  value_set *changed = &q->judge->nudged;
  if (isnan(load_real(type, q->inputs->of[v.input], named_element(v, s->at, s->actual))))
    return true;
  for (int direction = 1; direction >= -1; direction -= 2) {
    copy_inputs(q, q->inputs, changed);
    void *values = changed->of[v.input];
    if (!step_number(q, v.input, values, named_element(v, s->at, s->actual), direction) &&
        !step_number(q, v.input, values, named_element(v, s->at, s->expected), -direction))
      return true; /* no step can tell */
    if (!run_plain(q, changed) || plain_movement(q, s) > 0) return true;
  }
  return false;
}

static bool all_are_tied(const inquiry *q, index_view v) {
  enum { MOST_TRIED = 4 };
  EACH_SUSPECT(s, q) {
    if (!names_equal_elements(q, v, s)) return false;
  }
  for (int64_t n = 0; n < min64(q->count, MOST_TRIED); n++)
    if (!is_decided_by_a_step(q, v, &q->suspects[n * q->count / min64(q->count, MOST_TRIED)]))
      return false;
  return true;
}

static int64_t extents_product(const layout *l, int first, int end) {
  int64_t product = 1;
  for (int d = first; d < end; d++) product *= l->shape[d];
  return product;
}

/* Whether the output's line through number `at` holds each index into the span once. */
static bool is_permutation(const inquiry *q, index_view v, const value_set *results, int64_t at) {
  const int64_t start = at / v.inner / v.picks * v.picks * v.inner + at % v.inner;
  /* The sum of a hash of each index does not depend on their order. */
  uint64_t unmatched = 0;
  for (int64_t k = 0; k < v.span; k++)
    unmatched +=
        mix64((uint64_t)k + 1) -
        mix64((uint64_t)load_integer(q->type, results->of[q->operand], start + k * v.inner) + 1);
  return unmatched == 0;
}

/* A running maximum's indices can be a permutation too, but then they are in their own order. */
static bool breaks_a_sort(const inquiry *q, index_view v) {
  const suspect *s = q->suspects;
  const int64_t place = s->at / v.inner % v.picks;
  return v.picks == v.span && v.span > 2 && s->expected != (double)place &&
         names_equal_elements(q, v, s) && is_permutation(q, v, &q->judge->expected, s->at) &&
         !is_permutation(q, v, &q->judge->actual, s->at);
}

typedef bool (*view_test)(const inquiry *q, index_view v);

static bool some_view_of(const inquiry *q, int input, view_test holds) {
  const layout *l = &tensor_in(q, input)->layout;
  const int64_t outputs = tensor_numbers(tensor_in(q, q->operand));
  for (int first = 0; first < l->rank && layout_count(l) > 0; first++)
    for (int end = first + 1; end <= l->rank; end++) {
      index_view v = {input, extents_product(l, first, end), extents_product(l, end, l->rank), 0};
      const int64_t lines = extents_product(l, 0, first) * v.inner;
      v.picks = outputs / lines;
      if (v.span > 1 && outputs % lines == 0 && holds(q, v)) return true;
    }
  return false;
}

static bool some_view(const inquiry *q, view_test holds) {
  const signature *sig = signature_in(q);
  if (!dtype_is_exact(q->type) || q->type == DTYPE_BOOL || !q->count) return false;
  for (int i = 0; i < sig->operand_count; i++)
    if (is_read(&sig->operands[i]) && DTYPES[tensor_in(q, i)->type].parts == 1 &&
        some_view_of(q, i, holds))
      return true;
  return false;
}

bool repeats_an_index(const inquiry *q) { return some_view(q, breaks_a_sort); }

bool clear_tied_indices(inquiry *q) {
  if (some_view(q, all_are_tied)) q->count = 0;
  return q->count > 0;
}

/* Whether a step of the suspect's own input gives it the other path's result, and takes that from
 * an equal input. That is how the gradient of a max shows a tie. */
static bool wins_by_a_step(const inquiry *q, int input, const suspect *s) {
  const dtype type = tensor_in(q, input)->type;
  const void *values = q->inputs->of[input];
  value_set *changed = &q->judge->nudged;
  for (int direction = 1; direction >= -1; direction -= 2) {
    copy_inputs(q, q->inputs, changed);
    const bool stepped = step_number(q, input, changed->of[input], s->at, direction);
    if (!stepped || !run_plain(q, changed) || plain_number(q, s->at) != s->actual) continue;
    for (int64_t i = 0; i < tensor_numbers(tensor_in(q, input)); i++)
      if (i != s->at &&
          number_distance(q->type, q->judge->expected.of[q->operand],
                          q->judge->again.of[q->operand], i) > 0 &&
          load_real(type, values, i) == load_real(type, values, s->at))
        return true;
  }
  return false;
}

bool clear_tied_winners(inquiry *q) {
  enum { MOST_TRIED = 8 };
  const int64_t tried = min64(q->count, MOST_TRIED);
  for (int i = 0; i < signature_in(q)->operand_count && q->count; i++) {
    const case_tensor *t = tensor_in(q, i);
    if (!is_read(&signature_in(q)->operands[i]) ||
        tensor_numbers(t) != tensor_numbers(tensor_in(q, q->operand)))
      continue;
    int64_t won = 0;
    for (int64_t n = 0; n < tried; n++)
      won += wins_by_a_step(q, i, &q->suspects[n * (q->count - 1) / max64(tried - 1, 1)]);
    if (won == tried) q->count = 0;
    /* At an end of its range, only the winner or only the loser can take the step. */
    if (won < tried && won > 0 && dtype_is_exact(t->type)) {
      EACH_SUSPECT(s, q) give_up_on(q, s, TIED);
    }
  }
  return suspects_remain(q);
}

bool could_be_an_index(const inquiry *q, const suspect *s) {
  if (!dtype_is_exact(q->type) || DTYPES[q->type].bytes < 2) return false;
  for (int i = 0; i < signature_in(q)->operand_count; i++)
    if (is_quantity(q, i) && fmin(s->expected, s->actual) >= 0 &&
        fmax(s->expected, s->actual) <= (double)layout_count(&tensor_in(q, i)->layout))
      return true;
  return false;
}

/* A tie shows as a result that jumps when equal inputs are nudged apart, and stays when they are
 * nudged together. Nudges need not make the other path's winner win, so one jump speaks for all the
 * suspects. Nothing here shows that that winner was among the tied, so the case is not judged. */
bool clear_other_ties(inquiry *q) {
  enum { JUMP = 32, ROUNDS = 16 };
  if (!has_floating_input(q)) return true;
  /* The one that jumps may have been cleared for just that. */
  const inquiry all = {.suspects = q->listed, .count = q->listed_count};
  EACH_SUSPECT(s, &all) s->measure = s->second_measure = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const nudge how = {round % 2 ? -0x1p-52 : 0x1p-52, (uint64_t)round / 2, round < 2,
                       .zeros_too = true};
    if (!run_plain(q, nudge_inputs(q, how))) continue;
    EACH_SUSPECT(s, &all) {
      double *most = how.alike ? &s->second_measure : &s->measure;
      *most = fmax(*most, plain_movement(q, s));
    }
  }
  const double roundoff =
      dtype_is_exact(q->type) ? 0 : case_roundoff(signature_in(q), &q->judge->laid_out);
  double jump = 0;
  EACH_SUSPECT(s, &all) {
    if (s->measure > JUMP * (s->second_measure + roundoff * fabs(s->expected)) &&
        isfinite(s->measure))
      jump = fmax(jump, fmin(s->measure, s->apart));
  }
  EACH_SUSPECT(s, q) {
    /* How far an index moves says nothing. Inputs that nearly tie move it too. */
    if (s->apart <= 2 * jump || (could_be_an_index(q, s) && (jump > 0 || s->moved > 0)))
      give_up_on(q, s, TIED);
  }
  return suspects_remain(q);
}
