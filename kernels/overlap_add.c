#include "kernels/overlap_add.h"

#include "kernels/copy.h"
#include "kernels/cursor.h"

/* The operands' shapes once the batch dims are one dim. */
typedef struct packed_shapes {
  int64_t frames[3];
  int64_t signal[2];
} packed_shapes;

static packed_shapes pack_shapes(const overlap_add_args *args) {
  const int64_t *frames = args->frames.shape;
  const int rank = args->frames.rank;
  if (args->axis == FRAMES_FIRST) {
    const int64_t batch = strided_extent(&args->frames, 2, rank);
    return (packed_shapes){{frames[0], frames[1], batch}, {args->signal.shape[0], batch}};
  }
  const int64_t batch = strided_extent(&args->frames, 0, rank - 2);
  return (packed_shapes){{batch, frames[rank - 2], frames[rank - 1]},
                         {batch, args->signal.shape[rank - 2]}};
}

/* Paddle relabels, which is safe there because its dispatcher hands over only contiguous inputs.
 * The view variant has no such dispatcher. */
static strided pack_input(kernel_context *context, const strided *input, int rank,
                          const int64_t *shape) {
  if (context->variant == VARIANT_VIEW) return strided_relabel(input, rank, shape);
  return strided_reshape(input, rank, shape, &context->scratch);
}

/* Views a packed signal in the packed frames' shape: each element is the sample that it adds to. */
static strided as_frames(const overlap_add_args *args, const packed_shapes *shapes,
                         const strided *signal) {
  const int time_dim = args->axis == FRAMES_FIRST ? 0 : 1;
  const strided windows = strided_unfold(signal, time_dim, shapes->frames[1], args->hop);
  return strided_transpose(&windows, 1, 2);
}

lf_status kernel_overlap_add(kernel_context *context, const overlap_add_args *args) {
  const packed_shapes shapes = pack_shapes(args);
  const strided frames = pack_input(context, &args->frames, 3, shapes.frames);
  const element_type type = frames.type;

  /* Sums are kept wide, and rounded or wrapped once. */
  element_value *sums =
      scratch_array(&context->scratch, strided_count(&args->signal), sizeof(element_value));
  const strided dense_signal = strided_relabel(&args->signal, 2, shapes.signal);
  const strided targets = as_frames(args, &shapes, &dense_signal);

  strided_cursor from;
  cursor_start(&from, &frames);
  for (int64_t i = 0; i < targets.shape[0]; i++) {
    for (int64_t j = 0; j < targets.shape[1]; j++) {
      const int64_t row = i * targets.strides[0] + j * targets.strides[1];
      for (int64_t k = 0; k < targets.shape[2]; k++) {
        const element_value value = element_load(type, cursor_next(&from));
        element_value *sum = &sums[row + k * targets.strides[2]];
        sum->real += value.real;
        sum->imaginary += value.imaginary;
        sum->integer += value.integer;
      }
    }
  }

  strided_cursor to;
  const int64_t count = cursor_start(&to, &args->signal);
  for (int64_t i = 0; i < count; i++) element_store(type, cursor_next(&to), sums[i]);
  return LF_OK;
}

lf_status kernel_overlap_add_backward(kernel_context *context, const overlap_add_args *args) {
  const packed_shapes shapes = pack_shapes(args);
  const strided signal = pack_input(context, &args->signal, 2, shapes.signal);
  const strided sources = as_frames(args, &shapes, &signal);
  strided_copy(&args->frames, &sources);
  return LF_OK;
}
