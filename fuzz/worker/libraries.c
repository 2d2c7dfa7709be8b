#include "fuzz/worker/libraries.h"

#include "fuzz/source/elf.h"

#include <inttypes.h>
#include <link.h>
#include <string.h>

typedef struct {
  uintptr_t address; /* that is looked for */
  const char *file;  /* that has it, or NULL */
  uintptr_t base;
  const unsigned char *unwind_table; /* its .eh_frame_hdr, or NULL */
} loaded_object;

static int look_in(struct dl_phdr_info *info, size_t info_size, void *data) {
  loaded_object *found = data;
  (void)info_size;
  found->base = info->dlpi_addr;
  found->unwind_table = NULL;
  for (const ElfW(Phdr) *s = info->dlpi_phdr; s < info->dlpi_phdr + info->dlpi_phnum; s++) {
    const uintptr_t start = info->dlpi_addr + s->p_vaddr;
    if (s->p_type == PT_LOAD && found->address - start < s->p_memsz) found->file = info->dlpi_name;
    if (s->p_type == PT_GNU_EH_FRAME) found->unwind_table = (const unsigned char *)start;
  }
  return found->file != NULL;
}

static loaded_object object_at(uintptr_t address) {
  loaded_object found = {.address = address};
  dl_iterate_phdr(look_in, &found);
  return found;
}

/* A fault in one of these is its caller's. Wheels add a hash to a name, as in libgomp-a34b.so.1. */
static bool is_runtime(const char *file) {
  static const char *const stems[] = {
      "ld",       "linux",    "libc",       "libm",        "libmvec",   "libdl",     "libpthread",
      "librt",    "libgcc_s", "libstdc++",  "libc++",      "libc++abi", "libunwind", "libasan",
      "libubsan", "libtsan",  "liblsan",    "libclang_rt", "libgomp",   "libomp",    "libiomp5",
      "libffi",   "_ctypes",  "libpython3", "libemulator"};
  const char *name = basename(file);
  const size_t length = strcspn(name, ".-");
  for (int i = 0; i < COUNT_OF(stems); i++)
    if (strlen(stems[i]) == length && strncmp(name, stems[i], length) == 0) return true;
  return !*name || strcmp(name, "python-bridge.so") == 0;
}

/* Empty if the file cannot be read. */
static const elf_file *symbols_of(const loaded_object *object) {
  static struct {
    uint64_t name_hash;
    elf_file elf;
  } files[16];
  static unsigned next;
  const uint64_t name_hash = hash_name(1, object->file);
  for (int i = 0; i < COUNT_OF(files); i++)
    if (files[i].name_hash == name_hash) return &files[i].elf;
  const unsigned place = next++ % COUNT_OF(files);
  error ignored;
  elf_close(&files[place].elf);
  elf_open(&files[place].elf, object->file, &ignored);
  files[place].name_hash = name_hash;
  return &files[place].elf;
}

bool libraries_find(uintptr_t address, code_place *place) {
  const loaded_object object = object_at(address);
  if (!object.file || is_runtime(object.file)) return false;
  const elf_file *elf = symbols_of(&object);
  const uint64_t offset = address - object.base;
  *place =
      (code_place){NONE, object.file, offset, elf->bytes ? elf_function_at(elf, offset) : NULL};
  return true;
}

/* The table as every linker writes it: these four bytes, a pointer, a count, and then a sorted pair
 * for each function, whose first is its start relative to the table. 0 if it is otherwise. */
static uintptr_t function_start(const unsigned char *table, uintptr_t address) {
  static const unsigned char usual[] = {1, 0x1b, 0x03, 0x3b};
  if (!table || memcmp(table, usual, sizeof usual) != 0) return 0;
  const int32_t *words = (const void *)table, *pairs = words + 3;
  int64_t low = 0, high = words[2];
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if ((uintptr_t)(table + pairs[2 * middle]) <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? (uintptr_t)(table + pairs[2 * (low - 1)]) : 0;
}

phrase unnamed_function_at(uintptr_t address) {
  const loaded_object object = object_at(address);
  const uintptr_t start = object.file ? function_start(object.unwind_table, address) : 0;
  phrase name = {""};
  if (start) PRINT_TO(name.text, "%s+0x%" PRIxPTR, basename(object.file), start - object.base);
  return name;
}
