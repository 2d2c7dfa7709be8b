/* A tensor's values as a function of the case's seed. Stored cases rely on it, so for format 1 it
 * never changes; docs/case-files.md spells it out. */
#ifndef ORACLE_MODEL_VALUES_H
#define ORACLE_MODEL_VALUES_H

#include "oracle/model/case.h"

/* Writes the values of tensor `index` in row-major order. */
void values_from_seed(const signature *sig, const test_case *c, int index, void *out);

#endif
