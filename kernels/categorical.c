#include "kernels/categorical.h"

#include "kernels/copy.h"
#include "kernels/cursor.h"

/* Gives every draw its own row of probabilities: [draws, K]. */
static lf_status rows_for_draws(kernel_context *context, const categorical_args *args,
                                strided *rows) {
  const strided *probs = &args->probs;
  const int64_t categories = probs->shape[probs->rank - 1];
  int64_t shape[STRIDED_MAX_RANK];
  for (int d = 0; d < args->u.rank; d++) shape[d] = args->u.shape[d];
  shape[args->u.rank] = categories;
  strided expanded = strided_expand(probs, args->u.rank + 1, shape);

  /* Upstream saved the copy where it believed that there was a single distribution. A first extent
   * of 1 does not say so. */
  if (context->variant == VARIANT_VIEW && probs->rank != 1 && probs->shape[0] != 1) {
    expanded = strided_contiguous(&expanded, &context->scratch);
  }
  return kernel_view_or_reshape(context, &expanded, 2,
                                (int64_t[]){strided_count(&args->u), categories}, rows);
}

/* Returns -1 if there is no answer. Overwrites `probs` with their running sums. */
static int64_t draw(double *probs, int64_t categories, double u) {
  for (int64_t k = 1; k < categories; k++) probs[k] += probs[k - 1];
  const double total = probs[categories - 1];
  if (total <= 0) return -1;
  for (int64_t k = 0; k < categories; k++) {
    if (probs[k] > u * total) return k;
  }
  return -1;
}

lf_status kernel_categorical_sample(kernel_context *context, const categorical_args *args) {
  strided rows;
  const lf_status status = rows_for_draws(context, args, &rows);
  if (status != LF_OK) return status;

  const int64_t categories = rows.shape[1];
  const double *u = strided_read(&args->u, &context->scratch);
  double *probs = scratch_reals(&context->scratch, categories);
  strided_cursor to;
  const int64_t draws = cursor_start(&to, &args->index);
  for (int64_t i = 0; i < draws; i++) {
    const strided row = strided_narrow(&rows, 0, i, 1);
    strided_read_into(&row, probs);
    const int64_t index = draw(probs, categories, u[i]);
    if (index < 0) return LF_SKIP;
    element_store(args->index.type, cursor_next(&to), (element_value){.integer = (uint64_t)index});
  }
  return LF_OK;
}
