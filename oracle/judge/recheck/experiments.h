/* The experiments that recheck.c runs in turn. Each drops the suspects that it can explain, and
 * tells whether any remain. */
#ifndef ORACLE_JUDGE_RECHECK_EXPERIMENTS_H
#define ORACLE_JUDGE_RECHECK_EXPERIMENTS_H

#include "oracle/judge/recheck/inquiry.h"

/* ties.c: of equal inputs, either may win. */
bool clear_tied_indices(inquiry *q);
bool clear_tied_winners(inquiry *q);
bool clear_other_ties(inquiry *q);

/* Whether the oracle sorts, and the other result is no permutation. No tie explains that. */
bool repeats_an_index(const inquiry *q);

/* Whether both results could be places in some input. */
bool could_be_an_index(const inquiry *q, const suspect *s);

/* precision.c: lowers q->roundoff to the precision in which both paths work. */
bool clear_by_shown_precision(inquiry *q);

/* overflow.c: the order of terms may decide whether an intermediate result is in range. */
bool clear_overflow_by_order(inquiry *q);

/* Whether the processor's flags show that a path left the range of a floating type. */
bool flags_show_overflow(const inquiry *q);
bool has_f16_operand(const inquiry *q);

/* bold_values.c: what a kernel may do on values that it never promised to take. */
bool clear_beyond_default_range(inquiry *q);

/* long_sums.c: takes out of `q` the suspects that the order of a long sum may explain, and returns
 * them; and settles those, on values for which the order does not matter. */
inquiry set_aside_long_sums(inquiry *q);
bool settle_long_sums(inquiry *q);

/* A short cut for the usual long sum, whose difference jumps about under the least nudges. */
bool clear_noisy_sums(inquiry *q);

/* terms.c: sets each suspect's `measure` to 1 if it rests on few of the inputs, and else to 0.
 * Unless `zeros_count`, inputs that are 0 are left out. */
void find_few_terms(inquiry *q, bool zeros_count);

/* The most times that one input is likely to be picked by an integer operand. */
double most_repeats(const inquiry *q);

/* cancellation.c: one formula may lose digits that the other keeps. */
bool clear_cancellation(inquiry *q);

/* A short cut for suspects that all differ by no more than a rounding of the inputs or of 1. */
bool clear_slight_cancellation(inquiry *q);

/* How much of its difference the last run_both(), on nudged inputs, shows to be noise. */
double noise_shown(const inquiry *q, const suspect *s);
enum { NOISE_MARGIN = 4 };

/* Drops the suspects whose difference does not stay as it is under the widest nudges. */
bool keep_steady(inquiry *q);

/* ordinary.c: how the two paths compare on values of about 1, on which little cancels. */
typedef enum {
  PATHS_UNKNOWN,   /* the kernel does not take such values */
  PATHS_IDENTICAL, /* bit for bit */
  PATHS_CLOSE,     /* they round differently */
  PATHS_APART      /* at a suspect's place they differ, time after time, by more than rounding */
} path_likeness;

path_likeness compare_on_ordinary_values(const inquiry *q);

/* Such values as far as they are sure to be valid, and else the case's own. */
value_set *typical_inputs(const inquiry *q, uint64_t key);

#endif
