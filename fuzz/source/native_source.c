/* C, C++ and CUDA SOURCEs, libraries and the built-in targets: modules for a worker in C. */
#include "fuzz/source/clang.h"
#include "fuzz/source/cuda.h"
#include "fuzz/source/elf.h"
#include "fuzz/source/nvcc.h"
#include "fuzz/source/program.h"
#include "support/process.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *const BUILD_NAMES[] = {"plain", "libfuzzer", "afl", "coverage"};

static path library_file(const char *stem, build_kind build, const char *ending) {
  return installed_path(path_of("lib/layoutfuzz/%s-%s%s", stem, BUILD_NAMES[build], ending).text);
}

static bool has_worker(build_kind build) {
  return access(library_file("worker", build, "").text, X_OK) == 0;
}

static bool claims(const char *name) { return is_code_name(name) || is_library_name(name); }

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

/* AddressSanitizer reserves up to 20 TiB as it starts. */
static bool has_room_for_sanitizers(error *err) {
  struct rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >> 45 ||
         FAIL(err, "AddressSanitizer cannot start under this `ulimit -v`");
}

static bool can_sanitize(bool compiles, error *err) {
  if (!has_worker(BUILD_LIBFUZZER))
    return FAIL(err, "clang was missing when layoutfuzz was built; install the packages clang and "
                     "libclang-rt-dev, and build again");
  return has_room_for_sanitizers(err) && (!compiles || check_clang(err));
}

static bool choose_worker(program *p, const needs *n, bool compiles, build_kind wanted,
                          error *err) {
  const bool can_instrument = wanted == BUILD_ANY && (p->built_in || compiles) &&
                              can_sanitize(compiles, &p->why_no_sanitizers);
  if (wanted == BUILD_ANY && compiles && is_clang_chosen() && !check_clang(err)) return false;
  p->lost_sanitizers = *p->why_no_sanitizers.text && has_worker(BUILD_LIBFUZZER);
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
  if (p->build != BUILD_PLAIN && !has_room_for_sanitizers(err)) return false;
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
    } else if (text_ends_with(name, ".cuh") || text_ends_with(name, ".h")) {
      return FAIL(err, "%s is a header, and no SOURCE; #include it in the file of your targets",
                  name);
    } else if (!is_code_name(name)) {
      return FAIL(err,
                  "%s: a SOURCE is a .c, .cpp, .cu, .so or .py file, the folder of a harvest, or "
                  "torch:opinfo",
                  name);
    } else if (access(name, R_OK) != 0) {
      return FAIL(err, "cannot read %s: %s", name, strerror(errno));
    } else {
      list_add(to_compile, name);
      p->has_cuda |= is_cuda_name(name);
    }
  }
  return true;
}

/* The counter of edges is loaded first, as the modules call it. */
static bool add_edge_counter(program *p, error *err) {
  const path counter = installed_path("lib/layoutfuzz/edge-counter.so");
  list_add(&p->modules, counter.text);
  return access(counter.text, R_OK) == 0 ||
         FAIL(err,
              "%s is missing. Install the packages clang and libclang-rt-dev, and build again.",
              counter.text);
}

/* nvcc has neither clang's sanitizers nor its coverage. */
static bool suits_gpu(const program *p, build_kind wanted, error *err) {
  if (!p->has_cuda) return FAIL(err, "--device cuda needs a .cu SOURCE");
  return wanted == BUILD_ANY || wanted == BUILD_PLAIN ||
         FAIL(err, "--device cuda has no coverage, so it needs the random or exhaustive engine");
}

static bool prepare(program *p, const source_request *asked, error *err) {
  const string_list *flags = &asked->compiler_flags;
  bool compiles = false;
  for (int i = 0; i < asked->names.count; i++) compiles |= is_code_name(asked->names.items[i]);
  p->built_in = asked->names.count == 0;
  /* Prebuilt libraries alone cannot be measured. */
  const bool measures = asked->build == BUILD_COVERAGE && (compiles || p->built_in);
  const build_kind wanted = measures || p->on_gpu            ? BUILD_PLAIN
                            : asked->build == BUILD_COVERAGE ? BUILD_ANY
                                                             : asked->build;
  AUTO_LIST to_compile = {0}, built = {0};
  needs n = {0};
  if ((measures && !add_edge_counter(p, err)) ||
      !sort_sources(p, &asked->names, &to_compile, &n, err) ||
      (p->on_gpu && !suits_gpu(p, asked->build, err)) ||
      !choose_worker(p, &n, compiles, wanted, err))
    return false;
  if (flags->count && !compiles)
    return FAIL(err,
                "the flags after -- go to the compiler, but there is no .c, .cpp or .cu SOURCE");
  const build_kind modules_build = measures ? BUILD_COVERAGE : p->build;
  if (p->on_gpu ? !compile_with_nvcc(&to_compile, flags, &built, err)
                : compiles && !compile_sources(&to_compile, flags, modules_build, &built, err))
    return false;
  if (p->built_in) list_add(&built, library_file("builtin", modules_build, ".so").text);
  list_extend(&p->modules, &built);
  if (measures) list_extend(&p->measured, &built);
  p->worker = library_file("worker", p->build, "");
  add_sanitizer_options(p);
  /* AFL++'s runtime refuses modules loaded after its fork server, even outside afl-fuzz. */
  if (p->build == BUILD_AFL) list_add(&p->environment, "__AFL_DEFER_FORKSRV=1");
  return true;
}

const source_kind NATIVE_SOURCE = {claims, prepare,
                                   "LF_TARGET(my_kernel, \"x: f32[M, N] -> y: f32[M, N]\");",
                                   .is_compiled = true};
