/* What the experiments of a recheck share: one output, those of its numbers that are still in
 * doubt, and a way to run both paths on other values.
 *
 * The "plain path" is the oracle on the plain copy, and the "laid-out path" is the variant on the
 * case's own layouts. */
#ifndef ORACLE_JUDGE_RECHECK_INQUIRY_H
#define ORACLE_JUDGE_RECHECK_INQUIRY_H

#include "oracle/judge/judge.h"

/* An output number on which the two paths differ. */
typedef struct {
  int64_t at; /* row-major; a complex element has two numbers */
  double expected, actual;
  double size;  /* see element_size() */
  double apart; /* infinite if only one of the two is NaN or an infinity */
  double moved; /* how far nudges of a rounding or two have moved the plain path's result */
  bool cleared;
  double measure, second_measure; /* for each experiment's own use */
} suspect;

typedef struct {
  judge *judge;
  lf_kernel variant, oracle;
  int pass;
  int rounds; /* of each experiment. Each one cuts the chance of a false alarm by about four. */

  int operand; /* the output in question */
  dtype type;
  double roundoff; /* that it is held to; 0 for an integer */

  const value_set *inputs; /* the case's, or those of an experiment */
  suspect *suspects;
  int64_t count;
  suspect *listed; /* all that there were at first, in any order */
  int64_t listed_count;
  double harmless; /* a difference above this is so large that excusing it leaves nothing judged */

  const char *unsettled; /* why a cleared suspect is not known to be right, or NULL */
} inquiry;

#define EACH_SUSPECT(s, q)                                                                         \
  for (suspect * (s) = (q)->suspects; (s) < (q)->suspects + (q)->count; (s)++)

/* Lists the numbers of the output that are not within their allowed distance. */
void inquiry_begin(inquiry *q, const value_set *inputs, const value_set *expected,
                   const value_set *actual);

/* The same for an experiment within `q`, after run_both() on `inputs`. One at a time. */
inquiry inquiry_within(const inquiry *q, const value_set *inputs);

static inline const signature *signature_in(const inquiry *q) { return &q->judge->target->sig; }

static inline const case_tensor *tensor_in(const inquiry *q, int index) {
  return &q->judge->laid_out.tensors[index];
}

/* Each is false if the call fails. An experiment's values may be invalid, so that is no finding.
 * Once a call was cut short it may still hold a lock, and so no more are made. */
bool run_plain(const inquiry *q, const value_set *inputs);
bool run_laid_out(const inquiry *q, const value_set *inputs);
bool run_variant_plain(const inquiry *q, const value_set *inputs); /* never the reference */

/* First makes the inputs equal where the layout gives them one address. */
bool run_both(const inquiry *q, value_set *inputs);

/* A number of the output, from the last run of each path. */
double plain_number(const inquiry *q, int64_t at);
double laid_out_number(const inquiry *q, int64_t at);

/* How far the last plain run is from the suspect's expected value, or from the last laid-out run.
 */
double plain_movement(const inquiry *q, const suspect *s);
double paths_apart(const inquiry *q, int64_t at);

/* How the difference between the paths in the last run_both() departs from the suspect's own. */
double change_in_difference(const inquiry *q, const suspect *s);

/* Of the case's dtypes and of the precision that the output is held to. */
double coarsest_roundoff(const inquiry *q);

double allowed_for(const inquiry *q, const suspect *s);

/* Marks a suspect as explained by rounding. */
void clear_suspect(inquiry *q, suspect *s);

/* Marks it as one that can be neither accused nor passed. */
void give_up_on(inquiry *q, suspect *s, const char *reason);

/* Moves the marked suspects past the end of the list, and tells whether any other is left. */
bool suspects_remain(inquiry *q);

/* The inputs whose values are quantities, and not indices or flags: the floating ones, or else all.
 */
bool is_quantity(const inquiry *q, int index);
bool has_floating_input(const inquiry *q);

/* Of the quantities' finite numbers. */
double largest_input(const inquiry *q);

/* An upper guess at how many terms add up to one output number. */
double most_terms(const inquiry *q);

void copy_inputs(const inquiry *q, const value_set *from, value_set *to);

#endif
