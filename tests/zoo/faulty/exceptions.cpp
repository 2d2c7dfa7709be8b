// C++ kernels that throw on layouts that the signature allows.
#include "../zoo.h"
#include <stdexcept>
#include <string>
#include <vector>

namespace {

class Line {
public:
  explicit Line(const DLTensor *tensor)
      : first_(static_cast<float *>(lf_data(tensor))), step_(tensor->strides[0]) {
    if (tensor->shape[0] > 1 && step_ < 0)
      throw std::invalid_argument("stride " + std::to_string(step_) + " is negative");
  }
  float &operator[](int64_t position) const { return first_[position * step_]; }

private:
  float *first_;
  int64_t step_;
};

// Wraps its destination in a view class that rejects negative strides.
lf_status cube_throws_on_reversed(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  Line out(lf_tensor(call, "y"));
  for (int64_t i = 0; i < x->shape[0]; i++) out[i] = *f32_at(x, i) * *f32_at(x, i) * *f32_at(x, i);
  return LF_OK;
}

// Sizes its packed copy by the input's span, which is too small where elements are shared.
lf_status unfold_buffer_sized_by_span(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t count = element_count(x);
  std::vector<double> packed(static_cast<size_t>(min_i64(span_of(x), count)));
  for (int64_t i = 0; i < count; i++) packed.at(static_cast<size_t>(i)) = *f64_at(x, i);
  unpack(packed.data(), lf_tensor(call, "y"));
  return LF_OK;
}

} // namespace

LF_TARGET(cube_throws_on_reversed, "x: f32[N] -> y: f32[N]");
LF_TARGET(unfold_buffer_sized_by_span, "x: f64[F, L] -> y: f64[F*L]");
