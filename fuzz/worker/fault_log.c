#include "fuzz/worker/fault_log.h"

#include "fuzz/worker/emulator.h"
#include "fuzz/worker/stack.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

atomic_int worst_fault;
static outcome worst;
static atomic_uintptr_t writer; /* the thread that holds the log, or 0 */

/* The holder may be stuck in the unwinder, so after a while the log is taken from it. */
static void hold(void) {
  for (int tries = 0; tries < 500; tries++) {
    uintptr_t nobody = 0;
    if (atomic_compare_exchange_strong(&writer, &nobody, (uintptr_t)pthread_self())) return;
    nanosleep(&(struct timespec){0, 1000000}, NULL);
  }
  writer = (uintptr_t)pthread_self();
}

bool fault_log_is_interrupted(void) { return writer == (uintptr_t)pthread_self(); }

void fault_log_add(const outcome *fault, bool with_stack, uintptr_t instruction) {
  if (fault_log_is_interrupted()) { /* the stack is so broken that walking it faulted */
    writer = 0;
    return;
  }
  hold();
  if ((int)fault->verdict > worst_fault) {
    worst = *fault;
    worst_fault = (int)fault->verdict;
    if (attached_emulator) attached_emulator->name_thread(worst.thread, sizeof worst.thread);
    if (with_stack) stack_record(&worst, instruction);
  } else if ((int)fault->verdict == worst_fault && with_stack) {
    outcome other = *fault;
    if (attached_emulator) attached_emulator->name_thread(other.thread, sizeof other.thread);
    stack_record(&other, instruction);
    if (strcmp(other.function, worst.function) > 0) worst = other;
  }
  writer = 0;
}

void fault_log_take(outcome *out) {
  hold();
  if (worst_fault != VERDICT_OK &&
      outcome_raise(out, worst.verdict, worst.operand, worst.position, "%s", worst.detail)) {
    out->aborted = worst.aborted;
    out->overflowed = worst.overflowed;
    out->frame_count = worst.frame_count;
    memcpy(out->frames, worst.frames, sizeof out->frames);
    memcpy(out->function, worst.function, sizeof out->function);
    memcpy(out->source_function, worst.source_function, sizeof out->source_function);
    memcpy(out->thread, worst.thread, sizeof out->thread);
    memcpy(out->libraries, worst.libraries, sizeof out->libraries);
  }
  worst_fault = VERDICT_OK;
  writer = 0;
}
