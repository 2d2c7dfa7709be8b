#include "fuzz/source/program.h"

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
