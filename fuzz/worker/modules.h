/* The shared objects under test, inside a worker. */
#ifndef FUZZ_WORKER_MODULES_H
#define FUZZ_WORKER_MODULES_H

#include "oracle/model/verdict.h"

/* Loads them in order, which registers their targets. */
bool modules_load(char *const *names, int count, error *err);

/* Where an address of the code under test is. */
typedef struct {
  int module;           /* counts the SOURCEs; NONE for a library that they use */
  const char *library;  /* the path of such a one */
  uint64_t offset;      /* the address as the file has it */
  const char *function; /* NULL if the file has no symbol for it */
} code_place;

/* False if the address is in none of them. Signal-safe. */
bool modules_find(uintptr_t address, code_place *place);

#endif
