/* Nudges show how large the terms of a result are, and so how much their rounding can change it.
 * Opaque elements, such as quantised blocks, cannot be nudged. So they are drawn again: terms that
 * cancel in the case seldom do so in several other draws, and the results there have their size. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/model/values.h"

#include <math.h>

enum { DRAWS = 6 };

static operand_set opaque_inputs(const recheck *check) {
  operand_set opaque = 0;
  for (int i = 0; next_operand(check->sig->inputs, &i); i++)
    if (dtype_is_opaque(check->tensors[i].type)) opaque |= operand_bit(i);
  return opaque;
}

bool has_only_opaque_terms(const recheck *check) {
  return !check->has_floating_input && opaque_inputs(check);
}

bool drop_by_other_blocks(recheck *check) {
  judge *j = check->judge;
  const operand_set opaque = opaque_inputs(check);
  if (!has_only_opaque_terms(check) || dtype_is_exact(check->type)) return true;
  /* The roundings of a sum's terms add up like a random walk. */
  const double relative = FEW_ROUNDINGS * check->roundoff * sqrt(most_terms(check));
  test_case other = *check->laid_out;
  for (int draw = 0; draw < DRAWS && check->count; draw++) {
    value_set *inputs = copy_inputs(check, &j->nudged);
    other.seed = mix64(other.seed + 1);
    for (int i = 0; next_operand(opaque, &i); i++)
      grid_values(check->sig, &other, i, inputs->of[i]);
    if (!judge_shape_inputs(j, inputs) || !run_plain(check, inputs)) continue;
    EACH_DIFFERENCE(diff, check) {
      const double size = fmax(fabs(plain_number(check, diff->at)), diff->size);
      diff->dropped = isfinite(size) && diff->apart <= relative * size;
    }
    differences_remain(check);
  }
  return check->count > 0;
}
