#include "fuzz/worker/device.h"

const real_device *attached_device;

void lf_attach_device(const real_device *device) {
  attached_device = device;
  set_shared_storage(device_copies_new(&device->memory));
  conventions *rules = c_conventions();
  rules->on_cuda = rules->may_copy_storage = true;
  rules->crash_ends_process = true; /* nothing else stops a kernel that hangs on the device */
}
