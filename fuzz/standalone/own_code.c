/* Takes the place of fuzz/worker/modules.c. The one module is the binary itself, less the harness,
 * the engine and the sanitizers. */
#include "fuzz/source/elf.h"
#include "fuzz/worker/modules.h"
#include "oracle/model/target.h"

#include <link.h>
#include <string.h>

/* The linker's names for the ends of the binary's code, and of the section that cmake/prelink
 * gathers the harness in. */
#pragma GCC visibility push(default)
extern const char __executable_start[], etext[], __start_lf_harness[], __stop_lf_harness[];
#pragma GCC visibility pop

static elf_file binary;
static uintptr_t base;
static elf_span interceptors; /* told by address, since they also bear libc's names */

static int note_base(struct dl_phdr_info *first, size_t size, void *unused) {
  (void)size, (void)unused;
  base = first->dlpi_addr;
  return 1;
}

bool modules_load(char *const *names, int count, error *err) {
  (void)names, (void)count;
  dl_iterate_phdr(note_base, NULL);
  if (!elf_open(&binary, "/proc/self/exe", err)) return false;
  interceptors = elf_span_of(&binary, "___interceptor_"); /* from clang 17 */
  if (!interceptors.end) interceptors = elf_span_of(&binary, "__interceptor_");
  return !registration_error() || FAIL(err, "%s", registration_error());
}

static bool lies_in(uintptr_t address, const char *start, const char *end) {
  return address >= (uintptr_t)start && address < (uintptr_t)end;
}

static bool is_of_a_runtime(const char *function) {
  static const char *const marks[] = {"__asan",        "__ubsan",    "__sanitizer",
                                      "__interceptor", "_ZN6fuzzer", "LLVMFuzzer"};
  for (int i = 0; i < COUNT_OF(marks); i++)
    if (strstr(function, marks[i])) return true;
  return strcmp(function, "main") == 0 || strcmp(function, "_start") == 0;
}

bool modules_find(uintptr_t address, code_place *place) {
  if (!lies_in(address, __executable_start, etext) ||
      lies_in(address, __start_lf_harness, __stop_lf_harness) ||
      (address - base >= interceptors.start && address - base < interceptors.end))
    return false;
  *place = (code_place){0, NULL, address - base, elf_function_at(&binary, address - base)};
  return !place->function || !is_of_a_runtime(place->function);
}
