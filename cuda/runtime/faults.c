/* Tells the sandbox of faults. In a reproducer there is none, and a fault aborts. */
#include "cuda/runtime/fibers.h"
#include "cuda/runtime/runtime.h"
#include "fuzz/worker/emulator.h"
#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma weak lf_attach_emulator

static const emulator_services *sandbox;

static void name_thread(char *text, size_t size) {
  *text = '\0';
  if (is_in_kernel())
    snprintf(text, size, "block (%u, %u, %u), thread (%u, %u, %u)", blockIdx.x, blockIdx.y,
             blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
}

/* By the mangled name of the headers' namespace, or their prefixes in C. */
static bool owns_function(const char *symbol) {
  static const char *const prefixes[] = {"_ZN7lf_cuda", "_ZNK7lf_cuda", "_ZZN7lf_cuda", "lf_cuda_",
                                         "__ubsan_"};
  for (int i = 0; i < COUNT_OF(prefixes); i++)
    if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0) return true;
  return false;
}

static bool can_be_left(void) { return !fiber_is_switching(); }

__attribute__((constructor)) static void attach(void) {
  static const emulator self = {name_thread, shared_name_memory, owns_function, can_be_left,
                                launch_end_call};
  if (lf_attach_emulator) sandbox = lf_attach_emulator(&self);
}

void note_progress(void) {
  if (sandbox) sandbox->note_progress();
}

static _Noreturn void abort_with(const char *message) {
  char thread[96];
  name_thread(thread, sizeof thread);
  fprintf(stderr, "%s%s%s\n", message, *thread ? ", in " : "", thread);
  abort();
}

void lf_cuda_fault(const char *format, ...) {
  char what[300];
  va_list args;
  va_start(args, format);
  vsnprintf(what, sizeof what, format, args);
  va_end(args);
  if (sandbox) sandbox->crash(what);
  abort_with(what);
}

void lf_cuda_misaligned(uintptr_t address, size_t alignment) {
  if (!address) lf_cuda_fault("an access through a null pointer");
  lf_cuda_fault("a misaligned access: its address is %zu bytes past a multiple of %zu",
                (size_t)(address % alignment), alignment);
}

void give_up(const char *reason) {
  char text[400];
  snprintf(text, sizeof text, "unsupported: %s", reason);
  if (sandbox) sandbox->skip(text);
  abort_with(text);
}

void lf_cuda_unsupported(const char *what, const char *file, int line) {
  char text[380];
  snprintf(text, sizeof text, "%s (%s:%d)", what, basename(file), line);
  give_up(text);
}
