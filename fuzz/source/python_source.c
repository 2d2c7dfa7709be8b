/* Python SOURCEs, whose worker is an interpreter that loads the core as a library. */
#include "fuzz/source/program.h"
#include "support/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_PYTHON "/usr/bin/python3"

static bool claims(const char *name) {
  return text_ends_with(name, ".py") || strncmp(name, "torch:", strlen("torch:")) == 0;
}

static bool check_source(const char *name, int source_count, error *err) {
  if (!claims(name)) return FAIL(err, "%s: C and Python SOURCEs need a command each", name);
  if (text_ends_with(name, ".py"))
    return access(name, R_OK) == 0 || FAIL(err, "cannot read %s: %s", name, strerror(errno));
  if (strcmp(name, "torch:opinfo") != 0)
    return FAIL(err, "there is no SOURCE %s; did you mean 'torch:opinfo'?", name);
  return source_count == 1 || FAIL(err, "torch:opinfo goes with no other SOURCE");
}

/* The first python3 on the PATH is often not the one that the system's packages are for. */
static bool choose_interpreters(program *p, const char *preferred, error *err) {
  const char *chosen = getenv("LAYOUTFUZZ_PYTHON");
  if (chosen && *chosen) {
    list_add(&p->interpreters, chosen);
    return program_on_path(chosen) ||
           FAIL(err, "LAYOUTFUZZ_PYTHON names %s, which is no program", chosen);
  }
  if (*preferred && program_on_path(preferred)) list_add(&p->interpreters, preferred);
  if (program_on_path("python3")) list_add(&p->interpreters, "python3");
  if (!getenv("VIRTUAL_ENV") && !getenv("CONDA_PREFIX") && program_on_path(SYSTEM_PYTHON))
    list_add(&p->interpreters, SYSTEM_PYTHON);
  return p->interpreters.count > 0 ||
         FAIL(err, "python3 is missing; install it, or set LAYOUTFUZZ_PYTHON");
}

bool choose_python(program *p, const source_request *asked, const char *preferred, error *err) {
  if (asked->compiler_flags.count)
    return FAIL(err, "the flags after -- go to a C compiler, but the SOURCE is Python");
  if (asked->build == BUILD_LIBFUZZER || asked->build == BUILD_AFL)
    return FAIL(err, "Python targets give no coverage; use --engine random or exhaustive");
  /* For python/layoutfuzz/_emulation, in the worker and in any command that is harvested. */
  if (asked->emulate_gpu) setenv("LAYOUTFUZZ_EMULATE_GPU", "1", true);
  /* A wheel has this program inside the package; elsewhere the package is among its files. */
  p->worker = installed_path("share/layoutfuzz/python/layoutfuzz/_launch.py");
  if (access(p->worker.text, R_OK) != 0 && text_ends_with(installed_path("").text, "/_prefix/"))
    p->worker = installed_path("../_launch.py");
  if (access(p->worker.text, R_OK) != 0)
    return FAIL(err, "%s is missing. Install layoutfuzz again.", p->worker.text);
  return choose_interpreters(p, preferred, err);
}

static bool prepare(program *p, const source_request *asked, error *err) {
  const string_list *sources = &asked->names;
  for (int i = 0; i < sources->count; i++) {
    if (!check_source(sources->items[i], sources->count, err)) return false;
    list_add(&p->modules, sources->items[i]);
  }
  return choose_python(p, asked, "", err);
}

const source_kind PYTHON_SOURCE = {claims,
                                   prepare,
                                   "@layoutfuzz.target(\"x: f32[M, N] -> y: f32[M, N]\")",
                                   .loads_slowly = true,
                                   .describes_calls = true,
                                   .part_word = "operator"};
