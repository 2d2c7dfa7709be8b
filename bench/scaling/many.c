/* $TARGETS copies of one target. With $FAULTY set, each has a finding. */
#include <layoutfuzz.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_faulty;

static lf_status copy(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *from = lf_data(x);
  float *to = lf_data(y);
  const int64_t step = is_faulty && x->strides[0] == 0 ? 0 : 1;
  for (int64_t i = 0; i < x->shape[0]; i++)
    to[i * y->strides[0]] = from[i * x->strides[0]] + (float)((1 - step) * i);
  return LF_OK;
}

LF_ON_LOAD(many) {
  is_faulty = getenv("FAULTY") != NULL;
  const char *count = getenv("TARGETS");
  for (long i = 0; count && i < strtol(count, NULL, 10); i++) {
    char name[32];
    snprintf(name, sizeof name, "copy_%ld", i);
    lf_register(&(lf_target){.size = sizeof(lf_target),
                             .name = name,
                             .signature = "x: f32[N] -> y: f32[N]",
                             .variants = &(lf_variant){"kernel", copy},
                             .variant_count = 1});
  }
}
