#include "oracle/judge/recheck/inquiry.h"

#include <math.h>
#include <string.h>

double allowed_for(const inquiry *q, const suspect *s) {
  return allowed_distance(q->judge->target, q->type, q->roundoff, s->size);
}

static void list_suspects(inquiry *q, int buffer, const void *expected, const void *actual) {
  const int64_t numbers = tensor_numbers(tensor_in(q, q->operand));
  q->count = 0;
  /* Counted first, since an output may be far larger than the list. */
  for (int filling = 0; filling < 2; filling++) {
    if (filling)
      q->suspects =
          value_set_reserve(&q->judge->suspects, buffer, q->count * (int64_t)sizeof(suspect));
    q->count = 0;
    for (int64_t i = 0; i < numbers; i++) {
      const double apart = number_distance(q->type, expected, actual, i);
      if (apart == 0) continue;
      const suspect s = {.at = i,
                         .expected = load_real(q->type, expected, i),
                         .actual = load_real(q->type, actual, i),
                         .size = element_size(q->type, expected, i),
                         .apart = apart};
      if (apart <= allowed_for(q, &s)) continue;
      if (filling) q->suspects[q->count] = s;
      q->count++;
    }
  }
  q->listed = q->suspects;
  q->listed_count = q->count;
}

void inquiry_begin(inquiry *q, const value_set *inputs, const value_set *expected,
                   const value_set *actual) {
  const case_tensor *t = tensor_in(q, q->operand);
  q->type = t->type;
  q->roundoff = DTYPES[t->type].roundoff;
  q->inputs = inputs;
  list_suspects(q, 0, expected->of[q->operand], actual->of[q->operand]);
  q->harmless = (double)INFINITY;
  if (q->count && !dtype_is_exact(t->type))
    q->harmless = 4 * sqrt(case_roundoff(signature_in(q), &q->judge->laid_out)) *
                  fmax(largest_size(t, expected->of[q->operand]), largest_input(q));
}

inquiry inquiry_within(const inquiry *q, const value_set *inputs) {
  inquiry inner = *q;
  inner.inputs = inputs;
  list_suspects(&inner, 1, q->judge->again.of[q->operand], q->judge->again_laid_out.of[q->operand]);
  return inner;
}

static bool run_on_copy(const inquiry *q, lf_kernel kernel, const value_set *inputs) {
  judge *j = q->judge;
  const conditions under = oracle_conditions(j, q->pass);
  return judge_try(j, kernel, &j->copy, &under, inputs, &j->again);
}

bool run_plain(const inquiry *q, const value_set *inputs) {
  return run_on_copy(q, q->oracle, inputs);
}

bool run_variant_plain(const inquiry *q, const value_set *inputs) {
  return run_on_copy(q, q->variant, inputs);
}

bool run_laid_out(const inquiry *q, const value_set *inputs) {
  judge *j = q->judge;
  const conditions under = conditions_for(q->pass);
  return judge_try(j, q->variant, &j->laid_out, &under, inputs, &j->again_laid_out);
}

bool run_both(const inquiry *q, value_set *inputs) {
  trial_merge_shared(&q->judge->bench, &q->judge->laid_out, inputs);
  return run_plain(q, inputs) && run_laid_out(q, inputs);
}

double plain_number(const inquiry *q, int64_t at) {
  return load_real(q->type, q->judge->again.of[q->operand], at);
}

double laid_out_number(const inquiry *q, int64_t at) {
  return load_real(q->type, q->judge->again_laid_out.of[q->operand], at);
}

double plain_movement(const inquiry *q, const suspect *s) {
  const double now = plain_number(q, s->at);
  if (now == s->expected || (isnan(now) && isnan(s->expected))) return 0;
  return isnan(now) || isnan(s->expected) ? (double)INFINITY : fabs(now - s->expected);
}

double paths_apart(const inquiry *q, int64_t at) {
  return number_distance(q->type, q->judge->again.of[q->operand],
                         q->judge->again_laid_out.of[q->operand], at);
}

double change_in_difference(const inquiry *q, const suspect *s) {
  return laid_out_number(q, s->at) - plain_number(q, s->at) - (s->actual - s->expected);
}

double coarsest_roundoff(const inquiry *q) {
  return fmax(q->roundoff, case_roundoff(signature_in(q), &q->judge->laid_out));
}

void clear_suspect(inquiry *q, suspect *s) {
  s->cleared = true;
  if (s->apart > q->harmless)
    give_up_on(q, s,
               "ill-conditioned or tied: a rounding of the inputs moves the result as far as a "
               "fault would");
}

void give_up_on(inquiry *q, suspect *s, const char *reason) {
  s->cleared = true;
  if (!q->unsettled) q->unsettled = reason;
}

bool suspects_remain(inquiry *q) {
  int64_t kept = 0;
  EACH_SUSPECT(s, q) {
    if (s->cleared) continue;
    const suspect left = *s;
    *s = q->suspects[kept];
    q->suspects[kept++] = left;
  }
  q->count = kept;
  return kept > 0;
}

bool has_floating_input(const inquiry *q) {
  const signature *sig = signature_in(q);
  for (int i = 0; i < sig->operand_count; i++)
    if (is_read(&sig->operands[i]) && !dtype_is_exact(tensor_in(q, i)->type)) return true;
  return false;
}

bool is_quantity(const inquiry *q, int index) {
  return is_read(&signature_in(q)->operands[index]) &&
         (!dtype_is_exact(tensor_in(q, index)->type) || !has_floating_input(q));
}

double largest_input(const inquiry *q) {
  double largest = 0;
  for (int i = 0; i < signature_in(q)->operand_count; i++)
    if (is_quantity(q, i)) largest = fmax(largest, largest_size(tensor_in(q, i), q->inputs->of[i]));
  return largest;
}

double most_terms(const inquiry *q) {
  const signature *sig = signature_in(q);
  const int64_t outputs = max64(layout_count(&tensor_in(q, q->operand)->layout), 1);
  int64_t most = 1;
  for (int i = 0; i < sig->operand_count; i++) {
    if (!is_read(&sig->operands[i])) continue;
    /* A sum may run over all dims but one, as over a convolution's weights. */
    const layout *l = &tensor_in(q, i)->layout;
    const int64_t count = layout_count(l);
    int64_t shortest = max64(count, 1);
    for (int d = 0; d < l->rank; d++)
      if (l->shape[d] > 1) shortest = min64(shortest, l->shape[d]);
    most = max64(most, max64(count / outputs, max64(shortest, count / shortest)));
  }
  return (double)most;
}

void copy_inputs(const inquiry *q, const value_set *from, value_set *to) {
  const signature *sig = signature_in(q);
  value_set_fit(to, sig, &q->judge->laid_out);
  for (int i = 0; i < sig->operand_count; i++)
    if (is_read(&sig->operands[i]))
      memcpy(to->of[i], from->of[i], (size_t)tensor_bytes(tensor_in(q, i)));
}
