#include "oracle/reference/flat.h"
#include "oracle/reference/reference.h"

lf_status reference_categorical_sample(lf_call *call) {
  const int64_t categories = flat_extent(call, "probs", -1);
  const int64_t distributions = flat_count(lf_tensor(call, "probs")) / categories;
  const int64_t draws = flat_count(lf_tensor(call, "u"));
  const double *probs = flat_load(call, "probs");
  const double *u = flat_load(call, "u");
  int64_t *index = lf_data(lf_tensor(call, "index"));
  for (int64_t i = 0; i < draws; i++) {
    const double *p = probs + i % distributions * categories;
    double total = 0;
    for (int64_t k = 0; k < categories; k++) total += p[k];
    if (total <= 0) return LF_SKIP;

    int64_t k = 0;
    double running = p[0];
    while (!(running > u[i] * total)) {
      if (++k == categories) return LF_SKIP;
      running += p[k];
    }
    index[i] = k;
  }
  return LF_OK;
}
