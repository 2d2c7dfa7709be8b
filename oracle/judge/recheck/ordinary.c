/* Runs both paths on full-mantissa values between a half and 2 in size. Little cancels, overflows
 * or underflows on those, so two correct formulas agree closely. A wrong constant, a misread and a
 * narrowed type stay as wrong as they were. */
#include "oracle/judge/recheck/experiments.h"

#include <math.h>
#include <string.h>

/* The paths are apart if one place looks faulty in APART_ROUNDS of the first DECIDING_ROUNDS. Later
 * rounds only look for any difference at all. */
enum { MOST_WATCHED = 16, DECIDING_ROUNDS = 12, APART_ROUNDS = 9, MOST_ROUNDS = 64 };

/* A difference of this many roundings may come from a narrower type. Each is at least 2^13 times as
 * coarse as the next wider one, except bf16 beside f16. */
enum { NARROWED_ROUNDINGS = 64 };

/* A few results may round alike on both paths by chance, so the rounds go on until they have given
 * this many different ones. Equal inputs give equal results, which count once. */
enum { ENOUGH_RESULTS = 1024 };

static uint64_t hash_of_real(uint64_t key, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return hash_add(key, bits);
}

/* Draws sizes from 2 down over `octaves` powers of two. Signs, zeros and equalities are kept, so a
 * matrix stays symmetric or triangular. */
static value_set *ordinary_inputs(const recheck *check, uint64_t key, double octaves,
                                  bool within_range) {
  value_set *out = copy_inputs(check, &check->judge->other_inputs);
  for (int index = 0; next_operand(check->quantities, &index); index++) {
    const case_tensor *t = &check->tensors[index];
    if (dtype_is_bool(t->type)) continue;
    const real_range limits = limits_for(check, index);
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      const double value = load_real(t->type, out->of[index], i), size = fabs(value);
      if (value == 0) continue;
      const double place = (double)(hash_of_real(key, size) >> 11) * 0x1p-53;
      double fresh = copysign(exp2(1 - octaves * place), value);
      /* A range that ends at 1 or below is mostly a function's domain. */
      if (fmax(-limits.low, limits.high) <= 1) fresh /= 2;
      if (dtype_is_exact(t->type)) fresh = fmax(limits.low, fmin(round(60 * fresh), limits.high));
      if (!within_range || (fresh >= limits.low && fresh <= limits.high))
        store_real(t->type, out->of[index], i, fresh);
    }
  }
  return out;
}

value_set *typical_inputs(const recheck *check, uint64_t key) {
  judge *j = check->judge;
  /* Nothing says which other values an example's function takes. */
  if (!j->target->by_example &&
      judge_shape_inputs(j, ordinary_inputs(check, hash_add(~j->laid_out.seed, key), 2, true)))
    return &j->other_inputs;
  return copy_inputs(check, &j->other_inputs);
}

/* Keeps those of the watched places at which the last runs differ as a fault would. That is so if
 * the difference stays as it is under nudges, or if it has the size that a narrower type gives.
 * Noise that is as large as the result is no such sign, because cancellation gives that. Noise that
 * dwarfs every result is: it comes from bytes that are read in the wrong order or place. */
static void keep_faulty(recheck *watched, double terms) {
  enum { NUDGES = 4, STEADY_CHECKS = 2, DWARFING = 1 << 10 };
  /* A constant that should be 0, as among a transform's cosines, is off by roundings of the others.
   * A mask's -1e9 is no such constant, so the terms set a limit. */
  const double largest = largest_plain_number(watched);
  const double floor = 1.5 * FEW_ROUNDINGS * watched->roundoff * fmin(largest, 2 * terms);
  EACH_DIFFERENCE(diff, watched)
    diff->dropped =
        !isfinite(diff->apart) || diff->apart <= fmax(allowed_for(watched, diff), floor);
  if (!differences_remain(watched) || !drop_by_nudges(watched, 0, NUDGES)) return;
  const double wild = DWARFING * fmax(largest, 1);
  EACH_DIFFERENCE(diff, watched) diff->is_wild = diff->apart > wild;
  for (uint64_t key = 0; key < STEADY_CHECKS; key++) {
    const bool ran = run_both(watched, nudge_inputs(watched, (nudge){0x1p-8, key, .alike = true}));
    EACH_DIFFERENCE(diff, watched) {
      if (ran && fabs(change_in_difference(watched, diff)) <= diff->apart / 3) diff->steady_runs++;
      const double apart = ran ? paths_apart(watched, diff->at) : 0;
      diff->is_wild |= isfinite(apart) && apart > wild;
    }
  }
  const double coarsest = coarsest_roundoff(watched);
  EACH_DIFFERENCE(diff, watched) {
    const double rounding = watched->roundoff * diff->size + diff->moved;
    const double scale = fmax(coarsest / watched->roundoff, 1) * fmax(sqrt(terms) / 4, 1);
    const bool is_narrowed = diff->apart > NARROWED_ROUNDINGS * scale * rounding &&
                             diff->apart < fabs(diff->expected) / 8;
    diff->dropped = diff->steady_runs < STEADY_CHECKS && !is_narrowed && !diff->is_wild;
  }
  differences_remain(watched);
}

/* About how many different numbers the last plain run gave, up to ENOUGH_RESULTS. */
static int distinct_results(const recheck *check) {
  bool seen[4 * ENOUGH_RESULTS] = {false};
  int count = 0;
  for (int64_t i = 0; i < check->numbers && count < ENOUGH_RESULTS; i++) {
    bool *place = &seen[hash_of_real(0, plain_number(check, i)) % sizeof seen];
    count += !*place;
    *place = true;
  }
  return count;
}

path_likeness compare_on_ordinary_values(const recheck *check) {
  const int count = (int)min64(check->count, MOST_WATCHED);
  int faulty[MOST_WATCHED] = {0}, most_faulty = 0, ran = 0;
  bool differed = false;
  for (int round = 0, results = 0; round < MOST_ROUNDS; round++) {
    if (round >= DECIDING_ROUNDS && results >= ENOUGH_RESULTS) break;
    const bool is_decided =
        round >= DECIDING_ROUNDS || most_faulty + DECIDING_ROUNDS - round < APART_ROUNDS;
    if (is_decided && (differed || !ran)) break;
    /* Numbers within a factor of 2 subtract exactly, which can hide that two formulas differ. */
    const uint64_t key = hash_add(check->laid_out->seed, (uint64_t)round);
    value_set *inputs = ordinary_inputs(check, key, is_decided ? 5 : 2, false);
    if (!judge_shape_inputs(check->judge, inputs) || !run_both(check, inputs) ||
        !isfinite(plain_number(check, check->differences->at)))
      continue;
    ran++;
    for (int64_t i = 0; i < check->numbers && !differed; i++) differed = paths_apart(check, i) > 0;
    if (!differed) results += distinct_results(check);
    if (is_decided) continue;
    difference places[MOST_WATCHED];
    for (int n = 0; n < count; n++) {
      places[n] = difference_now(check, sample(check, n, count)->at);
      places[n].slot = (uint8_t)n;
    }
    recheck watched = *check;
    watched.inputs = inputs;
    watched.differences = places;
    watched.count = count;
    keep_faulty(&watched, most_terms(check));
    EACH_DIFFERENCE(diff, &watched) most_faulty = (int)max64(most_faulty, ++faulty[diff->slot]);
    if (most_faulty >= APART_ROUNDS) return PATHS_APART;
  }
  return !ran ? PATHS_UNKNOWN : differed ? PATHS_CLOSE : PATHS_IDENTICAL;
}
