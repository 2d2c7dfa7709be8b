#include "fuzz/worker/registers.h"

#include <signal.h>

#if defined(__x86_64__)

registers read_registers(const ucontext_t *context) {
  enum { WRITE_BIT = 1 << 1 }; /* of a page fault's error code */
  const greg_t *saved = context->uc_mcontext.gregs;
  return (registers){(uintptr_t)saved[REG_RIP], (uintptr_t)saved[REG_RSP],
                     saved[REG_ERR] & WRITE_BIT};
}

#elif defined(__aarch64__)

/* Linux saves a fault's syndrome register as one of a list of records; see asm/sigcontext.h. */
static uint64_t syndrome_of(const mcontext_t *saved) {
  const struct _aarch64_ctx *record = (const void *)saved->__reserved;
  for (; record->size; record = (const void *)((const char *)record + record->size))
    if (record->magic == ESR_MAGIC) return ((const struct esr_context *)record)->esr;
  return 0;
}

registers read_registers(const ucontext_t *context) {
  /* The write bit is also set for an instruction that only maintains a cache. */
  enum { CLASS_SHIFT = 26, DATA_ABORT = 0x24, WRITE_BIT = 1 << 6, CACHE_BIT = 1 << 8 };
  const uint64_t syndrome = syndrome_of(&context->uc_mcontext);
  const bool is_write = (syndrome >> CLASS_SHIFT & 0x3f) == DATA_ABORT &&
                        (syndrome & (WRITE_BIT | CACHE_BIT)) == WRITE_BIT;
  return (registers){context->uc_mcontext.pc, context->uc_mcontext.sp, is_write};
}

#else

registers read_registers(const ucontext_t *context) {
  (void)context;
  return (registers){0};
}

#endif
