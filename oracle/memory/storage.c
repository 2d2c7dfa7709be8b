#include "oracle/memory/storage.h"

#include "oracle/memory/host_pages.h"

static guarded_storage *shared;
static const guarded_storage *latest_storage;
static const lf_call *latest_call;

guarded_storage *shared_storage(void) {
  if (!shared) shared = host_pages_new();
  return shared;
}

void set_shared_storage(guarded_storage *other) { shared = other; }

bool find_unpainted(const char *start, int64_t bytes, const char *base, const pattern *gaps,
                    int index, int64_t item, stray_writes *found) {
  const int64_t changed = first_unpainted(start, bytes, gaps);
  if (changed < 0) return false;
  const int64_t from = changed / item * item;
  *found = (stray_writes){index, start + from - base, 0};
  for (int64_t at = from; at < min64(bytes, from + 64 * item); at++)
    if ((unsigned char)start[at] != gaps->bytes[at % MAX_ITEM_BYTES])
      found->elements |= UINT64_C(1) << (at - from) / item;
  return true;
}

void storage_enter(const guarded_storage *in_use, const lf_call *call) {
  latest_storage = in_use;
  latest_call = call;
}

bool storage_locate(uintptr_t address, int *index, int64_t *position) {
  return latest_storage && latest_storage->locate(latest_storage, address, index, position);
}

char *storage_base(const test_case *c, int index) {
  return latest_call->tensors[storage_holder(c, index)].data;
}
