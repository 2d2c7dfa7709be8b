/* The functions of the public header that a running kernel calls. */
#include "oracle/model/call.h"

#include "oracle/tensor/poison.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define WIDE_SPAN_BYTES (INT64_C(1) << 26)
#define SCRATCH_BYTES (INT64_C(1) << 34)

static lf_status (*kernel_caller)(lf_kernel, lf_call *);
static lf_call *latest_call;
static _Thread_local bool calls_kernels;

/* Reserved once, and opened as far as it has been needed. Blocks lie 64 poisoned bytes apart. */
static struct {
  char *start;
  int64_t used, open, reserved;
} scratch;

void call_bind(lf_call *call, int index, dtype type, const layout *l, void *base) {
  const int64_t lanes = dtype_is_opaque(type) ? l->item : 1;
  for (int d = 0; d < l->rank; d++) {
    call->shapes[index][d] = l->shape[d];
    call->byte_strides[index][d] = l->strides[d];
    call->strides[index][d] = l->strides[d] / l->item;
  }
  call->tensors[index] =
      (DLTensor){.data = base,
                 .device = {call->sig->rules.on_cuda ? kDLCUDA : kDLCPU, 0},
                 .ndim = l->rank,
                 .dtype = {DTYPES[type].code, (uint8_t)(8 * l->item / lanes), (uint16_t)lanes},
                 .shape = call->shapes[index],
                 .strides = call->strides[index],
                 .byte_offset = (uint64_t)l->offset};
}

void lf_call_through(lf_status (*caller)(lf_kernel kernel, lf_call *call)) {
  kernel_caller = caller;
}

lf_status call_kernel(lf_kernel kernel, lf_call *call) {
  if (scratch.used) poison(scratch.start, scratch.used);
  scratch.used = 0;
  latest_call = call;
  calls_kernels = true;
  return kernel_caller ? kernel_caller(kernel, call) : kernel(call);
}

static _Noreturn void no_such_name(lf_call *call, const char *function, const char *name) {
  const signature *sig = call->sig;
  const int as_symbol = signature_symbol(sig, name);
  name_hint hint = {.typed = name};
  for (int i = 0; i < sig->operand_count; i++) hint_consider(&hint, sig->operands[i].name);
  for (int i = 0; i < sig->symbol_count; i++)
    if (is_scalar(&sig->symbols[i])) hint_consider(&hint, sig->symbols[i].name);
  PRINT_TO(call->message, "%s(call, \"%s\"): ", function, name);
  if (signature_operand(sig, name) != NONE)
    APPEND(call->message, "that is a tensor; use lf_tensor");
  else if (as_symbol == NONE)
    APPEND(call->message, "the signature has no such operand; %s", hint_text(&hint).text);
  else if (sig->symbols[as_symbol].kind == SYMBOL_GROUP)
    APPEND(call->message, "that is a group of dims; read them from a tensor's shape");
  else if (sig->symbols[as_symbol].kind == SYMBOL_REAL)
    APPEND(call->message, "that is a real scalar; use lf_float");
  else
    APPEND(call->message, "that is an integer; use lf_int");
  call->misused = true;
  siglongjmp(call->escape, 1);
}

const DLTensor *lf_tensor(lf_call *call, const char *name) {
  const int index = signature_operand(call->sig, name);
  if (index == NONE) no_such_name(call, "lf_tensor", name);
  return is_absent(call->bound, index) ? NULL : &call->tensors[index];
}

const int64_t *lf_byte_strides(lf_call *call, const char *name) {
  const int index = signature_operand(call->sig, name);
  if (index == NONE) no_such_name(call, "lf_byte_strides", name);
  return is_absent(call->bound, index) ? NULL : call->byte_strides[index];
}

void lf_span(const DLTensor *tensor, void **first_byte, size_t *bytes) {
  layout l = {.rank = (int)min64(tensor->ndim, MAX_RANK),
              .item = tensor->dtype.bits / 8 * (int64_t)tensor->dtype.lanes};
  for (int d = 0; d < l.rank; d++) {
    l.shape[d] = tensor->shape[d];
    l.strides[d] = tensor->strides[d] * l.item;
  }
  int index = NONE;
  for (int i = 0; latest_call && i < MAX_TENSORS; i++)
    if (tensor->strides == latest_call->strides[i]) index = i;
  /* An operand's strides may be no whole elements. */
  if (index != NONE) memcpy(l.strides, latest_call->byte_strides[index], sizeof l.strides);
  const int64_t size = layout_end(&l) - layout_start(&l);
  *first_byte = (char *)lf_data(tensor) + layout_start(&l);
  *bytes = (size_t)size;
  if (index == NONE) return;
  latest_call->spanned |= operand_bit(index);
  /* A copy of the span reads the gaps. Their fillers still show a use of them, or a write. */
  if (size <= max64(WIDE_SPAN_BYTES, 64 * layout_count(&l) * l.item)) {
    unpoison(*first_byte, size);
  } else if (calls_kernels) { /* to copy gigabytes of gaps would look like a hang */
    latest_call->span_too_wide = true;
    siglongjmp(latest_call->escape, 1);
  }
}

static int find_number(lf_call *call, const char *function, const char *name) {
  const int index = signature_symbol(call->sig, name);
  if (index == NONE || call->sig->symbols[index].kind == SYMBOL_GROUP)
    no_such_name(call, function, name);
  return index;
}

int64_t lf_int(lf_call *call, const char *name) {
  const int index = find_number(call, "lf_int", name);
  if (call->sig->symbols[index].kind == SYMBOL_REAL) no_such_name(call, "lf_int", name);
  return call->bound->values[index].integer;
}

double lf_float(lf_call *call, const char *name) {
  const int index = find_number(call, "lf_float", name);
  return call->sig->symbols[index].kind == SYMBOL_REAL ? call->bound->values[index].real
                                                       : (double)call->bound->values[index].integer;
}

lf_status lf_refuse(lf_call *call, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(call->message, sizeof call->message, format, args);
  va_end(args);
  return LF_REFUSED;
}

lf_status lf_skip(lf_call *call, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(call->message, sizeof call->message, format, args);
  va_end(args);
  return LF_SKIP;
}

lf_status lf_broken(lf_call *call, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(call->message, sizeof call->message, format, args);
  va_end(args);
  call->misused = true;
  return LF_REFUSED;
}

static bool open_scratch(int64_t bytes) {
  /* Where the address space is limited, half of what there is. */
  for (int64_t size = SCRATCH_BYTES; !scratch.start && size >= 1 << 16; size /= 2) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *start = mmap(NULL, 2 * (size_t)size, PROT_NONE, flags, -1, 0);
    if (start == MAP_FAILED) continue;
    munmap(start + size, (size_t)size);
    scratch.start = start;
    scratch.reserved = size;
  }
  bytes = round_up(bytes, 1 << 16);
  if (bytes > scratch.reserved ||
      mprotect(scratch.start, (size_t)bytes, PROT_READ | PROT_WRITE) != 0)
    return false;
  poison(scratch.start + scratch.open, bytes - scratch.open);
  scratch.open = bytes;
  return true;
}

void *lf_scratch(lf_call *call, size_t bytes) {
  const int64_t start = scratch.used + 64;
  const int64_t end = bytes > SCRATCH_BYTES ? 2 * SCRATCH_BYTES : start + (int64_t)bytes;
  if (end + 64 > scratch.open && !open_scratch(end + 64)) {
    PRINT_TO(call->message, "lf_scratch() cannot give %zu bytes", bytes);
    siglongjmp(call->escape, 1);
  }
  scratch.used = round_up(end, 64);
  unpoison(scratch.start + start, end - start);
  return memset(scratch.start + start, 0, bytes);
}
