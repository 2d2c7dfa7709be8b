/* The ends of the ranges that a signature declares. A run tries each, and says which it missed. */
#ifndef FUZZ_GENERATE_RANGE_ENDS_H
#define FUZZ_GENERATE_RANGE_ENDS_H

#include "fuzz/generate/decode.h"
#include "oracle/model/value_set.h"

typedef struct {
  enum {
    END_OF_SYMBOL, /* a dim, a scalar, or the extents of a group */
    END_OF_RANK,   /* the number of dims in a group */
    END_OF_VALUES  /* of an input */
  } kind;
  int index; /* of the symbol or the operand */
  bool high;
} range_end;

enum { MAX_RANGE_ENDS = 2 * (MAX_SYMBOLS + MAX_GROUPS + MAX_TENSORS) };

typedef struct {
  int count;
  range_end items[MAX_RANGE_ENDS];
} range_end_list;

void list_range_ends(const signature *sig, range_end_list *out);

/* `inputs` are the case's values. If NULL, any case in the style of ends counts for their range. */
bool case_reaches_end(const signature *sig, const test_case *c, const value_set *inputs,
                      range_end end);

/* The elements of the case's largest tensor. */
int64_t case_elements(const signature *sig, const test_case *c);

enum {
  LARGE_CASE_ELEMENTS = 1 << 15, /* a case at the end of a range is run sparingly above this */
  MOST_END_ELEMENTS = 1 << 22    /* and is not made above this */
};

/* Draws a small case and moves it to the end of a symbol's range or, if `just_inside`, to the value
 * next to that. False if there is no such case, or it would be too large. */
bool draw_case_at_end(const signature *sig, range_end end, bool just_inside, steering steer, rng *r,
                      test_case *c);

/* False for an end that the signature's other clauses rule out. */
bool end_is_possible(const signature *sig, range_end end);

/* "N = 100000", or "the high end of K" where that depends on other dims. */
phrase range_end_text(const signature *sig, range_end end);

#endif
