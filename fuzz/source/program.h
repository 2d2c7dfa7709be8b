/* The source seam: turns SOURCE arguments into a program, which is a worker and the modules that it
 * loads. All that differs between the kinds of SOURCE is in their `source_kind`. */
#ifndef FUZZ_SOURCE_PROGRAM_H
#define FUZZ_SOURCE_PROGRAM_H

#include "fuzz/source/compile.h"
#include "fuzz/source/installation.h"
#include "support/json.h"

typedef struct source_kind source_kind;

typedef struct {
  string_list names, compiler_flags;
  bool emulate_gpu;
  const char *device; /* as --device gives it, or NULL */
  build_kind build;   /* BUILD_ANY for what the modules need, else sanitizers where they can help */
  /* Set both if the caller has started the worker itself. There is then nothing to build. */
  const source_kind *kind;
  int worker_socket;
} source_request;

typedef struct program program;

struct source_kind {
  bool (*claims)(const char *name);
  bool (*prepare)(program *p, const source_request *asked, error *err);
  const char *target_example; /* a line that declares a target, for a SOURCE that has none */
  bool is_compiled;           /* so it can have sanitizers and coverage */
  bool loads_slowly;          /* it takes seconds to load, and its large process is slow to fork */
  bool describes_calls;       /* its worker can tell a reproducer how to call a target */
  const char *part_word;      /* what a part is called, if the SOURCE can be a collection */

  /* Of a SOURCE of recorded calls. Else they are NULL. */

  /* A new object: "id", "modules", "public" and "unreached". See docs/harvest.md. */
  json_t *(*census)(const program *p);
  /* Puts into `folder` what a case of this target needs, once the SOURCE itself has changed.
   * `case_name` is the file that the case was read from. */
  bool (*keep_call)(const program *p, const char *target_name, const char *case_name,
                    const char *folder, error *err);
};

extern const source_kind NATIVE_SOURCE;  /* .c, .cpp, .cu and .so files, and built-in targets */
extern const source_kind PYTHON_SOURCE;  /* .py files and torch:opinfo */
extern const source_kind HARVEST_SOURCE; /* a folder that `harvest` has made */

struct program {
  const source_kind *kind;
  build_kind build; /* of the worker */
  bool built_in;
  bool has_cuda;           /* a SOURCE is a .cu file */
  bool on_gpu;             /* --device cuda */
  bool has_coverage;       /* some module feeds the worker's engine */
  error why_no_sanitizers; /* if they would have been used; else "" */
  bool lost_sanitizers;    /* for that reason, though this installation has them */
  path worker;
  string_list modules, environment;
  string_list measured;     /* the modules that were built as BUILD_COVERAGE */
  string_list interpreters; /* for the worker; the second is tried if the first lacks a module */
  int worker_socket;        /* as in the request */
};

/* With no names, the program has the built-in targets. A compiler's messages go to standard error.
 * Free the program even if this fails. */
bool program_prepare(program *p, const source_request *asked, error *err);
void program_free(program *p);

/* Whether a word of the command line is a SOURCE, and not a case file or a folder. */
bool is_source_name(const char *name);

/* In python_source.c: sets the program's worker, and the interpreters to try. `preferred` comes
 * first unless the user has chosen one, and may be empty. */
bool choose_python(program *p, const source_request *asked, const char *preferred, error *err);

/* In sanitizer_options.c: adds ASAN_OPTIONS and its like to a program whose build is chosen. */
void add_sanitizer_options(program *p);

/* Appends "WORKER ROLE NUMBER MODULE..." to `argv`. See fuzz/engine/worker_main.c. */
void program_command(const program *p, const char *role_name, int number, string_list *argv);

#endif
