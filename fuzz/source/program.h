/* A program: the worker that runs some targets, the modules that it loads, and their kind. */
#ifndef FUZZ_SOURCE_PROGRAM_H
#define FUZZ_SOURCE_PROGRAM_H

#include "fuzz/source/compile.h"
#include "fuzz/source/installation.h"

typedef struct {
  string_list names, compiler_flags;
  build_kind build;  /* BUILD_ANY for what the modules need, else sanitizers where they can help */
  int worker_socket; /* if not 0, the caller has started the worker, and there is nothing to build
                      */
} source_request;

typedef struct program program;

typedef struct {
  bool (*claims)(const char *name);
  bool (*prepare)(program *p, const source_request *asked, error *err);
  const char *target_example; /* a line that declares a target, for a SOURCE that has none */
  bool is_compiled;           /* so it can have sanitizers and coverage */
  bool loads_slowly;          /* it takes seconds to load, and its large process is slow to fork */
  bool describes_calls;       /* its worker can tell a reproducer how to call a target */
} source_kind;

extern const source_kind NATIVE_SOURCE; /* .c, .cpp and .so files, and the built-in targets */
extern const source_kind PYTHON_SOURCE; /* .py files and torch:opinfo */

struct program {
  const source_kind *kind;
  build_kind build; /* of the worker */
  bool built_in;
  bool has_coverage; /* some module feeds the worker's engine */
  path worker;
  string_list modules, environment;
  string_list measured; /* the modules that were built as BUILD_COVERAGE */
  string_list
      interpreters;  /* that run the worker: the second is tried if the first lacks a module */
  int worker_socket; /* as in the request */
};

void program_free(program *p);

/* Appends "WORKER ROLE NUMBER MODULE..." to `argv`. See fuzz/engine/worker_main.c. */
void program_command(const program *p, const char *role_name, int number, string_list *argv);

#endif
