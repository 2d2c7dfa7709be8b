/* OPERATOR(name, expression, signature) makes a target of one ggml operator on the CPU back end.
 * The expression builds the operator from `ctx`, T(tensor) and INT(scalar). Its result goes to the
 * tensor `y`. ggml counts dims from the innermost, so its `ne` is the signature's shape reversed.
 */
#ifndef GGML_OPERATOR_H
#define GGML_OPERATOR_H

#include <ggml-cpu.h>
#include <ggml.h>
#include <layoutfuzz.h>
#include <stdlib.h>

#define T(name) tensor(call, #name)
#define INT(name) ((int)lf_int(call, #name))

#define OPERATOR(id, expression, signature_text) OPERATOR_WITH(NULL, id, expression, signature_text)

/* For an operator whose tensor `w` holds quantised blocks. */
#define QUANTISED(id, expression, signature_text)                                                  \
  OPERATOR_WITH(limit_scales, id, expression, signature_text)

#define OPERATOR_WITH(hook, id, expression, signature_text)                                        \
  static lf_status run_##id(lf_call *call) {                                                       \
    ggml_reset(ctx);                                                                               \
    return compute(call, expression);                                                              \
  }                                                                                                \
  LF_ON_LOAD(id) {                                                                                 \
    lf_register(&(lf_target){.size = sizeof(lf_target),                                            \
                             .name = #id,                                                          \
                             .signature = (signature_text),                                        \
                             .variants = &(lf_variant){"kernel", run_##id},                        \
                             .variant_count = 1,                                                   \
                             .shape_inputs = (hook),                                               \
                             .refusal = "GGML_ASSERT",                                             \
                             .file = __FILE__,                                                     \
                             .line = __LINE__});                                                   \
  }                                                                                                \
  struct lf_target /* takes the caller's semicolon */

static struct ggml_context *ctx; /* holds descriptions only: the data is layoutfuzz's */

LF_ON_LOAD(ggml) {
  setenv("GGML_NO_BACKTRACE", "1", 1); /* or each failed assertion starts a debugger */
  ggml_cpu_init();
  ctx = ggml_init((struct ggml_init_params){.mem_size = 1 << 16, .no_alloc = true});
}

static enum ggml_type type_of(DLDataType dtype) {
  if (dtype.code == kDLFloat) return dtype.bits == 32 ? GGML_TYPE_F32 : GGML_TYPE_F16;
  if (dtype.code == kDLBfloat) return GGML_TYPE_BF16;
  if (dtype.code == kDLInt) return dtype.bits == 32 ? GGML_TYPE_I32 : GGML_TYPE_I64;
  return dtype.lanes == ggml_type_size(GGML_TYPE_Q4_0) ? GGML_TYPE_Q4_0 : GGML_TYPE_Q8_0;
}

/* A ggml tensor with the operand's memory and strides, or NULL if the operand is absent. */
static struct ggml_tensor *tensor(lf_call *call, const char *name) {
  const DLTensor *x = lf_tensor(call, name);
  if (!x) return NULL;
  enum ggml_type type = type_of(x->dtype);
  int64_t ne[GGML_MAX_DIMS] = {1, 1, 1, 1};
  for (int d = 0; d < x->ndim; d++) ne[d] = x->shape[x->ndim - 1 - d];
  ne[0] *= ggml_blck_size(type);
  struct ggml_tensor *t = ggml_new_tensor(ctx, type, GGML_MAX_DIMS, ne);
  for (int d = 0; d < x->ndim; d++) t->nb[d] = (size_t)lf_byte_strides(call, name)[x->ndim - 1 - d];
  t->data = lf_data(x);
  return t;
}

/* Both kinds of block start with a scale in f16. Fixing its exponent keeps it finite. */
static lf_status limit_scales(lf_call *call) {
  const DLTensor *w = lf_tensor(call, "w");
  void *first_byte;
  size_t bytes;
  lf_span(w, &first_byte, &bytes);
  uint8_t *blocks = first_byte;
  for (size_t i = 1; i < bytes; i += w->dtype.lanes) blocks[i] = (blocks[i] & 0x83) | 0x2c;
  return LF_OK;
}

static lf_status compute(lf_call *call, struct ggml_tensor *result) {
  result->data = lf_data(lf_tensor(call, "y"));
  struct ggml_cgraph *graph = ggml_new_graph_custom(ctx, 16, false);
  ggml_build_forward_expand(graph, result);
  struct ggml_cplan plan = ggml_graph_plan(graph, 1, NULL);
  plan.work_data = lf_scratch(call, plan.work_size);
  enum ggml_status status = ggml_graph_compute(graph, &plan);
  return status == GGML_STATUS_SUCCESS ? LF_OK
                                       : lf_refuse(call, "%s", ggml_status_to_string(status));
}

#endif
