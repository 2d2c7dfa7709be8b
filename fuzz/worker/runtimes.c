#include "fuzz/worker/runtimes.h"

#include "support/files.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As the Itanium C++ ABI lays them out. */
typedef struct {
  const void *methods;
  const char *name;
} type_info;

typedef struct exception {
  const struct {
    void *destructors[2];
    const char *(*what)(const struct exception *self);
  } * methods;
} exception;

typedef struct {
  void *header; /* of the innermost exception that has been caught; the object follows it */
} exception_globals;

typedef void handler(void);

static struct {
  const type_info *(*current_type)(void);
  exception_globals *(*globals)(void);
  void (*end_catch)(void);
  char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
  bool (*catches)(const type_info *base, const type_info *thrown, void **object, unsigned depth);
  const type_info *exception_type;
} cpp;

static int (*omp_get_level)(void);

static bool look_up(void *pointer, const char *name) {
  void *found = dlsym(RTLD_DEFAULT, name);
  memcpy(pointer, &found, sizeof found);
  return found != NULL;
}

/* The header ends with the unwinder's part, whose first byte is 1 if std::rethrow_exception() made
 * it. Such a header starts with a pointer to the object. */
static void *caught_object(void) {
  enum { HEADER_BYTES = 112, UNWINDER_BYTES = 32 };
  const char *header = cpp.globals()->header;
  const bool is_rethrown = header[HEADER_BYTES - UNWINDER_BYTES] == 1;
  return is_rethrown ? *(void *const *)header : (void *)(header + HEADER_BYTES);
}

/* Prints what libstdc++'s handler does the first time. From then on, that one only says "terminate
 * called recursively". */
static void tell_of_exception(void) {
  const type_info *type = cpp.current_type();
  if (!type) {
    fputs("terminate called without an active exception\n", stderr);
    abort();
  }
  const char *mangled = type->name + (type->name[0] == '*');
  int status;
  char *name = cpp.demangle(mangled, NULL, NULL, &status);
  void *object = caught_object();
  const exception *thrown = cpp.catches(cpp.exception_type, type, &object, 1) ? object : NULL;
  fprintf(stderr, "terminate called after throwing an instance of '%s'\n%s%s%s",
          name ? name : mangled, thrown ? "  what():  " : "",
          thrown ? thrown->methods->what(thrown) : "", thrown ? "\n" : "");
  free(name);
  cpp.end_catch(); /* frees the exception */
  abort();
}

static void replace_terminate_handler(void) {
  handler *verbose, *(*get)(void), *(*set)(handler *);
  if (look_up(&verbose, "_ZN9__gnu_cxx27__verbose_terminate_handlerEv") &&
      look_up(&get, "_ZSt13get_terminatev") && look_up(&set, "_ZSt13set_terminatePFvvE") &&
      look_up(&cpp.current_type, "__cxa_current_exception_type") &&
      look_up(&cpp.globals, "__cxa_get_globals") && look_up(&cpp.end_catch, "__cxa_end_catch") &&
      look_up(&cpp.demangle, "__cxa_demangle") &&
      look_up(&cpp.catches, "_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj") &&
      look_up(&cpp.exception_type, "_ZTISt9exception") && get() == verbose)
    set(tell_of_exception);
}

void runtimes_prepare(void) {
  look_up(&omp_get_level, "omp_get_level");
  replace_terminate_handler();
}

int openmp_level(void) { return omp_get_level ? omp_get_level() : 0; }

void openmp_end_threads(void) {
  enum { OMP_PAUSE_SOFT = 1 };
  int (*pause_all)(int kind);
  void *of_llvm; /* which starts anew in a child by itself */
  if (look_up(&pause_all, "omp_pause_resource_all") && !look_up(&of_llvm, "__kmpc_fork_call"))
    pause_all(OMP_PAUSE_SOFT);
}

void openmp_remove_file(pid_t process) {
  unlink(path_of("/dev/shm/__KMP_REGISTERED_LIB_%d_%u", process, getuid()).text);
}
