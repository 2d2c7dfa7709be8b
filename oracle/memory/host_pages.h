/* Guarded storage in this process's own memory. */
#ifndef ORACLE_MEMORY_HOST_PAGES_H
#define ORACLE_MEMORY_HOST_PAGES_H

#include "oracle/memory/storage.h"

guarded_storage *host_pages_new(void);

/* The size of the memory that open() gives, or NONE if it maps only the pages near elements. */
int64_t host_pages_dense_bytes(const signature *sig, const test_case *c, int index);

#endif
