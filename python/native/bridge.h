/* The core as a library for ctypes, so that one build serves every Python. layoutfuzz/_core.py is
 * the other side. Python copies no struct and no constant from C: it reads what it needs from
 * lfpy_constants(), and declares targets by plain calls. This is what the library's files share. */
#ifndef PYTHON_NATIVE_BRIDGE_H
#define PYTHON_NATIVE_BRIDGE_H

#include "oracle/model/call.h"
#include "support/json.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* only ctypes calls the LF_API functions */

/* One tensor of a call. `storage` is an address; its size, the offset and the strides count bytes.
 * Python reads the struct as an array, so every member must be an int64_t. */
typedef struct {
  int64_t absent, storage, storage_bytes, dtype, conj, neg, readonly, swapped, offset, rank;
  int64_t shape[MAX_RANK], strides[MAX_RANK];
} tensor_record;

layout layout_in(const tensor_record *record);

/* The kernel and the reference of every Python target. */
lf_status call_python(lf_call *call);
lf_status call_reference(lf_call *call);

/* Each takes its argument, and gives text that is valid until the next reply. */
const char *reply_with(json_t *json);
const char *reply_with_error(const char *message);

#endif
