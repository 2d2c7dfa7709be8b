/* The shared libraries that the code under test uses, however and whenever they were loaded. These
 * take the loader's lock, as backtrace() does, but are otherwise signal-safe. One thread at a time.
 */
#ifndef FUZZ_WORKER_LIBRARIES_H
#define FUZZ_WORKER_LIBRARIES_H

#include "fuzz/worker/modules.h"

/* False for an address in the program itself or in a runtime, such as libc or a sanitizer's. */
bool libraries_find(uintptr_t address, code_place *place);

/* Names a function that has no symbol by its file and start, as in "libblas.so.3+0x1f40". The start
 * comes from the unwinder's table, which stripping leaves. "" if that lacks it. */
phrase unnamed_function_at(uintptr_t address);

#endif
