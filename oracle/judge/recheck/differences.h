/* What the experiments of a recheck share: one output, the list of its numbers that differ and are
 * not explained yet, and ways to run both paths on other values.
 *
 * The "plain path" is the oracle on the plain copy. The "laid-out path" is the variant on the
 * case's own layouts. A "quantity" is an input whose values are amounts, and not indices or flags:
 * each floating input or, if there is none, every input that is not opaque. Experiments change only
 * quantities. */
#ifndef ORACLE_JUDGE_RECHECK_DIFFERENCES_H
#define ORACLE_JUDGE_RECHECK_DIFFERENCES_H

#include "oracle/judge/steps.h"

/* An output number on which the two paths differ. */
typedef struct {
  int64_t at; /* row-major; a complex element has two numbers */
  double expected, actual;
  double size;  /* see element_size() */
  double apart; /* infinite if only one of the two is NaN or an infinity */

  /* What experiments have measured. */
  double moved; /* how far nudges of a rounding or two have moved the plain result */
  double noise; /* how much of `apart` has shown itself to be noise; see noise_shown() */
  double moved_together, moved_singly; /* ties.c: as `moved`, with ties kept and with ties broken */
  uint8_t unmoved_rounds; /* terms.c: the rounds in which neither path's result changed */
  uint8_t steady_runs;    /* ordinary.c: the nudged runs in which `apart` stayed as it was */
  bool is_wild;           /* ordinary.c: in some run it has dwarfed every result */
  uint8_t slot;           /* ordinary.c: its place among those that are watched */

  bool dropped; /* it leaves the list at the next differences_remain() */
} difference;

typedef struct {
  judge *judge;
  const signature *sig;
  const test_case *laid_out;
  const case_tensor *tensors; /* of that case */
  int64_t elements;           /* of all those tensors, which is what a call costs */
  int pass;
  int rounds; /* of each experiment. Each one cuts the chance of a false alarm by about four. */
  const value_set *inputs; /* the case's, or those of an experiment */
  operand_set quantities;
  bool has_floating_input;

  int operand; /* the output that is being rechecked */
  dtype type;
  int64_t numbers;  /* how many it has */
  double roundoff;  /* that it is held to; 0 for an integer */
  double excusable; /* rounding may explain a larger difference, but the case is then not judged */

  difference *differences; /* those that are not explained yet */
  int64_t count;
  difference *listed; /* all that there were at first, in any order */
  int64_t listed_count;
  const char *unsettled; /* why a dropped difference is not known to be harmless, or NULL */
} recheck;

#define EACH_DIFFERENCE(diff, check)                                                               \
  for (difference * (diff) = (check)->differences; (diff) < (check)->differences + (check)->count; \
       (diff)++)

/* A recheck of the judge's case and inputs, with no output chosen yet. */
recheck recheck_for(judge *j, int pass, rigour how);

/* Chooses an output, and lists its numbers that are not within their allowed distance. Tells
 * whether there are any. */
bool begin_output(recheck *check, int index, const value_set *expected, const value_set *actual);

/* Runs both paths on an experiment's inputs, if the hook accepts them, and lists the differences in
 * `inner`. That list is valid until the next call. False if the paths could not be run. */
bool recheck_on(const recheck *check, value_set *inputs, recheck *inner);

/* Number `at` of the output, as the last run_both() gave it. */
difference difference_now(const recheck *check, int64_t at);

/* The nth of `samples` differences that are evenly spaced in the list. The second function's
 * samples include the last difference. */
static inline const difference *sample(const recheck *check, int64_t n, int64_t samples) {
  return &check->differences[n * check->count / samples];
}
static inline const difference *sample_to_last(const recheck *check, int64_t n, int64_t samples) {
  return &check->differences[n * (check->count - 1) / max64(samples - 1, 1)];
}

/* Each is false if the call fails. An experiment's values may be invalid, so that is no finding. */
bool run_plain(const recheck *check, const value_set *inputs);
bool run_laid_out(const recheck *check, const value_set *inputs);
bool run_variant_plain(const recheck *check, const value_set *inputs); /* never the reference */

/* First makes the inputs equal where the layout gives them one address. */
bool run_both(const recheck *check, value_set *inputs);

/* A number of the output, from the last run of each path, and the distance between the two. */
double plain_number(const recheck *check, int64_t at);
double laid_out_number(const recheck *check, int64_t at);
double paths_apart(const recheck *check, int64_t at);

/* The largest finite size in the output of the last plain run. */
double largest_plain_number(const recheck *check);

/* How far the last plain run is from the expected value. */
double plain_movement(const recheck *check, const difference *diff);

/* How much the difference between the paths has changed, in the last run_both(). */
double change_in_difference(const recheck *check, const difference *diff);

/* Of the case's dtypes and of the precision that the output is held to. */
double coarsest_roundoff(const recheck *check);

/* The allowed_distance() at that number. */
double allowed_for(const recheck *check, const difference *diff);

/* Drops a difference as one that rounding explains. */
void drop_as_rounding(recheck *check, difference *diff);

/* Drops it as one that can be neither passed nor called wrong, which makes the case unstable. */
void give_up_on(recheck *check, difference *diff, const char *reason);

/* Moves the dropped differences past the end of the list, and tells whether any other is left. */
bool differences_remain(recheck *check);

/* The largest finite size among the quantities. */
double largest_input(const recheck *check);

/* The lowest and the highest number of an input. NaN if it has none but NaN. */
real_range input_extremes(const recheck *check, int index);

/* The input's declared range, cut to what its dtype holds. */
real_range limits_for(const recheck *check, int index);

/* An upper guess at how many terms add up to one output number. */
double most_terms(const recheck *check);

/* Copies check->inputs to `to`, for an experiment to change, and returns that. */
value_set *copy_inputs(const recheck *check, value_set *to);

#endif
