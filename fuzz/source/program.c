#include "fuzz/source/program.h"

#include <string.h>

/* A request goes to the first kind that claims any of its names, and else to the last. */
static const source_kind *const KINDS[] = {&HARVEST_SOURCE, &PYTHON_SOURCE, &NATIVE_SOURCE};
enum { KIND_COUNT = sizeof KINDS / sizeof(const source_kind *) };

static const source_kind *kind_for(const source_request *asked) {
  if (asked->kind) return asked->kind;
  for (int k = 0; k < KIND_COUNT; k++)
    for (int i = 0; i < asked->names.count; i++)
      if (KINDS[k]->claims(asked->names.items[i])) return KINDS[k];
  return KINDS[KIND_COUNT - 1];
}

bool program_prepare(program *p, const source_request *asked, error *err) {
  *p = (program){.kind = kind_for(asked), .worker_socket = asked->worker_socket};
  if (asked->emulate_gpu && p->kind->is_compiled)
    return FAIL(err, "--emulate-gpu is for Triton kernels, so it needs a Python SOURCE");
  p->on_gpu = asked->device && strcmp(asked->device, "cuda") == 0;
  if (asked->device && !p->on_gpu && strcmp(asked->device, "cpu") != 0)
    return FAIL(err, "--device is cpu or cuda, not '%s'", asked->device);
  if (p->on_gpu && !p->kind->is_compiled)
    return FAIL(err, "--device is for a .cu SOURCE; in Python, give the target device=\"cuda\"");
  return p->worker_socket || p->kind->prepare(p, asked, err);
}

bool is_source_name(const char *name) {
  for (int k = 0; k < KIND_COUNT; k++)
    if (KINDS[k]->claims(name)) return true;
  return false;
}

void program_free(program *p) {
  list_free(&p->modules);
  list_free(&p->environment);
  list_free(&p->measured);
  list_free(&p->interpreters);
}

void program_command(const program *p, const char *role_name, int number, string_list *argv) {
  list_add(argv, p->worker.text);
  list_add(argv, role_name);
  list_addf(argv, "%d", number);
  list_extend(argv, &p->modules);
}
