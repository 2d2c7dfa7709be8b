#include "fuzz/source/program.h"

#include "fuzz/source/elf.h"
#include "fuzz/source/sanitizer_options.h"
#include "support/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const BUILD_NAMES[] = {"plain", "libfuzzer", "afl"};

path installed_path(const char *relative) {
  path self = {""};
  if (readlink("/proc/self/exe", self.text, sizeof self.text - 1) < 0)
    die("cannot find this program's folder: %s", strerror(errno));
  for (int up = 0; up < 2 && strrchr(self.text, '/'); up++) *strrchr(self.text, '/') = '\0';
  return path_of("%s/%s", self.text, relative);
}

static path library_file(const char *stem, build_kind build, const char *ending) {
  return installed_path(path_of("lib/layoutfuzz/%s-%s%s", stem, BUILD_NAMES[build], ending).text);
}

static bool has_worker(build_kind build) {
  return access(library_file("worker", build, "").text, X_OK) == 0;
}

static bool is_library_name(const char *name) {
  const char *versioned = strstr(name, ".so.");
  return text_ends_with(name, ".so") ||
         (versioned && !versioned[4 + strspn(versioned + 4, "0123456789.")]);
}

bool is_cpp_name(const char *name) {
  return text_ends_with(name, ".cpp") || text_ends_with(name, ".cc") ||
         text_ends_with(name, ".cxx");
}

bool is_source_name(const char *name) {
  return text_ends_with(name, ".c") || is_cpp_name(name) || is_library_name(name) ||
         is_python_source(name);
}

/* What prebuilt libraries ask of the worker that loads them. */
typedef struct {
  const char *for_libfuzzer, *for_afl, *sanitized, *own_runtime; /* the last such library's name */
} needs;

static bool add_library(program *p, const char *name, needs *n, error *err) {
  elf_file elf;
  if (!elf_open(&elf, name, err)) return false;
  const char *runtime = elf_needed(&elf, "libasan.so");
  if (runtime) {
    n->own_runtime = name;
    list_addf(&p->environment, "LD_PRELOAD=%s", runtime);
  } else if (elf_imports(&elf, "__asan_") || elf_imports(&elf, "__sanitizer_cov_") ||
             (elf_imports(&elf, "__ubsan_") && !elf_needed(&elf, "libubsan.so"))) {
    n->sanitized = name;
  }
  if (elf_imports(&elf, "__sanitizer_cov_8bit_counters_init")) n->for_libfuzzer = name;
  if (elf_imports(&elf, "__sanitizer_cov_trace_pc_guard") || elf_imports(&elf, "__afl_"))
    n->for_afl = name;
  elf_close(&elf);
  /* dlopen searches the library path for a name without a slash. */
  list_addf(&p->modules, "%s%s", strchr(name, '/') ? "" : "./", name);
  return true;
}

static bool choose_build(program *p, const needs *n, bool compiles, build_kind wanted, error *err) {
  const bool can_instrument =
      has_worker(BUILD_LIBFUZZER) &&
      (p->built_in || (compiles && program_on_path(compiler_for(BUILD_LIBFUZZER, false))));
  p->build = wanted != BUILD_ANY              ? wanted
             : n->own_runtime                 ? BUILD_PLAIN
             : n->for_afl                     ? BUILD_AFL
             : n->sanitized || can_instrument ? BUILD_LIBFUZZER
                                              : BUILD_PLAIN;
  if (n->own_runtime && p->build != BUILD_PLAIN)
    return FAIL(err,
                "%s is built with gcc's ASan, so only the random and exhaustive engines can run it",
                n->own_runtime);
  if (n->for_afl && p->build != BUILD_AFL)
    return FAIL(err, "%s is instrumented for AFL++; use --engine afl", n->for_afl);
  if (n->sanitized && p->build == BUILD_PLAIN)
    return FAIL(err, "%s needs clang's sanitizers, which this run is without", n->sanitized);
  if (!has_worker(p->build))
    return FAIL(err, "%s is missing. %s", library_file("worker", p->build, "").text,
                p->build == BUILD_PLAIN ? "Build layoutfuzz again."
                : p->build == BUILD_AFL
                    ? "Install the packages afl++, clang and libclang-rt-dev, and build again."
                    : "Install the packages clang and libclang-rt-dev, and build again.");
  p->has_coverage =
      p->build != BUILD_PLAIN && (p->built_in || compiles || n->for_afl || n->for_libfuzzer);
  return true;
}

static bool sort_sources(program *p, const string_list *sources, string_list *to_compile, needs *n,
                         error *err) {
  for (int i = 0; i < sources->count; i++) {
    const char *name = sources->items[i];
    bool repeated = false;
    for (int earlier = 0; earlier < i; earlier++)
      repeated |= !strcmp(name, sources->items[earlier]);
    if (repeated) continue;
    if (is_library_name(name)) {
      if (!add_library(p, name, n, err)) return false;
    } else if (!text_ends_with(name, ".c") && !is_cpp_name(name)) {
      return FAIL(err, "%s: a SOURCE is a .c, .cpp, .so or .py file, or torch:opinfo", name);
    } else if (access(name, R_OK) != 0) {
      return FAIL(err, "cannot read %s: %s", name, strerror(errno));
    } else {
      list_add(to_compile, name);
    }
  }
  return true;
}

bool program_prepare(program *p, const string_list *sources, const string_list *flags,
                     build_kind wanted, error *err) {
  *p = (program){.built_in = sources->count == 0};
  for (int i = 0; i < sources->count; i++)
    if (is_python_source(sources->items[i]))
      return flags->count
                 ? FAIL(err, "the flags after -- go to a C compiler, but the SOURCE is Python")
                 : prepare_python(p, sources, wanted, err);
  string_list to_compile = {0};
  needs n = {0};
  bool ready = sort_sources(p, sources, &to_compile, &n, err) &&
               choose_build(p, &n, to_compile.count > 0, wanted, err);
  if (ready && flags->count && !to_compile.count)
    ready = FAIL(err, "the flags after -- go to the compiler, but there is no .c or .cpp SOURCE");
  if (ready && to_compile.count)
    ready = compile_sources(&to_compile, flags, p->build, &p->modules, err);
  list_free(&to_compile);
  if (!ready) return false;
  p->worker = library_file("worker", p->build, "");
  add_sanitizer_options(p);
  /* AFL++'s runtime refuses modules loaded after its fork server, even outside afl-fuzz. */
  if (p->build == BUILD_AFL) list_add(&p->environment, "__AFL_DEFER_FORKSRV=1");
  if (p->built_in) list_add(&p->modules, library_file("builtin", p->build, ".so").text);
  return true;
}

void program_free(program *p) {
  list_free(&p->modules);
  list_free(&p->environment);
  list_free(&p->interpreters);
}

void program_command(const program *p, const char *role_name, int slot, string_list *argv) {
  list_add(argv, p->worker.text);
  list_add(argv, role_name);
  list_addf(argv, "%d", slot);
  for (int i = 0; i < p->modules.count; i++) list_add(argv, p->modules.items[i]);
}
