/* What the processor's state tells of a signal. */
#ifndef FUZZ_WORKER_REGISTERS_H
#define FUZZ_WORKER_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* All are 0 on a processor other than x86-64 and aarch64. */
typedef struct {
  uintptr_t instruction, stack_pointer;
  bool is_write; /* for a fault of an access */
} registers;

registers read_registers(const ucontext_t *context);

#endif
