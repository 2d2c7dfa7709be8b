#include "oracle/memory/storage.h"

static const guarded_storage *latest_storage;
static const lf_call *latest_call;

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
