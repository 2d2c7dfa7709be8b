/* Takes the place of an engine in the worker that is built without clang. */
#include "fuzz/engine/loop.h"

void run_guided(loop *l) {
  (void)l;
  die("this worker has neither libFuzzer nor AFL++");
}
