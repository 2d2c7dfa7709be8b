/* Asks of simpler and simpler cases whether they still fail in the same way. */
#ifndef FUZZ_TRIAGE_PROBE_H
#define FUZZ_TRIAGE_PROBE_H

#include "fuzz/triage/cause.h"
#include "fuzz/worker/executor.h"

typedef struct {
  executor *executor;
  case_file *file;    /* always fails; changed in place */
  test_case *subject; /* the case in it that is being simplified: its own, or an earlier one */
  query query;
  uint64_t kind;
  outcome outcome; /* of `file` */
  double deadline; /* after which no change is tried */
} prober;

/* Whether the file would fail in the same way with `candidate` as its subject. */
bool probe_fails(prober *p, const test_case *candidate);

/* The same, and if so the candidate becomes the subject. */
bool probe_adopt(prober *p, const test_case *candidate);

/* Takes away every earlier case, operand layout and trait that the failure does not need. */
void reduce(prober *p);

/* Lowers rank, extents, scalars, strides and offsets, while the same operands stay at fault. */
void shrink(prober *p);

#endif
