/* A device's allocator puts other memory right beside ours, and its pages are too large to guard
 * with. So each copy has a guard on both sides, which holds the same pattern as the gaps. A stray
 * write changes the pattern, and a stray read shows when a result depends on it. */
#include "oracle/memory/device_copies.h"

#include "oracle/memory/host_pages.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 1 << 12, MOST_GUARD = 1 << 20 };

typedef struct {
  char *start;
  int64_t bytes;
} allocation;

typedef struct {
  char *host;    /* the tensor's memory there */
  int64_t bytes; /* of that memory */
  pattern gaps;
  int64_t before, whole; /* the bytes of the first guard, and of all three parts */
  char *on_device;       /* the start of the first guard; NULL if nothing has been copied */
  allocation kept[2];    /* for the next calls: the device's own memory, and shared memory */
} copy;

typedef struct {
  guarded_storage interface, *host;
  const device_memory *device;
  bool started;
  copy copies[MAX_TENSORS];
  allocation staging; /* on the host */
  stray_writes in_guard;
} device_copies;

static char *open_on_host(guarded_storage *self, const signature *sig, const test_case *c,
                          int index, const pattern *gaps, bool at_end) {
  device_copies *all = (device_copies *)self;
  copy *one = &all->copies[index];
  one->bytes = host_pages_dense_bytes(sig, c, index);
  self->why_not = "the span of a tensor is too wide to be copied to the device";
  if (one->bytes == NONE) return NULL;
  one->gaps = *gaps;
  one->host = all->host->open(all->host, sig, c, index, gaps, at_end);
  self->why_not = all->host->why_not;
  const int64_t guard = clamp64(round_up(one->bytes, PAGE), PAGE, MOST_GUARD);
  one->before = guard + (int64_t)((uintptr_t)one->host % PAGE); /* to keep its alignment */
  one->whole = round_up(one->before + one->bytes + guard, PAGE);
  return one->host;
}

static const char *copy_in(device_copies *all, copy *one, bool shared) {
  allocation *kept = &one->kept[shared];
  if (kept->bytes < one->whole + PAGE) {
    if (kept->start) all->device->release(kept->start);
    *kept = (allocation){0};
    const char *failure = all->device->allocate(&kept->start, (size_t)one->whole + PAGE, shared);
    if (failure) return failure;
    kept->bytes = one->whole + PAGE;
  }
  if (all->staging.bytes < one->whole)
    all->staging = (allocation){must(realloc(all->staging.start, (size_t)one->whole)), one->whole};
  paint_bytes(all->staging.start, one->whole, &one->gaps, 0);
  memcpy(all->staging.start + one->before, one->host, (size_t)one->bytes);
  one->on_device = kept->start + -(uintptr_t)kept->start % PAGE;
  return all->device->copy(one->on_device, all->staging.start, (size_t)one->whole);
}

static void copy_to_device(guarded_storage *self, lf_call *call) {
  device_copies *all = (device_copies *)self;
  const char *failure = all->started ? NULL : all->device->start();
  all->started = !failure;
  for (int i = 0; i < call->sig->operand_count; i++) {
    all->copies[i].on_device = NULL;
    if (!failure && storage_holder(call->c, i) == i)
      failure = copy_in(all, &all->copies[i], call->may_be_host_code);
  }
  for (int i = 0; !failure && i < call->sig->operand_count; i++) {
    const copy *holder = &all->copies[storage_holder(call->c, i)];
    call->tensors[i].data = holder->on_device + holder->before;
  }
  if (failure) lf_broken(call, "%s", failure);
}

static void copy_back(guarded_storage *self, const lf_call *call) {
  device_copies *all = (device_copies *)self;
  all->in_guard.elements = 0;
  for (int i = 0; !call->misused && i < call->sig->operand_count; i++) {
    const copy *one = &all->copies[i];
    if (!one->on_device) continue;
    char *whole = all->staging.start;
    const char *failure = all->device->copy(whole, one->on_device, (size_t)one->whole);
    if (failure) die("%s", failure);
    memcpy(one->host, whole + one->before, (size_t)one->bytes);
    paint_bytes(whole + one->before, one->bytes, &one->gaps, 0);
    if (!all->in_guard.elements)
      find_unpainted(whole, one->whole, whole + one->before, &one->gaps, i,
                     call->c->tensors[i].layout.item, &all->in_guard);
  }
}

static bool find_change(guarded_storage *self, const lf_call *call, stray_writes *found) {
  const device_copies *all = (device_copies *)self;
  if (all->host->find_change(all->host, call, found)) return true;
  if (all->in_guard.elements) *found = all->in_guard;
  return all->in_guard.elements;
}

/* The host's code can fault on a device's memory even at an element, so that is a crash. */
static bool locate(const guarded_storage *self, uintptr_t address, int *index, int64_t *position) {
  const guarded_storage *host = ((const device_copies *)self)->host;
  return host->locate(host, address, index, position);
}

static void release(guarded_storage *self) {
  device_copies *all = (device_copies *)self;
  for (const copy *one = all->copies; one < all->copies + MAX_TENSORS; one++)
    for (int shared = 0; shared < 2; shared++)
      if (one->kept[shared].start) all->device->release(one->kept[shared].start);
  all->host->release(all->host);
  free(all->staging.start);
  free(all);
}

guarded_storage *device_copies_new(const device_memory *device) {
  device_copies *all = must(calloc(1, sizeof *all));
  all->interface = (guarded_storage){open_on_host, copy_to_device, copy_back, find_change,
                                     locate,       release,        NULL};
  all->host = host_pages_new();
  all->device = device;
  return &all->interface;
}
