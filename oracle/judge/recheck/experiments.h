/* The experiments that recheck.c runs in turn. Each one named drop_*() drops the differences that
 * it can explain, and tells whether any remain. */
#ifndef ORACLE_JUDGE_RECHECK_EXPERIMENTS_H
#define ORACLE_JUDGE_RECHECK_EXPERIMENTS_H

#include "oracle/judge/recheck/nudge.h"

/* gaps.c: whether the variant's result, on the case's layouts or on the plain copy, changes with
 * what the gaps hold. If so, `out` is raised to a stray read. */
bool result_follows_gaps(const recheck *check, outcome *out);

/* ties.c: of equal inputs, either may win. */
bool drop_tied_indices(recheck *check);
bool drop_tied_winners(recheck *check);
bool drop_other_ties(recheck *check);

/* Whether the oracle sorts, and the other result is no permutation. No tie explains that. */
bool repeats_an_index(const recheck *check);

/* Whether both results could be places in some input. */
bool could_be_an_index(const recheck *check, const difference *diff);

/* terms.c: finds out which differences rest on few of the inputs, for rests_on_few_terms(). Unless
 * `zeros_count`, inputs that are 0 are left out. Tells whether any does. */
bool find_few_terms(recheck *check, bool zeros_count);
bool rests_on_few_terms(const difference *diff);

/* The most times that one input is likely to be picked by an integer operand. */
double most_repeats(const recheck *check);

/* ordinary.c: how the two paths compare on values of about 1, on which little cancels. */
typedef enum {
  PATHS_UNKNOWN,   /* the kernel does not take such values */
  PATHS_IDENTICAL, /* bit for bit */
  PATHS_CLOSE,     /* they round differently */
  PATHS_APART      /* at a listed place they differ, time after time, by more than rounding */
} path_likeness;

path_likeness compare_on_ordinary_values(const recheck *check);

/* Such values as far as they are sure to be valid, and else the case's own. */
value_set *typical_inputs(const recheck *check, uint64_t key);

/* blocks.c: a floating result of opaque inputs, which cannot be nudged, may still cancel. */
bool drop_by_other_blocks(recheck *check);
bool has_only_opaque_terms(const recheck *check);

/* precision.c: raises check->roundoff to that of a narrower type in which both paths work. */
bool drop_by_shown_precision(recheck *check);

/* overflow.c: the order of terms may decide whether an intermediate result is in range. */
bool drop_overflow_by_order(recheck *check);

/* Whether the processor's flags show that a path left the range of a floating type. */
bool flags_show_overflow(const recheck *check);
bool has_f16_operand(const recheck *check);

/* bold_values.c: what a kernel may do on values that it never promised to take. */
bool drop_beyond_default_range(recheck *check);

/* cancellation.c: one formula may lose digits that the other keeps. */
bool drop_cancellation(recheck *check);

/* A short cut for differences that are all within a rounding of the inputs or of 1. */
bool drop_slight_cancellation(recheck *check);

/* How much of a difference the last run_both(), on nudged inputs, shows to be noise. */
double noise_shown(const recheck *check, const difference *diff);
enum { NOISE_MARGIN = 4 }; /* a difference up to this many times its noise is all noise */

/* Drops the differences that do not stay as they are under the widest nudges. */
bool keep_steady(recheck *check);

/* long_sums.c: takes the differences that the order of a long sum may explain out of `check`, and
 * returns them. */
recheck set_aside_long_sums(recheck *check);

/* Settles those, on values for which the order does not matter. Tells whether any remain. */
bool settle_long_sums(recheck *check);

/* A short cut for the usual long sum, whose difference jumps about under the least nudges. */
bool drop_noisy_sums(recheck *check);

#endif
