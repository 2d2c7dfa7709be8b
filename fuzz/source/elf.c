#include "fuzz/source/elf.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds(const elf_file *elf, uint64_t offset, uint64_t size) {
  return offset <= elf->size && size <= elf->size - offset;
}

bool elf_open(elf_file *elf, const char *name, error *err) {
  *elf = (elf_file){0};
  const int fd = open(name, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return FAIL(err, "cannot read %s: %s", name, strerror(errno));
  struct stat status;
  void *mapped = MAP_FAILED;
  if (fstat(fd, &status) == 0 && status.st_size >= (off_t)sizeof(Elf64_Ehdr))
    mapped = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (mapped != MAP_FAILED) {
    *elf = (elf_file){mapped, (size_t)status.st_size};
    const Elf64_Ehdr *header = mapped;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64 &&
        header->e_shoff % 8 == 0 &&
        holds(elf, header->e_shoff, (uint64_t)header->e_shnum * sizeof(Elf64_Shdr)))
      return true;
    elf_close(elf);
  }
  return FAIL(err, "%s is not a whole 64-bit shared library", name);
}

void elf_close(elf_file *elf) {
  if (elf->bytes) munmap((void *)elf->bytes, elf->size);
  *elf = (elf_file){0};
}

/* A section's entries and the strings that they name. Empty if it is missing or damaged. */
typedef struct {
  const void *entries;
  size_t bytes;
  const char *strings;
  size_t string_bytes;
} table;

static table find_table(const elf_file *elf, uint32_t type) {
  const Elf64_Ehdr *header = (const void *)elf->bytes;
  const Elf64_Shdr *sections = (const void *)(elf->bytes + header->e_shoff);
  for (const Elf64_Shdr *s = sections; s < sections + header->e_shnum; s++) {
    if (s->sh_type != type || s->sh_link >= header->e_shnum || s->sh_offset % 8) continue;
    const Elf64_Shdr *names = &sections[s->sh_link];
    if (holds(elf, s->sh_offset, s->sh_size) && holds(elf, names->sh_offset, names->sh_size) &&
        names->sh_size && !elf->bytes[names->sh_offset + names->sh_size - 1])
      return (table){elf->bytes + s->sh_offset, s->sh_size,
                     (const char *)elf->bytes + names->sh_offset, names->sh_size};
  }
  return (table){0};
}

static const char *name_in(const table *t, uint64_t offset) {
  return offset < t->string_bytes ? t->strings + offset : "";
}

bool elf_imports(const elf_file *elf, const char *prefix) {
  const table t = find_table(elf, SHT_DYNSYM);
  const Elf64_Sym *symbols = t.entries;
  for (size_t i = 0; i < t.bytes / sizeof *symbols; i++)
    if (symbols[i].st_shndx == SHN_UNDEF &&
        strncmp(name_in(&t, symbols[i].st_name), prefix, strlen(prefix)) == 0)
      return true;
  return false;
}

const char *elf_needed(const elf_file *elf, const char *prefix) {
  const table t = find_table(elf, SHT_DYNAMIC);
  const Elf64_Dyn *entries = t.entries;
  for (size_t i = 0; i < t.bytes / sizeof *entries; i++) {
    const char *name = name_in(&t, entries[i].d_un.d_val);
    if (entries[i].d_tag == DT_NEEDED && strncmp(name, prefix, strlen(prefix)) == 0) return name;
  }
  return NULL;
}

const char *elf_function_at(const elf_file *elf, uint64_t address) {
  table t = find_table(elf, SHT_SYMTAB);
  if (!t.bytes) t = find_table(elf, SHT_DYNSYM);
  const Elf64_Sym *symbols = t.entries;
  for (size_t i = 0; i < t.bytes / sizeof *symbols; i++)
    if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
        address - symbols[i].st_value < symbols[i].st_size)
      return name_in(&t, symbols[i].st_name);
  return NULL;
}

elf_span elf_span_of(const elf_file *elf, const char *prefix) {
  const table t = find_table(elf, SHT_SYMTAB);
  const Elf64_Sym *symbols = t.entries;
  elf_span span = {UINT64_MAX, 0};
  for (size_t i = 0; i < t.bytes / sizeof *symbols; i++) {
    const Elf64_Sym *s = &symbols[i];
    if (ELF64_ST_TYPE(s->st_info) != STT_FUNC || ELF64_ST_BIND(s->st_info) == STB_LOCAL ||
        !s->st_size || strncmp(name_in(&t, s->st_name), prefix, strlen(prefix)) != 0)
      continue;
    if (s->st_value < span.start) span.start = s->st_value;
    if (s->st_value + s->st_size > span.end) span.end = s->st_value + s->st_size;
  }
  return span;
}
