/* Objects are cached under a hash of the preprocessed text, the command and the compiler's
 * version, so a change to any header is seen. */
#include "fuzz/source/compile.h"

#include "fuzz/source/cache.h"
#include "fuzz/source/clang.h"
#include "fuzz/source/cuda.h"
#include "fuzz/source/installation.h"
#include "support/numbers.h"
#include "support/process.h"
#include "toolchain.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The AFL++ worker reads libFuzzer's in-line counters too. */
static const char *const BUILD_FLAGS[] = {TOOLCHAIN_PLAIN_FLAGS, TOOLCHAIN_LIBFUZZER_FLAGS,
                                          TOOLCHAIN_LIBFUZZER_FLAGS, TOOLCHAIN_COVERAGE_FLAGS};

typedef struct {
  build_kind build;
  const string_list *flags;
  path cache;
  bool any_cpp, any_cuda;
} job;

bool is_cpp_name(const char *name) {
  return text_ends_with(name, ".cpp") || text_ends_with(name, ".cc") ||
         text_ends_with(name, ".cxx") || is_cuda_name(name);
}

bool is_library_name(const char *name) {
  const char *versioned = strstr(name, ".so.");
  return text_ends_with(name, ".so") ||
         (versioned && !versioned[4 + strspn(versioned + 4, "0123456789.")]);
}

bool is_code_name(const char *name) { return text_ends_with(name, ".c") || is_cpp_name(name); }

const char *compiler_for(build_kind build, bool cpp) {
  if (build != BUILD_PLAIN) return cpp ? find_clang()->cpp.text : find_clang()->c.text;
  const char *chosen = getenv(cpp ? "CXX" : "CC");
  return chosen && *chosen ? chosen : cpp ? "c++" : "cc";
}

bool is_for_linker(const char *flag) {
  if (flag[0] == '-') return (flag[1] == 'l' && flag[2]) || strncmp(flag, "-Wl,", 4) == 0;
  return text_ends_with(flag, ".a") || text_ends_with(flag, ".o") || is_code_name(flag) ||
         is_library_name(flag);
}

static void start_command(const job *j, bool cpp, string_list *argv) {
  list_split(argv, compiler_for(j->build, cpp), " ");
  list_split(argv, BUILD_FLAGS[j->build], " ");
  if (cpp) list_add(argv, "-std=gnu++17");
  list_addf(argv, "-I%s", installed_path("include").text);
}

static bool compile_one(const job *j, const char *source, string_list *objects, error *err) {
  AUTO_LIST argv = {0};
  if (is_cuda_name(source) && !check_cuda_tools(source, err)) return false;
  if (is_cuda_name(source)) list_add(&argv, cuda_compiler().text);
  const int compiler = argv.count;
  start_command(j, is_cpp_name(source), &argv);
  if (j->any_cuda && is_cpp_name(source)) list_add(&argv, cuda_include_flag().text);
  const char *package = j->build != BUILD_PLAIN ? "clang" : is_cpp_name(source) ? "g++" : "gcc";
  if (!program_on_path(argv.items[compiler]))
    return FAIL(err, "cannot compile %s: %s is missing; install the package %s", source,
                argv.items[compiler], package);
  for (int i = 0; i < j->flags->count; i++)
    if (!is_for_linker(j->flags->items[i])) list_add(&argv, j->flags->items[i]);
  list_addf(&argv, "%s%s", source[0] == '-' ? "./" : "", source);
  list_add(&argv, "-E");

  /* If preprocessing fails, compiling will, and says why. */
  size_t size;
  AUTO_FREE char *text = process_output(argv.items, -1, &size, err);
  const uint64_t command = hash_command(compiler_for(j->build, is_cpp_name(source)), &argv);
  const uint64_t hash = hash_add(command, text ? content_hash(text, size) : 0);
  const path object = path_of("%s/%016" PRIx64 ".o", j->cache.text, hash);
  list_add(objects, object.text);
  if (text && access(object.text, R_OK) == 0) return true;
  fprintf(stderr, "compiling %s\n", source);
  argv.items[argv.count - 1][1] = 'c'; /* -E becomes -c */
  return produce(&argv, &object, STDERR_FILENO, err) || FAIL(err, "%s does not compile", source);
}

static bool link_module(const job *j, char *const *objects, int count, int errors,
                        string_list *modules, error *err) {
  AUTO_LIST argv = {0};
  start_command(j, j->any_cpp, &argv);
  /* Symbolic, or a kernel named `step` or `y1` would be bound to libc's. */
  list_split(&argv, "-shared -Wl,-Bsymbolic", " ");
  for (int i = 0; i < count; i++) list_add(&argv, objects[i]);
  bool has_other_inputs = false; /* which may have changed unseen */
  for (int i = 0; i < j->flags->count; i++) {
    const char *flag = j->flags->items[i];
    list_add(&argv, flag);
    has_other_inputs |= is_for_linker(flag) || strcmp(flag, "-l") == 0;
    if (strncmp(flag, "-L", 2) != 0) continue;
    /* A library that is found when linking should be found when loading. */
    const bool is_apart = !flag[2] && i + 1 < j->flags->count;
    if (is_apart) list_add(&argv, j->flags->items[++i]);
    AUTO_FREE char *folder = realpath(is_apart ? j->flags->items[i] : flag + 2, NULL);
    if (folder) list_addf(&argv, "-Wl,-rpath=%s", folder);
  }
  if (j->any_cuda) add_cuda_link_flags(&argv);
  if (j->build != BUILD_PLAIN) list_add(&argv, find_clang()->builtins.text);
  list_add(&argv, "-lm");
  const uint64_t hash = hash_command(compiler_for(j->build, j->any_cpp), &argv);
  const path module = path_of("%s/%016" PRIx64 ".so", j->cache.text, hash);
  const bool ready = (!has_other_inputs && access(module.text, R_OK) == 0) ||
                     produce(&argv, &module, errors, err) || FAIL(err, "the sources do not link");
  if (ready) list_add(modules, module.text);
  return ready;
}

/* clang's OpenMP is a package of its own, and its absence shows only as a missing file. */
static bool advise_on_openmp(const job *j, error *err) {
  bool uses_openmp = false;
  for (int i = 0; i < j->flags->count; i++)
    uses_openmp |= strcmp(j->flags->items[i], "-fopenmp") == 0;
  if (uses_openmp && j->build != BUILD_PLAIN)
    APPEND(err->text, "\nIf omp.h or -lomp is missing, install the package libomp-dev, or give "
                      "--no-sanitizers");
  return false;
}

bool compile_sources(const string_list *sources, const string_list *flags, build_kind build,
                     string_list *modules, error *err) {
  job j = {.build = build, .flags = flags};
  AUTO_LIST objects = {0};
  bool ready = (build == BUILD_PLAIN || check_clang(err)) && find_cache(&j.cache, err);
  for (int i = 0; i < sources->count; i++) j.any_cuda |= is_cuda_name(sources->items[i]);
  for (int i = 0; ready && i < sources->count; i++) {
    j.any_cpp |= is_cpp_name(sources->items[i]);
    ready = compile_one(&j, sources->items[i], &objects, err);
  }
  /* Sources may call one another. If instead they define the same names, each stands alone. */
  if (ready &&
      (objects.count == 1 || !link_module(&j, objects.items, objects.count, -1, modules, err)))
    for (int i = 0; ready && i < objects.count; i++)
      ready = link_module(&j, objects.items + i, 1, STDERR_FILENO, modules, err);
  return ready || advise_on_openmp(&j, err);
}
