/* What joins the worker to the runtime of a real device, which a module brings with it. Only a
 * process that calls kernels starts the driver, and such a process never forks. */
#ifndef FUZZ_WORKER_DEVICE_H
#define FUZZ_WORKER_DEVICE_H

#include "oracle/memory/device_copies.h"

typedef struct {
  device_memory memory;
  /* Waits for the work that a call has started. Gives NULL, or the fault that has made the device
   * useless to this process. It calls lf_broken() if the module does not suit the device. */
  const char *(*finish)(lf_call *call);
} real_device;

/* Call it before any target is registered. */
__attribute__((visibility("default"))) void lf_attach_device(const real_device *device);

extern const real_device *attached_device; /* or NULL */

#endif
