#include "calls.h"

#include <string.h>

static bool is_backward(const char *target) { return strstr(target, "backward") != NULL; }

void fill_at_random(const DLTensor *tensor) {
  const int64_t count = host_count(tensor);
  for (int64_t i = 0; i < count; i++) {
    const double size = (double)(1 + host_random(2047)) / 1024;
    host_set(tensor, i, host_random(2) ? size : -size);
  }
}

static void add_input(lf_call *call, const char *name, dims shape) {
  fill_at_random(&host_add(call, name, HOST_F32, shape)->tensor);
}

static host_operand *add_ones(lf_call *call, const char *name, DLDataType dtype, dims shape) {
  host_operand *operand = host_add(call, name, dtype, shape);
  for (int64_t i = 0; i < host_count(&operand->tensor); i++) host_set(&operand->tensor, i, 1);
  return operand;
}

static void add_output(lf_call *call, const char *name, dims shape) {
  host_add(call, name, HOST_F32, shape)->written = true;
}

lf_call *lfilter_call(const char *target, dims signal, int64_t taps) {
  lf_call *call = host_call(target);
  const dims bank = DIMS(signal.at[signal.count - 2], taps);
  add_input(call, "x", signal);
  add_input(call, "a", bank);
  add_input(call, "b", bank);
  if (is_backward(target)) {
    add_input(call, "dy", signal);
    add_output(call, "dx", signal);
    add_output(call, "da", bank);
    add_output(call, "db", bank);
  } else {
    host_set_int(call, "clamp", 0);
    add_output(call, "y", signal);
  }
  assert_int_equal(host_run(call, "shape_inputs"), LF_OK);
  return call;
}

lf_call *overlap_add_call(const char *target, dims frames, dims signal) {
  lf_call *call = host_call(target);
  host_set_int(call, "hop", 1);
  if (is_backward(target)) {
    add_input(call, "dy", signal);
    add_output(call, "dx", frames);
  } else {
    add_input(call, "x", frames);
    add_output(call, "y", signal);
  }
  return call;
}

lf_call *batchnorm_call(const char *target, dims shape) {
  lf_call *call = host_call(target);
  const dims channels = DIMS(shape.at[1]);
  host_set_int(call, "training", 0);
  add_input(call, "x", shape);
  add_input(call, "weight", channels);
  add_ones(call, "running_mean", HOST_F32, channels)->written = !is_backward(target);
  add_ones(call, "running_var", HOST_F32, channels)->written = !is_backward(target);
  if (is_backward(target)) {
    add_input(call, "dy", shape);
    add_output(call, "dx", shape);
    add_output(call, "dweight", channels);
    add_output(call, "dbias", channels);
  } else {
    add_input(call, "bias", channels);
    add_output(call, "y", shape);
  }
  return call;
}

lf_call *categorical_call(dims probs, dims u) {
  lf_call *call = host_call("categorical_sample");
  add_input(call, "probs", probs);
  add_input(call, "u", u);
  host_add(call, "index", HOST_I64, u)->written = true;
  assert_int_equal(host_run(call, "shape_inputs"), LF_OK);
  return call;
}

lf_call *logits_loss_call(int64_t batch, int64_t length, int64_t hidden, int64_t words) {
  lf_call *call = host_call("logits_loss");
  host_set_int(call, "masked", 0);
  host_set_int(call, "shards", 1);
  host_set_int(call, "mean", 0);
  add_input(call, "x", DIMS(batch, length, hidden));
  add_input(call, "weight", DIMS(words, hidden));
  add_ones(call, "labels", HOST_I64, DIMS(batch, length));
  add_ones(call, "mask", HOST_BOOL, DIMS(batch, length));
  add_output(call, "loss", (dims){0});
  add_output(call, "dx", DIMS(batch, length, hidden));
  add_output(call, "dweight", DIMS(words, hidden));
  return call;
}
