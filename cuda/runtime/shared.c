/* Shared memory. Each variable lies alone between pages that cannot be touched, and the rest of its
 * own pages is poisoned. A block finds it filled with undefined bytes, not with what the last one
 * left. */
#include "cuda/runtime/runtime.h"
#include "oracle/tensor/poison.h"
#include "support/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 1 << 22, LEAST_ALIGNMENT = 16, WATCHED_BYTES = 64 };

struct lf_cuda_variable {
  const char *name;
  unsigned char *pages, *start;
  size_t room, bytes;
  uint64_t filled_for; /* the number of a block */
  lf_cuda_variable *next, *next_global;
};

static lf_cuda_variable *variables, *dynamic;
static lf_cuda_variable *globals; /* declared outside any function, so never entered */
static uint64_t block_number;
static size_t allowed_bytes = LF_CUDA_USUAL_SHARED_BYTES;

static lf_cuda_variable *add_variable(const char *name, size_t bytes) {
  const size_t room = (size_t)round_up((int64_t)bytes, getpagesize());
  lf_cuda_variable *v = malloc(sizeof *v);
  unsigned char *area = mmap(NULL, GUARD_BYTES + room + GUARD_BYTES, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (!v || area == MAP_FAILED || mprotect(area + GUARD_BYTES, room, PROT_READ | PROT_WRITE))
    give_up("there is no memory for a block's shared variables");
  *v = (lf_cuda_variable){name, area + GUARD_BYTES, area + GUARD_BYTES, room, .next = variables};
  poison(v->pages, (int64_t)room);
  return variables = v;
}

lf_cuda_variable *lf_cuda_add_shared(const char *name, size_t bytes, size_t alignment) {
  const size_t padded =
      (size_t)round_up((int64_t)bytes, max64((int64_t)alignment, LEAST_ALIGNMENT));
  lf_cuda_variable *v = add_variable(name, padded);
  v->start += v->room - padded;
  v->bytes = bytes;
  unpoison(v->start, (int64_t)bytes);
  if (!is_in_kernel()) {
    v->next_global = globals;
    globals = v;
  }
  return v;
}

void *lf_cuda_shared_address(const lf_cuda_variable *variable) { return variable->start; }

bool lf_cuda_enter_shared(lf_cuda_variable *variable) {
  if (variable->filled_for != block_number)
    memset(variable->start, lf_cuda_undefined_byte(), variable->bytes);
  variable->filled_for = block_number;
  return true;
}

void *lf_cuda_dynamic_shared(void) {
  if (!dynamic) dynamic = add_variable(NULL, LF_CUDA_MOST_SHARED_BYTES + WATCHED_BYTES);
  return dynamic->start;
}

void lf_cuda_allow_shared(size_t bytes) {
  if (bytes > allowed_bytes) allowed_bytes = bytes;
}

size_t shared_allowed_bytes(void) { return allowed_bytes; }

void shared_begin_launch(size_t dynamic_bytes) {
  unsigned char *start = lf_cuda_dynamic_shared();
  poison(start, round_up((int64_t)dynamic->bytes, LEAST_ALIGNMENT));
  dynamic->bytes = dynamic_bytes;
  unpoison(start, (int64_t)dynamic_bytes);
}

/* Dynamic shared memory has a fixed start, so no guard page can follow its end. Without ASan, a
 * write there shows in the filler. */
static size_t watched_bytes(void) { return can_poison() ? 0 : WATCHED_BYTES; }

void shared_begin_block(void) {
  block_number++;
  memset(dynamic->start, lf_cuda_undefined_byte(), dynamic->bytes + watched_bytes());
  for (lf_cuda_variable *v = globals; v; v = v->next_global) lf_cuda_enter_shared(v);
}

void shared_end_block(void) {
  const unsigned char filler = lf_cuda_undefined_byte();
  bool kept = true;
  for (size_t i = 0; i < watched_bytes(); i++) kept &= dynamic->start[dynamic->bytes + i] == filler;
  if (!kept)
    lf_cuda_fault("a write outside shared memory, past the launch's %zu dynamic bytes",
                  dynamic->bytes);
}

void shared_name_memory(uintptr_t address, char *text, size_t size) {
  *text = '\0';
  for (const lf_cuda_variable *v = variables; v; v = v->next) {
    if (address - (uintptr_t)(v->pages - GUARD_BYTES) >= GUARD_BYTES + v->room + GUARD_BYTES)
      continue;
    snprintf(text, size, "outside shared memory, at byte %td of %s, which has %zu",
             (ptrdiff_t)(address - (uintptr_t)v->start), v->name ? v->name : "the dynamic array",
             v->bytes);
  }
}
