/* The parts of an explanation that diagnose.c, circumstances.c and picture.c make. */
#ifndef FUZZ_EXPLAIN_EXPLAIN_PARTS_H
#define FUZZ_EXPLAIN_EXPLAIN_PARTS_H

#include "fuzz/explain/explain.h"

/* Fills an empty list with an {"id", "operands", "text"} for each diagnosis of a reduced witness,
 * the likeliest first. Returns the fix for the first, or NULL if there is none. */
const char *diagnose(executor *runner, const witness *failure, json_t *diagnoses);

/* A new list of the operands whose bits are set. */
json_t *operand_names(const signature *sig, uint32_t operands);

/* What usually mends such a failure, when there is no diagnosis to say more. */
const char *usual_fix(const witness *failure);

/* Sets those keys of CIRCUMSTANCES that apply. */
void add_circumstances(json_t *json, executor *runner, const witness *failure);

/* Whether the witness's variant passes on this other case. */
bool case_passes(executor *runner, const witness *failure, const case_file *file);

/* "wrong", "unwritten", or NULL if that element of a written tensor is right or was not judged. */
const char *element_mark(const witness *failure, const case_values *values, int index,
                         int64_t element);

/* {"operand", "cells", "partial"}. A cell is {"skip": N} for a run of gaps, or else has "at", and
 * may have "index" (of an element there), "more" (others that share it) and "mark". A large tensor
 * is shown around its first mark only. With "in_bytes", places count bytes and not elements.
 * "overread" has the bytes that the signature lets a kernel read after each run of elements. */
json_t *picture_json(const witness *failure, const case_values *values, int index);

#endif
