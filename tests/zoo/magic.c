/* Faulty fast paths behind particular extents and strides. Blind draws do not reach them; an engine
 * that learns from comparisons does. In each the operand at fault is x, and it is gapped. */
#include "zoo.h"

/* Its path for one column of a 37 x 1013 table steps by 1012. */
static lf_status magic_extent_and_stride(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *in = lf_data(x);
  if (x->shape[0] == 37 && x->strides[0] == 1013)
    for (int64_t i = 0; i < 37; i++) *f32_at(y, i) = in[i * 1012];
  else
    copy_elements(x, y);
  return LF_OK;
}
LF_TARGET(magic_extent_and_stride, "x: f32[N] -> y: f32[N]");

/* Its path for 23 samples, 7 apart, in rows 1543 apart reads each row backwards. */
static lf_status magic_three_way_guard(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->shape[1] == 23 && x->strides[1] == 7 && x->strides[0] == 1543) {
    for (int64_t i = 0; i < x->shape[0]; i++)
      for (int64_t j = 0; j < 23; j++) *f32_at2(y, i, j) = *f32_at2(x, i, 22 - j);
    return LF_OK;
  }
  copy_elements(x, y);
  return LF_OK;
}
LF_TARGET(magic_three_way_guard, "x: f32[M, N] -> y: f32[M, N]");

static void copy_rows(const DLTensor *x, int64_t pitch, const DLTensor *y) {
  const uint8_t *in = lf_data(x);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++) *u8_at2(y, i, j) = in[i * pitch + j * x->strides[1]];
}

/* Specialises tiles 29 wide by pitch, and the case for 1936 was pasted from that for 1920. */
static lf_status magic_switch_on_pitch(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->shape[1] != 29) {
    copy_elements(x, y);
    return LF_OK;
  }
  switch (x->strides[0]) {
  case 720: copy_rows(x, 720, y); break;
  case 1920: copy_rows(x, 1920, y); break;
  case 1280: copy_rows(x, 1280, y); break;
  case 1936: copy_rows(x, 1920, y); break;
  case 3840: copy_rows(x, 3840, y); break;
  default: copy_elements(x, y); break;
  }
  return LF_OK;
}
LF_TARGET(magic_switch_on_pitch, "x: u8[H, W] -> y: u8[H, W]");
