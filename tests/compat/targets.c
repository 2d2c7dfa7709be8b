/* Targets as a user of version 0.1.0 wrote them. */
#include "layoutfuzz.h"

#include <stdlib.h>
#include <string.h>

static int64_t count_of(const DLTensor *t) {
  int64_t count = 1;
  for (int d = 0; d < t->ndim; d++) count *= t->shape[d];
  return count;
}

static void *element(const DLTensor *t, int64_t index) {
  int64_t at = 0;
  for (int d = t->ndim - 1; d >= 0; index /= t->shape[d--])
    at += index % t->shape[d] * t->strides[d];
  return (char *)lf_data(t) + at * (t->dtype.bits / 8);
}

static float *real(lf_call *call, const char *name, int64_t index) {
  return element(lf_tensor(call, name), index);
}

static lf_status copy(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->dtype.code == LF_BOOL && x->dtype.bits != 8) return lf_refuse(call, "a wide bool");
  for (int64_t i = 0; i < count_of(x); i++) memcpy(element(y, i), element(x, i), x->dtype.bits / 8);
  return LF_OK;
}
LF_TARGET(copy, "x: f16|bf16|f32|f64|c64|c128|i8|u8|i16|i32|i64|bool[*S] -> "
                "y: f16|bf16|f32|f64|c64|c128|i8|u8|i16|i32|i64|bool[*S] where S in 0..");

/* Gives the layout that it was handed, so it differs from the oracle on all but the plain one. */
static lf_status describe(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const int64_t facts[] = {x->strides[0],           x->strides[1],
                           (int64_t)x->byte_offset, (int64_t)((uintptr_t)x->data % 64),
                           lf_int(call, "M"),       lf_int(call, "N")};
  for (int i = 0; i < 6; i++) *(int64_t *)element(lf_tensor(call, "facts"), i) = facts[i];
  return LF_OK;
}
LF_TARGET(describe, "x: f32[M, N] -> facts: i64[6] where x may be misaligned");

static lf_status window_sums(lf_call *call) {
  for (int64_t i = 0; i < lf_int(call, "N"); i++)
    for (int64_t k = 0; k <= lf_int(call, "K"); k++) *real(call, "y", i) += *real(call, "x", i + k);
  return LF_OK;
}
LF_TARGET(window_sums, "x: f32[N+K], inout y: f32[N]");

static lf_status last_of_sum(lf_call *call) {
  *real(call, "y", 0) = *real(call, "x", lf_int(call, "A") - 1);
  return LF_OK;
}
LF_TARGET(last_of_sum, "x: f32[A+B] -> y: f32[]");

/* Wrong once a strided x has another stride than the first one had. */
static lf_status remembers(lf_call *call) {
  static int64_t first_stride;
  const DLTensor *x = lf_tensor(call, "x");
  if (!first_stride && x->strides[0] != 1) first_stride = x->strides[0];
  const bool is_stale = x->strides[0] != 1 && x->strides[0] != first_stride;
  *real(call, "y", 0) = is_stale ? 100 : *real(call, "x", 0);
  return LF_OK;
}
LF_TARGET(remembers, "x: f32[N] -> y: f32[]");

/* Earns the verdict that `how` names, if x is not contiguous. */
static lf_status misbehave(lf_call *call) {
  enum { SKIP, REFUSE, WRONG, UNWRITTEN, READ, WRITE, MODIFY, CRASH, HANG, UNSTABLE };
  static int calls;
  const int64_t how = lf_int(call, "how");
  float *x = real(call, "x", 0), *y = real(call, "y", 0);
  const bool is_odd = lf_tensor(call, "x")->strides[0] != 1;
  if (is_odd && how == SKIP) return LF_SKIP;
  if (is_odd && how == REFUSE) return lf_refuse(call, "no stride but %d", 1);
  if (is_odd && how == UNWRITTEN) return LF_OK;
  if (is_odd && how == CRASH) abort();
  for (volatile bool hangs = is_odd && how == HANG; hangs;) continue;
  *y = how == UNSTABLE ? (float)++calls : is_odd && how == WRONG ? 100 : *x;
  if (how == READ) *y = x[1];
  if (is_odd && how == WRITE) x[1] = 5;
  if (is_odd && how == MODIFY) x[0] = 5;
  return LF_OK;
}
LF_TARGET(misbehave, "x: f32[2], how: 0..9 -> y: f32[]");

static lf_status scale_staged(lf_call *call) {
  const int64_t count = lf_int(call, "N");
  float *staged = lf_scratch(call, (size_t)count * sizeof *staged);
  for (int64_t i = 0; i < count; i++) staged[i] = *real(call, "x", i);
  for (int64_t i = 0; i < count; i++)
    *real(call, "y", i) = staged[i] * (float)lf_float(call, "s") + (float)lf_int(call, "k");
  return LF_OK;
}

/* Off by less than the tolerance, and wrong if y lies ahead of x in the same storage. */
static lf_status scale_direct(lf_call *call) {
  if (lf_tensor(call, "x")->strides[0] < 0) return lf_refuse(call, "a negative stride");
  for (int64_t i = 0; i < lf_int(call, "N"); i++)
    *real(call, "y", i) =
        *real(call, "x", i) * (float)lf_float(call, "s") + (float)lf_int(call, "k") + 0.125F;
  return LF_OK;
}

static lf_status make_positive(lf_call *call) {
  for (int64_t i = 0; i < lf_int(call, "N"); i++)
    if (*real(call, "x", i) < 0) *real(call, "x", i) *= -1;
  return LF_OK;
}

LF_ON_LOAD(scale) {
  static const lf_variant variants[] = {{"staged", scale_staged}, {"direct", scale_direct}};
  /* By position, so that this also fails if a field is ever put between two others. */
  static const lf_target target = {
      sizeof(lf_target),
      "scale",
      "x: f32[N], s: 0.5..2.0, k: 1..4 -> y: f32[N] where y may alias x",
      variants,
      2,
      scale_staged,
      make_positive,
      0.001,
      0.25,
      true,
      "frozen.c",
      77};
  lf_register(&target);
}
