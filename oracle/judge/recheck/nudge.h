/* To "nudge" is to move each quantity by a rounding or two, or by more where that is said. How far
 * that moves a result shows how much of a difference the rounding of the inputs can explain. */
#ifndef ORACLE_JUDGE_RECHECK_NUDGE_H
#define ORACLE_JUDGE_RECHECK_NUDGE_H

#include "oracle/judge/recheck/differences.h"

typedef struct {
  double size;        /* relative to each number; a negative one goes the opposite ways */
  uint64_t key;       /* decides which numbers go up, and which go down */
  bool alike;         /* equal numbers move together, so ties and symmetry are kept */
  bool zeros_too;     /* a zero has no rounding error, so otherwise it stays */
  bool within_spread; /* no number moves by more than `size` of the span of its tensor's values */
  double only;        /* if not 0, just the inputs whose nudge_unit() this is */
} nudge;

/* The least relative step that an input can take. */
double nudge_unit(dtype type);

/* Puts the nudged inputs in judge->nudged, and returns that. They stay in their declared ranges. */
value_set *nudge_inputs(const recheck *check, nudge how);

/* Raises each difference's `moved`, by nudges of two roundings. Rounds 2k and 2k+1 go opposite
 * ways, so one crosses any threshold that the other stays behind. */
void measure_movement(recheck *check, int round);

/* A result that the plain path would give for inputs a few roundings away is as good as its own.
 * Drops the differences that those rounds show to be such. Tells whether any remain. */
bool drop_by_nudges(recheck *check, int first_round, int end_round);

#endif
