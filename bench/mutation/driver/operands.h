/* Tensors on random layouts, each between inaccessible pages. */
#ifndef MUTATION_OPERANDS_H
#define MUTATION_OPERANDS_H

#include "values.h"

#include <layoutfuzz.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A vector has one row. */
typedef struct {
  const dtype *type;
  int64_t shape[2], strides[2];
  char *mapping, *origin;
  size_t mapped;
  DLTensor tensor;
} operand;

static inline void *item_at(const operand *o, int64_t row, int64_t column) {
  return o->origin + (row * o->strides[0] + column * o->strides[1]) * item_size(o->type);
}

static inline void choose_strides(operand *o, bool is_input) {
  const int inner = (int)random_integer(0, 1), outer = 1 - inner;
  o->strides[inner] = random_integer(1, 3);
  o->strides[outer] = o->shape[inner] * o->strides[inner] + random_integer(0, 1) * 5;
  if (random_integer(0, 3) == 0) { /* so far apart that offsets pass 16 or 32 bits */
    const int far = o->shape[0] > 1 ? 0 : 1;
    o->strides[1 - far] = 1;
    o->strides[far] = (INT64_C(1) << (random_integer(0, 1) ? 16 : 32)) /
                          (o->shape[far] > 1 ? o->shape[far] - 1 : 1) +
                      o->shape[1 - far];
  }
  for (int dim = 0; dim < 2; dim++) {
    if (random_integer(0, 3) == 0) o->strides[dim] *= -1;
    if (is_input && random_integer(0, 9) == 0) o->strides[dim] = 0;
  }
}

/* The elements touch the guard on one side, so that most stray accesses crash. */
static inline void map_storage(operand *o) {
  const int64_t page = sysconf(_SC_PAGESIZE), size = item_size(o->type);
  int64_t below = 0, span = size;
  for (int dim = 0; dim < 2; dim++) {
    const int64_t reach = (o->shape[dim] - 1) * o->strides[dim] * size;
    span += llabs(reach);
    if (reach < 0) below -= reach;
  }
  const int64_t open = (span + page - 1) / page * page, guard = 256 * page;
  o->mapped = (size_t)(open + 2 * guard);
  o->mapping = mmap(NULL, o->mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (o->mapping == MAP_FAILED ||
      mprotect(o->mapping + guard, (size_t)open, PROT_READ | PROT_WRITE) != 0) {
    perror("mapping an operand");
    exit(2);
  }
  o->origin = o->mapping + guard + below + (random_integer(0, 1) ? open - span : 0);
}

static inline void open_operand(operand *o, const dtype *type, int rank, int64_t rows,
                                int64_t width, bool is_input) {
  *o = (operand){.type = type, .shape = {rank == 2 ? rows : 1, width}};
  choose_strides(o, is_input);
  map_storage(o);
  o->tensor = (DLTensor){.data = o->origin,
                         .ndim = rank,
                         .shape = o->shape + 2 - rank,
                         .strides = o->strides + 2 - rank};
}

static inline void close_operand(const operand *o) { munmap(o->mapping, o->mapped); }

static inline void fill_operand(const operand *o, value_kind kind) {
  for (int64_t i = 0; i < o->shape[0]; i++) {
    const int64_t peak = random_peak(o->shape[1]);
    for (int64_t j = 0; j < o->shape[1]; j++)
      write_value(o->type, item_at(o, i, j), kind, j == peak);
  }
}

#endif
