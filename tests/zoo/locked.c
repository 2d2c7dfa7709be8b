/* Two faults in one kernel. The first leaves a lock held, so that any later call in the same
 * process waits for ever, which must neither count as a hang nor hide the second. */
#include "zoo.h"

#include <pthread.h>

/* Aborts on a reversed input. Takes any dense output for a row-major one, but only from 9 columns
 * on, so that the abort is met first. */
static lf_status copy_under_lock(lf_call *call) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  pthread_mutex_lock(&lock);
  if (lowest_offset(x) < 0) abort();
  if (y->shape[1] > 8 && is_dense(y))
    memcpy(lf_data(y), pack(call, x), (size_t)element_count(x) * sizeof(float));
  else
    copy_elements(x, y);
  pthread_mutex_unlock(&lock);
  return LF_OK;
}
LF_TARGET(copy_under_lock, "x: f32[M, N] -> y: f32[M, N]");
