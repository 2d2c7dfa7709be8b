#include "fuzz/source/clang.h"

#include "support/process.h"
#include "toolchain.h"

#include <string.h>
#include <unistd.h>

enum { OLDEST = 14, NEWEST = 40 };

static clang_tools found;

static path with_pluses(const char *name) {
  const char *word = strstr(basename(name), "clang");
  if (!word) return path_of("clang++");
  const char *rest = word + strlen("clang");
  return path_of("%.*s++%s", (int)(rest - name), name, rest);
}

static bool try_clang(const char *name) {
  if (!program_on_path(name)) return false;
  clang_tools tried = {path_of("%s", name), with_pluses(name), {""}, false};
  char *const argv[] = {tried.c.text, "--rtlib=compiler-rt", "-print-libgcc-file-name", NULL};
  size_t size;
  AUTO_FREE char *answer = process_output(argv, -1, &size, &(error){""});
  if (answer) tried.builtins = path_of("%.*s", (int)strcspn(answer, "\n"), answer);
  tried.works = strstr(tried.builtins.text, "clang_rt") && access(tried.builtins.text, R_OK) == 0;
  if (tried.works || !*found.c.text) found = tried;
  return tried.works;
}

bool is_clang_chosen(void) {
  const char *chosen = getenv(CLANG_VARIABLE);
  return chosen && *chosen;
}

const clang_tools *find_clang(void) {
  if (*found.c.text) return &found;
  const char *chosen = getenv(CLANG_VARIABLE);
  const bool is_chosen = chosen && *chosen;
  if (is_chosen)
    try_clang(chosen);
  else if (!(*TOOLCHAIN_CLANG && try_clang(TOOLCHAIN_CLANG)) && !try_clang("clang"))
    for (int major = NEWEST; major >= OLDEST && !found.works; major--)
      try_clang(path_of("clang-%d", major).text);
  if (!*found.c.text) found.c = path_of("%s", is_chosen ? chosen : "clang");
  return &found;
}

bool check_clang(error *err) {
  const clang_tools *clang = find_clang();
  if (clang->works) return true;
  if (is_clang_chosen())
    return FAIL(err, "%s names %s, which is %s", CLANG_VARIABLE, clang->c.text,
                program_on_path(clang->c.text) ? "no clang with runtime libraries" : "missing");
  if (!program_on_path(clang->c.text))
    return FAIL(err, "%s is missing; install the packages clang and libclang-rt-dev",
                clang->c.text);
  return FAIL(err, "%s has no runtime libraries; install the package libclang-rt-dev for it",
              clang->c.text);
}

static phrase answer_to(const char *flag) {
  AUTO_LIST argv = {0};
  list_add(&argv, find_clang()->c.text);
  list_add(&argv, flag);
  size_t size;
  AUTO_FREE char *answer = process_output(argv.items, -1, &size, &(error){""});
  phrase line = {""};
  if (answer) PRINT_TO(line.text, "%.*s", (int)strcspn(answer, "\n"), answer);
  return line;
}

bool find_llvm_tool(const char *name, bool for_built_in, path *tool, error *err) {
  const long of_clang = strtol(answer_to("-dumpversion").text, NULL, 10);
  const long wanted = for_built_in ? strtol(TOOLCHAIN_CLANG_VERSION, NULL, 10) : of_clang;
  *tool = path_of("%s-%ld", name, wanted);
  if (program_on_path(tool->text)) return true;
  /* If clang has none beside it, it answers with the one on the PATH. */
  *tool = path_of("%s", answer_to(path_of("-print-prog-name=%s", name).text).text);
  char *const argv[] = {tool->text, "--version", NULL};
  size_t size;
  AUTO_FREE char *version = process_output(argv, -1, &size, err);
  const bool is_other = version ? !strstr(version, path_of("version %ld.", wanted).text)
                                : of_clang != wanted || !program_on_path(tool->text);
  return !is_other ||
         FAIL(err, "%s of LLVM %ld is missing; install the package llvm-%ld", name, wanted, wanted);
}
