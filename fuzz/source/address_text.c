#include "fuzz/source/address_text.h"

#include "fuzz/source/elf.h"
#include "support/process.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static char *output_of(char *const *argv) {
  size_t size;
  error ignored;
  return process_output(argv, -1, &size, &ignored);
}

/* "scale<2>", from "void scale<2>(float*)". A template's name starts with its result's type. */
static phrase bare_name(const char *start, const char *end) {
  static const char anonymous[] = "(anonymous namespace)::";
  const char *at = start;
  for (int angles = 0; at < end; at++) {
    angles += (*at == '<') - (*at == '>');
    if (angles) continue;
    if (strncmp(at, anonymous, strlen(anonymous)) == 0) {
      start = at + strlen(anonymous);
      at = start - 1;
    } else if (*at == '(') {
      break;
    } else if (*at == ' ') {
      start = at + 1;
    }
  }
  phrase name;
  PRINT_TO(name.text, "%.*s", (int)(at - start < 100 ? at - start : 100), start);
  return name;
}

/* Empty if there is none. addr2line also finds a separate file of it, as from a -dbgsym package. */
static phrase from_debug_information(const char *file, uint64_t address) {
  phrase text = {""}, number;
  PRINT_TO(number.text, "0x%" PRIx64, address);
  AUTO_FREE char *lines =
      output_of((char *const[]){"addr2line", "-Cfsipe", (char *)file, number.text, NULL});
  /* "function at file:line", then the same for each function that it is inlined into. */
  for (char *rest = lines, *line; rest && (line = strsep(&rest, "\n")) && *line;) {
    const char *inlined = " (inlined by) ", *at = strstr(line, " at ");
    if (strncmp(line, inlined, strlen(inlined)) == 0) line += strlen(inlined);
    if (!at || strchr(at, '?')) continue;
    char *remark_at = strstr(line, " (discriminator ");
    if (remark_at) *remark_at = '\0';
    APPEND(text.text, "%s%s (%s)", text.text[0] ? " in " : "", bare_name(line, at).text, at + 4);
  }
  return text;
}

/* Not by addr2line, which gives a function without a symbol the name of the one before it. */
static phrase from_symbols(const char *file, uint64_t address) {
  phrase text;
  elf_file elf;
  error ignored;
  const char *symbol = elf_open(&elf, file, &ignored) ? elf_function_at(&elf, address) : NULL;
  AUTO_FREE char *demangled =
      symbol && strncmp(symbol, "_Z", 2) == 0
          ? output_of((char *const[]){"c++filt", "-p", (char *)symbol, NULL})
          : NULL;
  const char *name = demangled ? demangled : symbol;
  if (name)
    PRINT_TO(text.text, "%.*s (%s)", (int)strcspn(name, ".\n"), name, basename(file));
  else
    PRINT_TO(text.text, "%s+0x%" PRIx64, basename(file), address);
  elf_close(&elf);
  return text;
}

phrase address_text(const char *file, uint64_t address) {
  const phrase text = from_debug_information(file, address);
  return text.text[0] ? text : from_symbols(file, address);
}
