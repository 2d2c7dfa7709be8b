/* Turns SOURCE arguments into a worker and the modules that it loads. */
#ifndef FUZZ_SOURCE_PROGRAM_H
#define FUZZ_SOURCE_PROGRAM_H

#include "support/files.h"

/* How the code under test is built. Each has a worker, and a module of the built-in targets. */
typedef enum { BUILD_ANY = -1, BUILD_PLAIN, BUILD_LIBFUZZER, BUILD_AFL } build_kind;

typedef struct {
  build_kind build;
  bool built_in;
  bool has_coverage; /* some module feeds its engine */
  path worker;
  string_list modules, environment;
  bool in_python;
  string_list interpreters; /* that run the worker, the second if the first lacks a module */
  int attached; /* if not 0, the socket of a Python worker that layoutfuzz.check() has started */
} program;

/* With BUILD_ANY it takes what the modules need, else the sanitized worker where that can help.
 * `flags` go to the compiler, whose messages go to standard error as they are. */
bool program_prepare(program *p, const string_list *sources, const string_list *flags,
                     build_kind wanted, error *err);

void program_free(program *p);

/* The worker's command line for a role, "serve" or "fuzz", appended to `argv`. */
void program_command(const program *p, const char *role_name, int slot, string_list *argv);

/* A file of the installation or the build tree, such as "share/layoutfuzz/corpus". */
path installed_path(const char *relative);

bool is_source_name(const char *name);

bool is_python_source(const char *name);

/* For program.c, if any source is one of those. */
bool prepare_python(program *p, const string_list *sources, build_kind wanted, error *err);

/* For program.c. Compiles and links through the cache, and adds the modules that result. */
bool compile_sources(const string_list *sources, const string_list *flags, build_kind build,
                     string_list *modules, error *err);
bool is_cpp_name(const char *name);
const char *compiler_for(build_kind build, bool cpp);

/* The library with the half-precision conversions that clang calls, and that libgcc lacks. */
const char *clang_builtins(void);

#endif
