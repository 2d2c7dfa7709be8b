#include "kernels/categorical.h"
#include "fuzz/targets/builtin.h"
#include "kernels/copy.h"

#include <math.h>

/* On multiples of 1/GRID, sums and products are exact, so every dtype picks the same category. */
#define GRID 256

static void shape_distribution(double *probs, int64_t categories, bool with_zeros) {
  double total = 0;
  for (int64_t k = 0; k < categories; k++) {
    probs[k] = with_zeros && probs[k] < 0 ? 0 : ceil(fabs(probs[k]) * GRID) / GRID;
    total += probs[k];
  }
  if (total == 0) probs[categories - 1] = 1;
}

static lf_status snap_to_grid(lf_call *call) {
  const scratch_source scratch = builtin_scratch(call);
  const strided probs = builtin_operand(call, "probs");
  const strided u = builtin_operand(call, "u");
  const int64_t categories = probs.shape[probs.rank - 1];
  const int64_t prob_count = strided_count(&probs);
  const int64_t draws = strided_count(&u);
  double *prob_values = strided_read(&probs, &scratch);
  double *u_values = strided_read(&u, &scratch);

  /* Only some cases get zeros, since a broadcast can spread one over a whole distribution and so
   * cost the case. The sign of a generated value serves as the coin. */
  const bool with_zeros = draws > 0 && u_values[0] < 0;
  for (int64_t start = 0; start < prob_count; start += categories) {
    shape_distribution(prob_values + start, categories, with_zeros);
  }
  for (int64_t i = 0; i < draws; i++) {
    u_values[i] = floor((u_values[i] - floor(u_values[i])) * GRID) / GRID;
  }
  strided_write(&probs, prob_values);
  strided_write(&u, u_values);
  return LF_OK;
}

static lf_status categorical_sample(lf_call *call, kernel_context *context) {
  const categorical_args args = {.probs = builtin_operand(call, "probs"),
                                 .u = builtin_operand(call, "u"),
                                 .index = builtin_operand(call, "index")};
  return kernel_categorical_sample(context, &args);
}

BUILTIN_TARGET(categorical_sample, snap_to_grid,
               "probs: float[*B,K], u: float[*S,*B] -> index: i64[*S,*B] where B in 0..");
