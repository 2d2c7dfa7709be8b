/* Guarded memory for a case's tensors: the interface between the judge and a kind of memory.
 *
 * One call of a kernel takes these steps:
 *   1. open() gives host memory for each tensor, with every byte set to a pattern.
 *   2. The judge writes the elements there.
 *   3. guard() makes ready for the kernel, the kernel runs, and unguard() undoes that.
 *   4. The judge reads the elements.
 *   5. find_change() tells whether the kernel wrote anywhere else.
 * Memory that the host cannot address fits these steps as a copy: guard() copies to it and points
 * the call's tensors there, and unguard() copies back. See host_pages.h and device_copies.h. */
#ifndef ORACLE_MEMORY_STORAGE_H
#define ORACLE_MEMORY_STORAGE_H

#include "oracle/memory/copy.h"
#include "oracle/model/verdict.h"

enum { STORAGE_ALIGNMENT = 64 }; /* in bytes, at least */

#define TOO_LITTLE_ADDRESS_SPACE "the tensor does not fit into the address space"

typedef struct guarded_storage guarded_storage;

/* An implementation has this as its first member. A storage serves one case at a time. */
struct guarded_storage {
  /* Gives the start of the memory for tensor `index` and for those that alias it, or NULL if it
   * cannot hold them. Every byte holds `gaps`. The elements lie against the guard after
   * them if `at_end`, and else against the one before. Valid until that index is opened again. */
  char *(*open)(guarded_storage *self, const signature *sig, const test_case *c, int index,
                const pattern *gaps, bool at_end);

  /* Just before and just after the kernel runs. guard() may change `data` in call->tensors, or
   * stop the call by lf_broken(). unguard() is called even if the kernel crashed. */
  void (*guard)(guarded_storage *self, lf_call *call);
  void (*unguard)(guarded_storage *self, const lf_call *call);

  /* Whether a byte that is no element has changed. It may overwrite the elements. */
  bool (*find_change)(guarded_storage *self, const lf_call *call, stray_writes *found);

  /* Which tensor's memory or guards an address is in, and how far from the start of that memory.
   * A signal handler calls it. */
  bool (*locate)(const guarded_storage *self, uintptr_t address, int *index, int64_t *position);

  void (*release)(guarded_storage *self); /* frees the storage itself too */

  const char *why_not; /* open() has given NULL */
};

/* The storage that a process's judges share. It is host pages, unless another was set first. */
guarded_storage *shared_storage(void);
void set_shared_storage(guarded_storage *other);

/* For implementations. `bytes` from `start` should hold the pattern; `base` is where the memory of
 * tensor `index` starts. Fills in `found` if they do not. */
bool find_unpainted(const char *start, int64_t bytes, const char *base, const pattern *gaps,
                    int index, int64_t item, stray_writes *found);

/* Tells the two functions below which call is being made, and in which storage. */
void storage_enter(const guarded_storage *in_use, const lf_call *call);

/* For signal handlers and hooks, which have no judge at hand. They are about the latest call, and
 * are signal-safe. */
bool storage_locate(uintptr_t address, int *index, int64_t *position);
char *storage_base(const test_case *c, int index); /* as the kernel sees it */

#endif
