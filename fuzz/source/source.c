#include "fuzz/source/source.h"

/* A request goes to the first kind that claims any of its names, and else to the last. */
static const source_kind *const KINDS[] = {&PYTHON_SOURCE, &NATIVE_SOURCE};

static const source_kind *kind_for(const source_request *asked) {
  if (asked->worker_socket) return &PYTHON_SOURCE; /* only check() starts a worker of its own */
  for (int k = 0; k < COUNT_OF(KINDS); k++)
    for (int i = 0; i < asked->names.count; i++)
      if (KINDS[k]->claims(asked->names.items[i])) return KINDS[k];
  return KINDS[COUNT_OF(KINDS) - 1];
}

bool program_prepare(program *p, const source_request *asked, error *err) {
  *p = (program){.kind = kind_for(asked), .worker_socket = asked->worker_socket};
  return p->worker_socket || p->kind->prepare(p, asked, err);
}

bool is_source_name(const char *name) {
  for (int k = 0; k < COUNT_OF(KINDS); k++)
    if (KINDS[k]->claims(name)) return true;
  return false;
}
