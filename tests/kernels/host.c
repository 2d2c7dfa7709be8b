/* The public header's functions, and the memory behind them. */
#define _DEFAULT_SOURCE /* MAP_ANONYMOUS */
#include "host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MAX_TARGETS 16
#define SPARSE_FROM_BYTES ((size_t)1 << 28)

static const lf_target *targets[MAX_TARGETS]; /* the built-in ones are static, so need no copy */
static int target_count;

typedef struct allocation {
  struct allocation *next;
  void *memory;
  size_t bytes;
} allocation;

static allocation *allocations;

_Noreturn static void give_up(const char *problem, const char *subject) {
  fail_msg("%s: %s", problem, subject);
  abort(); /* cmocka does not declare that a failure never returns */
}

static void *map_sparse(size_t bytes) {
  void *memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

/* One block each and no slack, so that AddressSanitizer sees any overrun. */
void *host_allocate(size_t bytes) {
  allocation *entry = malloc(sizeof *entry);
  void *memory = bytes >= SPARSE_FROM_BYTES ? map_sparse(bytes) : calloc(bytes ? bytes : 1, 1);
  if (!entry || !memory) give_up("out of memory", "host_allocate");
  *entry = (allocation){allocations, memory, bytes};
  allocations = entry;
  return memory;
}

int host_release(void **unused_state) {
  (void)unused_state;
  while (allocations) {
    allocation *entry = allocations;
    allocations = entry->next;
    if (entry->bytes >= SPARSE_FROM_BYTES) {
      munmap(entry->memory, entry->bytes);
    } else {
      free(entry->memory);
    }
    free(entry);
  }
  return 0;
}

int64_t host_random(int64_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)(state >> 33) % limit;
}

lf_call *host_call(const char *target_name) {
  for (int i = 0; i < target_count; i++) {
    if (strcmp(targets[i]->name, target_name) != 0) continue;
    lf_call *call = host_allocate(sizeof *call);
    call->target = targets[i];
    return call;
  }
  give_up("no such target", target_name);
}

void host_set_int(lf_call *call, const char *name, int64_t value) {
  int i = 0;
  while (i < call->scalar_count && strcmp(call->scalars[i].name, name) != 0) i++;
  if (i == HOST_MAX_OPERANDS) give_up("too many scalars", name);
  if (i == call->scalar_count) call->scalar_count++;
  call->scalars[i] = (host_scalar){name, value};
}

host_operand *host_find(lf_call *call, const char *name) {
  for (int i = 0; i < call->operand_count; i++) {
    if (strcmp(call->operands[i].name, name) == 0) return &call->operands[i];
  }
  return NULL;
}

lf_status host_run(lf_call *call, const char *function) {
  const lf_target *target = call->target;
  if (strcmp(function, "reference") == 0) return target->reference(call);
  if (strcmp(function, "shape_inputs") == 0) return target->shape_inputs(call);
  for (size_t i = 0; i < target->variant_count; i++) {
    if (strcmp(target->variants[i].name, function) == 0) return target->variants[i].kernel(call);
  }
  give_up("no such variant", function);
}

void lf_register(const lf_target *declared) {
  if (target_count == MAX_TARGETS) give_up("too many targets", declared->name);
  targets[target_count++] = declared;
}

const DLTensor *lf_tensor(lf_call *call, const char *name) {
  const host_operand *operand = host_find(call, name);
  if (!operand) give_up("no such tensor", name);
  return &operand->tensor;
}

int64_t lf_int(lf_call *call, const char *name) {
  for (int i = 0; i < call->scalar_count; i++) {
    if (strcmp(call->scalars[i].name, name) == 0) return call->scalars[i].value;
  }
  give_up("no such scalar", name);
}

lf_status lf_refuse(lf_call *call, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(call->refusal, sizeof call->refusal, format, arguments);
  va_end(arguments);
  return LF_REFUSED;
}

void *lf_scratch(lf_call *call, size_t bytes) {
  (void)call;
  return host_allocate(bytes);
}
