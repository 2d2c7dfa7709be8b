/* Contiguous operands as flat arrays of doubles. The arrays last until the call ends. */
#ifndef ORACLE_REFERENCE_FLAT_H
#define ORACLE_REFERENCE_FLAT_H

#include <layoutfuzz.h>

int64_t flat_count(const DLTensor *tensor);

/* A negative `dim` counts from the end. */
int64_t flat_extent(lf_call *call, const char *name, int dim);

double *flat_zeros(lf_call *call, int64_t count);

/* For real and complex floats. A complex element is two values, the real part first. */
double *flat_load(lf_call *call, const char *name);
void flat_store(lf_call *call, const char *name, const double *values);

#endif
