/* One call of a kernel: what it can ask for, and how it ended. */
#ifndef ORACLE_MODEL_CALL_H
#define ORACLE_MODEL_CALL_H

#include "oracle/model/case.h"

#include <setjmp.h>

enum { MAX_DETAIL = 400 };

/* An access outside a tensor that the kernel's own runtime has seen, such as an emulator's. */
typedef struct {
  bool seen, is_write;
  uintptr_t tensor, address; /* of that tensor's first element, and of the access */
  char text[MAX_DETAIL];
} reported_stray;

struct lf_call {
  const signature *sig;
  const binding *bound;
  const test_case *c; /* the case, as this call sees it laid out */
  int function;       /* target.function */
  DLTensor tensors[MAX_TENSORS];
  int64_t shapes[MAX_TENSORS][MAX_RANK], strides[MAX_TENSORS][MAX_RANK];
  int64_t byte_strides[MAX_TENSORS][MAX_RANK];
  char message[MAX_DETAIL]; /* of a refusal or a misuse */
  operand_set spanned;      /* the tensors for which it called lf_span() */
  bool span_too_wide;       /* one of those is too wide to be copied */
  bool misused;             /* it asked for something that the signature lacks, or is broken */
  bool unstable;            /* its values cannot be judged, for the reason in `message` */
  uint64_t other_form;      /* not 0: a hash of the results' shapes, which are not as declared */
  bool fake_strides; /* a result's strides are not those promised to a compiler; see `message` */
  bool excused;      /* its inputs may be invalid, so it may die without blame */
  bool on_plain_layouts; /* it is the oracle's call, not the one that is judged */
  bool may_be_host_code; /* it is of a reference or a hook, which need not run on the device */
  int filler; /* the pass of filler.h that is in the gaps, for a source with guards of its own */
  reported_stray reported;
  sigjmp_buf escape; /* leaves the kernel at once */
};

/* Shows the kernel tensor `index`, laid out as `l` in the storage that starts at `base`. */
void call_bind(lf_call *call, int index, dtype type, const layout *l, void *base);

/* Calls the kernel. The caller has set call->escape. */
lf_status call_kernel(lf_kernel kernel, lf_call *call);

#endif
