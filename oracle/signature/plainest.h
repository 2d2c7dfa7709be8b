/* The plainest layouts that meet a signature. They are row-major unless a clause rules that out. */
#ifndef ORACLE_SIGNATURE_PLAINEST_H
#define ORACLE_SIGNATURE_PLAINEST_H

#include "oracle/signature/layout_clauses.h"

/* The layouts of signature.constrained bring their items and shapes, and get strides and offsets.
 * False if it finds none for these shapes. `err` may be NULL. */
bool find_plainest_layouts(const layout_set *all, error *err);

#endif
