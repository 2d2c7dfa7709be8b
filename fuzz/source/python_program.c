/* Python SOURCEs, whose worker is an interpreter that loads the core as a library. */
#include "fuzz/source/program.h"
#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_PYTHON "/usr/bin/python3"

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool is_python_source(const char *name) {
  return text_ends_with(name, ".py") || starts_with(name, "torch:") || starts_with(name, "socket:");
}

static bool check_source(const char *name, int source_count, error *err) {
  if (!is_python_source(name))
    return FAIL(err, "%s: C and Python SOURCEs need a command each", name);
  if (text_ends_with(name, ".py"))
    return access(name, R_OK) == 0 || FAIL(err, "cannot read %s: %s", name, strerror(errno));
  if (strcmp(name, "torch:opinfo") != 0)
    return FAIL(err, "there is no SOURCE %s; did you mean 'torch:opinfo'?", name);
  return source_count == 1 || FAIL(err, "torch:opinfo goes with no other SOURCE");
}

/* The first python3 on the PATH is often not the one that the system's packages are for. */
static bool choose_interpreters(program *p, error *err) {
  const char *chosen = getenv("LAYOUTFUZZ_PYTHON");
  if (chosen && *chosen) {
    list_add(&p->interpreters, chosen);
    return program_on_path(chosen) ||
           FAIL(err, "LAYOUTFUZZ_PYTHON names %s, which is no program", chosen);
  }
  if (program_on_path("python3")) list_add(&p->interpreters, "python3");
  if (!getenv("VIRTUAL_ENV") && !getenv("CONDA_PREFIX") && program_on_path(SYSTEM_PYTHON))
    list_add(&p->interpreters, SYSTEM_PYTHON);
  return p->interpreters.count > 0 ||
         FAIL(err, "python3 is missing; install it, or set LAYOUTFUZZ_PYTHON");
}

bool prepare_python(program *p, const string_list *sources, build_kind wanted, error *err) {
  p->in_python = true;
  if (wanted > BUILD_PLAIN)
    return FAIL(err, "Python targets give no coverage; use --engine random or exhaustive");
  if (starts_with(sources->items[0], "socket:")) {
    p->attached = (int)strtol(strchr(sources->items[0], ':') + 1, NULL, 10);
    return (p->attached > STDERR_FILENO && fcntl(p->attached, F_SETFD, FD_CLOEXEC) == 0) ||
           FAIL(err, "%s: only layoutfuzz.check() gives such a SOURCE", sources->items[0]);
  }
  for (int i = 0; i < sources->count; i++) {
    if (!check_source(sources->items[i], sources->count, err)) return false;
    list_add(&p->modules, sources->items[i]);
  }
  /* A wheel has this program inside the package; elsewhere the package is among its files. */
  p->worker = installed_path("share/layoutfuzz/python/layoutfuzz/_launch.py");
  if (access(p->worker.text, R_OK) != 0 && text_ends_with(installed_path("").text, "/_prefix/"))
    p->worker = installed_path("../_launch.py");
  if (access(p->worker.text, R_OK) != 0)
    return FAIL(err, "%s is missing. Install layoutfuzz again.", p->worker.text);
  return choose_interpreters(p, err);
}
