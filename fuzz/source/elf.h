/* Reads the symbols of a 64-bit shared object. */
#ifndef FUZZ_SOURCE_ELF_H
#define FUZZ_SOURCE_ELF_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
  const unsigned char *bytes;
  size_t size;
} elf_file;

bool elf_open(elf_file *elf, const char *name, error *err);
void elf_close(elf_file *elf);

/* Whether it uses a symbol that it does not define, whose name starts so. */
bool elf_imports(const elf_file *elf, const char *prefix);

/* The library that it needs whose name starts so, or NULL. */
const char *elf_needed(const elf_file *elf, const char *prefix);

/* The function at an address, static ones included, or NULL. Signal-safe. */
const char *elf_function_at(const elf_file *elf, uint64_t address);

/* The addresses that hold all exported functions whose names start so. Empty if there are none. */
typedef struct {
  uint64_t start, end;
} elf_span;

elf_span elf_span_of(const elf_file *elf, const char *prefix);

#endif
