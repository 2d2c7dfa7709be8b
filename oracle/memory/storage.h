/* Guarded storage for a case's tensors.
 *
 * Each operand owns a terabyte of inaccessible address space, so an access that misses by any
 * 32-bit amount still names its operand. Only windows of it are open: one just large enough for a
 * tensor, or a few pages around each cluster of a huge one. Every byte of a window that is no
 * element holds a pattern, which shows stray writes, and is poisoned, which shows stray reads. */
#ifndef ORACLE_MEMORY_STORAGE_H
#define ORACLE_MEMORY_STORAGE_H

#include "oracle/memory/copy.h"
#include "oracle/model/verdict.h"

/* Opens the storage of tensor `index` and of those that alias it, all bytes holding `gaps`. It lies
 * against the guard page after it if `at_end`, else against the one before. False if the elements
 * are scattered over more separate windows than the system can keep. */
bool storage_open(const signature *sig, const test_case *c, int index, const pattern *gaps,
                  bool at_end);

static inline int storage_holder(const test_case *c, int index) {
  return c->tensors[index].alias == NONE ? index : c->tensors[index].alias;
}

char *storage_base(const test_case *c, int index);

/* Around the kernel's call: poisons all that is no element, and lifts that again. */
void storage_guard(const signature *sig, const test_case *c);
void storage_unguard(const signature *sig, const test_case *c);

/* Erases the elements, and tells whether any other byte has changed. */
bool storage_find_change(const signature *sig, const test_case *c, stray_writes *found);

/* Whose address space an address is in, and where from the start of its storage. Signal-safe. */
bool storage_locate(uintptr_t address, int *index, int64_t *position);

#endif
