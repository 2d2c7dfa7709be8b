/* How SOURCEs are built for --device cuda. */
#ifndef FUZZ_SOURCE_NVCC_H
#define FUZZ_SOURCE_NVCC_H

#include "support/files.h"

/* Makes one module of all the sources, through the cache, and adds it. */
bool compile_with_nvcc(const string_list *sources, const string_list *flags, string_list *modules,
                       error *err);

#endif
