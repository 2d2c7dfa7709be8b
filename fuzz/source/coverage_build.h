/* Users' sources, built to be measured. */
#ifndef FUZZ_SOURCE_COVERAGE_BUILD_H
#define FUZZ_SOURCE_COVERAGE_BUILD_H

#include "support/files.h"

/* As compile_sources(), with llvm-cov's counters and a hook on every edge, for the plain worker. */
bool compile_for_coverage(const string_list *sources, const string_list *flags,
                          string_list *modules, error *err);

#endif
