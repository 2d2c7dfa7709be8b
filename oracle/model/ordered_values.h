/* The values of an input that is sorted or distinct along its last dim. */
#ifndef ORACLE_MODEL_ORDERED_VALUES_H
#define ORACLE_MODEL_ORDERED_VALUES_H

#include "oracle/model/case.h"

/* Makes the values meet those clauses, if the input has any. Equal rows stay equal, and values that
 * meet the clauses stay as they are. Stored cases rely on it, so it never changes. */
void order_values(const signature *sig, const test_case *c, int index, void *values);

/* The clause that they break, as "sorted" or "distinct", or NULL. */
const char *broken_order(const signature *sig, const test_case *c, int index, const void *values);

#endif
