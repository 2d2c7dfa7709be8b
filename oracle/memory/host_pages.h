/* Storage in the process's own pages. */
#ifndef ORACLE_MEMORY_HOST_PAGES_H
#define ORACLE_MEMORY_HOST_PAGES_H

#include "oracle/memory/storage.h"

guarded_storage *host_pages_new(void);

/* The one that a process uses unless it asks for another. It is never released. */
guarded_storage *shared_host_pages(void);

#endif
