/* The value styles other than the grid. For values.c. */
#ifndef ORACLE_MODEL_STYLED_VALUES_H
#define ORACLE_MODEL_STYLED_VALUES_H

#include "oracle/model/case.h"

/* `values` holds the grid's, and gets those of the case's style. */
void restyle_values(const signature *sig, const test_case *c, int index, void *values);

#endif
