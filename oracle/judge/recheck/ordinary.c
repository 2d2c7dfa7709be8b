/* Runs both paths on full-mantissa values between a half and 2 in size. Little cancels, overflows
 * or underflows on those, so two correct formulas agree closely. A wrong constant, a misread and a
 * narrowed type stay as wrong as they were. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/judge/recheck/nudge.h"

#include <math.h>
#include <string.h>

enum { MOST_WATCHED = 16, DECIDING_ROUNDS = 12, APART_ROUNDS = 9, MOST_ROUNDS = 64 };

/* A narrower type is at least 2^13 times as coarse, save bf16 beside f16. */
enum { NARROWED_ROUNDINGS = 64 };

/* Signs, zeros and equalities are kept, and with them a symmetric or a triangular matrix. */
static value_set *ordinary_inputs(const inquiry *q, uint64_t key, double octaves,
                                  bool within_range) {
  value_set *out = &q->judge->other_inputs;
  copy_inputs(q, q->inputs, out);
  for (int index = 0; index < signature_in(q)->operand_count; index++) {
    const case_tensor *t = tensor_in(q, index);
    if (!is_quantity(q, index) || t->type == DTYPE_BOOL) continue;
    const real_range limits = limits_for(q, index);
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      const double value = load_real(t->type, out->of[index], i), size = fabs(value);
      if (value == 0) continue;
      uint64_t bits;
      memcpy(&bits, &size, sizeof bits);
      const double place = (double)(hash_add(key, bits) >> 11) * 0x1p-53;
      double fresh = copysign(exp2(1 - octaves * place), value);
      /* A range that ends at 1 or below is mostly a function's domain. */
      if (fmax(-limits.low, limits.high) <= 1) fresh /= 2;
      if (dtype_is_exact(t->type))
        store_integer(t->type, out->of[index], i,
                      (int64_t)fmax(limits.low, fmin(round(60 * fresh), limits.high)));
      else if (!within_range || (fresh >= limits.low && fresh <= limits.high))
        store_real(t->type, out->of[index], i, fresh);
    }
  }
  return out;
}

value_set *typical_inputs(const inquiry *q, uint64_t key) {
  value_set *inputs = ordinary_inputs(q, hash_add(~q->judge->laid_out.seed, key), 2, true);
  /* Nothing says which other values an example's function takes. */
  if (q->judge->target->by_example || !judge_shape_inputs(q->judge, inputs))
    copy_inputs(q, q->inputs, inputs);
  return inputs;
}

static bool is_identical(const inquiry *q) {
  for (int64_t i = 0, numbers = tensor_numbers(tensor_in(q, q->operand)); i < numbers; i++)
    if (paths_apart(q, i) > 0) return false;
  return true;
}

/* Leaves those of the watched places at which the last runs differ by more than rounding. Either
 * the difference stays as it is under nudges, or it is as slight as that of a narrower type. Noise
 * as large as the result is what cancellation leaves. */
static void keep_faulty(inquiry *watched, double terms) {
  enum { NUDGES = 4, STEADY_CHECKS = 2 };
  /* A constant that should be 0, as among a transform's cosines, is off by roundings of the others.
   * A mask's -1e9 is no such constant, so the terms set a limit. */
  const double largest = largest_size(tensor_in(watched, watched->operand),
                                      watched->judge->again.of[watched->operand]);
  const double floor = 1.5 * FEW_ROUNDINGS * watched->roundoff * fmin(largest, 2 * terms);
  EACH_SUSPECT(s, watched) {
    s->expected = plain_number(watched, s->at);
    s->size = element_size(watched->type, watched->judge->again.of[watched->operand], s->at);
    s->actual = laid_out_number(watched, s->at);
    s->apart = paths_apart(watched, s->at);
    s->moved = s->measure = 0;
    s->cleared = !isfinite(s->apart) || s->apart <= fmax(allowed_for(watched, s), floor);
  }
  if (!suspects_remain(watched) || !clear_by_nudges(watched, 0, NUDGES)) return;
  for (uint64_t key = 0; key < STEADY_CHECKS; key++) {
    const bool ran = run_both(watched, nudge_inputs(watched, (nudge){0x1p-8, key, .alike = true}));
    EACH_SUSPECT(s, watched) {
      s->measure += ran && fabs(change_in_difference(watched, s)) <= s->apart / 3;
    }
  }
  const double coarsest = case_roundoff(signature_in(watched), &watched->judge->laid_out);
  EACH_SUSPECT(s, watched) {
    const double rounding = watched->roundoff * s->size + s->moved;
    const double scale = fmax(coarsest / watched->roundoff, 1) * fmax(sqrt(terms) / 4, 1);
    const bool is_narrowed =
        s->apart > NARROWED_ROUNDINGS * scale * rounding && s->apart < fabs(s->expected) / 8;
    s->cleared = s->measure < STEADY_CHECKS && !is_narrowed;
  }
  suspects_remain(watched);
}

path_likeness compare_on_ordinary_values(const inquiry *q) {
  const int count = (int)min64(q->count, MOST_WATCHED);
  int faulty[MOST_WATCHED] = {0}, most_faulty = 0, ran = 0;
  bool differed = false;
  /* Few outputs may round alike by chance, so those get more rounds. */
  const int64_t rounds = clamp64(1024 / max64(tensor_numbers(tensor_in(q, q->operand)), 1),
                                 DECIDING_ROUNDS, MOST_ROUNDS);
  for (int round = 0; round < rounds; round++) {
    const bool is_decided =
        round >= DECIDING_ROUNDS || most_faulty + DECIDING_ROUNDS - round < APART_ROUNDS;
    if (is_decided && (differed || !ran)) break;
    /* Numbers within a factor of 2 subtract exactly, which can hide that two formulas differ. */
    value_set *inputs = ordinary_inputs(q, hash_add(q->judge->laid_out.seed, (uint64_t)round),
                                        is_decided ? 5 : 2, false);
    if (!judge_shape_inputs(q->judge, inputs) || !run_both(q, inputs) ||
        !isfinite(plain_number(q, q->suspects->at)))
      continue;
    ran++;
    differed |= !is_identical(q);
    if (is_decided) continue;
    suspect places[MOST_WATCHED];
    for (int n = 0; n < count; n++)
      places[n] = (suspect){.at = q->suspects[n * q->count / count].at, .second_measure = n};
    inquiry watched = *q;
    watched.inputs = inputs;
    watched.suspects = places;
    watched.count = count;
    keep_faulty(&watched, most_terms(q));
    EACH_SUSPECT(s, &watched)
    most_faulty = (int)max64(most_faulty, ++faulty[(int)s->second_measure]);
    if (most_faulty >= APART_ROUNDS) return PATHS_APART;
  }
  return !ran ? PATHS_UNKNOWN : differed ? PATHS_CLOSE : PATHS_IDENTICAL;
}
