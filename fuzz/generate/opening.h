/* The systematic pass that opens a run, so that no rare layout is left to chance. On each operand
 * alone and on all alike, it tries each trait, the dense formats of each rank, and each pair of
 * traits. It also tries each style of values, and the ends of the declared ranges. */
#ifndef FUZZ_GENERATE_OPENING_H
#define FUZZ_GENERATE_OPENING_H

#include "fuzz/generate/decode.h"
#include "fuzz/generate/range_ends.h"
#include "oracle/model/plain_layout.h"

/* The gaps that slicing most often leaves: x[..., ::2], and x[..., :n] of longer rows. */
typedef enum { GAPS_ANY, GAPS_IN_ROWS, GAPS_AFTER_ROWS } gap_form;

/* What one case of the pass is to have. */
typedef struct {
  steering steer;
  int rank; /* or 0 for any */
  bool channels_last;
  value_style style;
  const range_end *end;           /* or NULL */
  bool just_inside;               /* that end */
  plain_form form;                /* if not row-major, the steered operands simply have this */
  gap_form gaps;                  /* likewise */
  const case_tensor *own_layouts; /* if not NULL, each tensor has its layout from here */
} opening_goal;

typedef struct {
  const signature *sig;
  const range_end_list *ends;
  bool draws_values; /* false for an example, whose shapes and values are given */
  void (*visit)(const opening_goal *goal, void *context);
  void *context;
  const case_tensor *own_layouts; /* see target, or NULL */
  bool is_brief;                  /* each trait once, and no pairs: there are few cases to spend */
  bool is_slow;                   /* see target */
} opening_pass;

/* Visits the goals that the signature may allow, always in the same order. */
void opening_visit(const opening_pass *pass);

/* False if no draw met the goal. */
bool opening_draw(const signature *sig, const opening_goal *goal, rng *r, test_case *c);

#endif
