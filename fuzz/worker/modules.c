#include "fuzz/worker/modules.h"

#include "fuzz/source/elf.h"
#include "oracle/model/target.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  elf_file elf;
  uintptr_t base, size;
} module;

static module *modules;
static int module_count;

static int measure(struct dl_phdr_info *info, size_t info_size, void *data) {
  module *m = data;
  (void)info_size;
  for (int i = 0; info->dlpi_addr == m->base && i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD) m->size = segment->p_vaddr + segment->p_memsz;
  }
  return 0;
}

static bool explain_load_failure(const char *cause, error *err) {
  const char *missing = strstr(cause, "undefined symbol: ");
  if (!missing) return FAIL(err, "cannot load the kernel: %s", cause);
  return FAIL(err,
              "cannot load the kernel: %s\nName the file that defines it as a SOURCE, or its "
              "library after --, as in: -- -lname",
              missing);
}

bool modules_load(char *const *names, int count, error *err) {
  modules = must(calloc((size_t)count + 1, sizeof *modules));
  for (int i = 0; i < count; i++) {
    module *m = &modules[i];
    struct link_map *map;
    /* Global, so that a driver can call a library that is given beside it. */
    void *handle = dlopen(names[i], RTLD_NOW | RTLD_GLOBAL);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
      return explain_load_failure(dlerror(), err);
    m->base = map->l_addr;
    dl_iterate_phdr(measure, m);
    if (!elf_open(&m->elf, names[i], err)) return false;
    module_count++;
  }
  return !registration_error() || FAIL(err, "%s", registration_error());
}

bool modules_find(uintptr_t address, code_place *place) {
  for (int i = 0; i < module_count; i++) {
    const uintptr_t offset = address - modules[i].base;
    if (offset >= modules[i].size) continue;
    *place = (code_place){i, NULL, offset, elf_function_at(&modules[i].elf, offset)};
    return true;
  }
  return false;
}
