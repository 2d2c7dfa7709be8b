/* Builds users' C and C++ sources into modules that a worker can load. */
#ifndef FUZZ_SOURCE_COMPILE_H
#define FUZZ_SOURCE_COMPILE_H

#include "support/files.h"

/* How the code under test is built. Each has a module of the built-in targets, and a worker;
 * BUILD_COVERAGE, which has llvm-cov's counters and a hook on every edge, uses the plain one. */
typedef enum { BUILD_ANY = -1, BUILD_PLAIN, BUILD_LIBFUZZER, BUILD_AFL, BUILD_COVERAGE } build_kind;

/* Compiles and links through the cache, and adds the modules that result. */
bool compile_sources(const string_list *sources, const string_list *flags, build_kind build,
                     string_list *modules, error *err);

bool is_cpp_name(const char *name);  /* CUDA too */
bool is_code_name(const char *name); /* C or C++ */
bool is_library_name(const char *name);
bool is_for_linker(const char *flag); /* of the words after --: a library, an object or a source */

const char *compiler_for(build_kind build, bool cpp);

#endif
