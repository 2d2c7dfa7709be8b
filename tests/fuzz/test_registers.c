/* Reads and writes are told apart, from a real fault's registers. */
#include "fuzz/worker/registers.h"
#include "tests/harness.h"

#include <signal.h>
#include <sys/mman.h>

static sigjmp_buf after_fault;
static ucontext_t saved;

static void keep_context(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  saved = *(const ucontext_t *)context;
  siglongjmp(after_fault, 1);
}

#ifdef __aarch64__
/* Older qemu-user saves no syndrome, so this adds the record as Linux writes it, unless it is
 * there: a data abort from user mode, with a translation fault. */
static void add_syndrome(bool is_write) {
  char *next = (char *)saved.uc_mcontext.__reserved;
  for (struct _aarch64_ctx *record; (record = (void *)next)->size; next += record->size)
    if (record->magic == ESR_MAGIC) return;
  const struct esr_context added = {{ESR_MAGIC, sizeof added}, is_write ? 0x92000046 : 0x92000006};
  memcpy(next, &added, sizeof added);
  memset(next + sizeof added, 0, sizeof(struct _aarch64_ctx));
}
#endif

static void check_access(bool is_write) {
  volatile char *closed = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = keep_context, .sa_flags = SA_SIGINFO},
            NULL);
  if (sigsetjmp(after_fault, 1) == 0) {
    if (is_write) *closed = 1;
    fail_msg("%d was read", *closed);
  }
#ifdef __aarch64__
  add_syndrome(is_write);
#endif
  const registers read = read_registers(&saved);
  assert_int_equal(read.is_write, is_write);
  assert_in_range((uintptr_t)__builtin_frame_address(0) - read.stack_pointer, 0, 1 << 16);
  assert_true(read.instruction != 0);
}

static void a_read_and_a_write_are_told_apart(void **state) {
  (void)state;
  check_access(false);
  check_access(true);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_read_and_a_write_are_told_apart)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
