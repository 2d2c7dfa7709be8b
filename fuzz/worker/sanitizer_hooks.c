/* Stands in for the report functions of ASan and UBSan, in the sanitized workers.
 *
 * The runtimes' own either end the process or report each place once. A fuzzer that goes on after a
 * finding needs to hear of every fault, and at the cost of a function call. The workers are linked
 * so that these definitions come first and win. */
#include "fuzz/worker/emulator.h"
#include "fuzz/worker/sandbox.h"
#include "oracle/tensor/poison.h"

#include <string.h>

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Shadow values as ASan's own legend gives them. */
static const char *kind_of_poison(uintptr_t address) {
  size_t scale, offset;
  INDIRECTLY(__asan_get_shadow_mapping)(&scale, &offset);
  const unsigned char *shadow = (const unsigned char *)((address >> scale) + offset);
  switch (shadow[0] < 0x80 ? shadow[1] : shadow[0]) {
  case 0xfa: return "heap-buffer-overflow";
  case 0xfd: return "heap-use-after-free";
  case 0xf1:
  case 0xf2:
  case 0xf3:
  case 0xca:
  case 0xcb: return "stack-buffer-overflow";
  case 0xf8: return "stack-use-after-scope";
  case 0xf9: return "global-buffer-overflow";
  case 0xf7: return "overflow of lf_scratch() memory";
  default: return "invalid access";
  }
}

static void check_access(const void *start, size_t bytes, bool is_write) {
  const uintptr_t bad = (uintptr_t)INDIRECTLY(__asan_region_is_poisoned)((void *)start, bytes);
  if (!bad || sandbox_note_access(bad, is_write)) return;
  char detail[MAX_DETAIL];
  if (emulator_name_access(bad, is_write, detail)) sandbox_crash(CRASH_OTHER, "%s", detail);
  sandbox_crash(CRASH_OTHER, "AddressSanitizer: %s, on a %s of %zu bytes", kind_of_poison(bad),
                is_write ? "write" : "read", bytes);
}

/* Code built without -fsanitize-recover does not expect its report function to return. */
static _Noreturn void stop_at(const void *start, size_t bytes, bool is_write) {
  check_access(start, bytes, is_write);
  sandbox_crash(CRASH_OTHER, "AddressSanitizer: invalid access");
}

#define ASAN_REPORTS(size)                                                                         \
  void __asan_report_load##size##_noabort(void *at) { check_access(at, size, false); }             \
  void __asan_report_store##size##_noabort(void *at) { check_access(at, size, true); }             \
  void __asan_report_load##size(void *at) { stop_at(at, size, false); }                            \
  void __asan_report_store##size(void *at) { stop_at(at, size, true); }

ASAN_REPORTS(1)
ASAN_REPORTS(2)
ASAN_REPORTS(4)
ASAN_REPORTS(8)
ASAN_REPORTS(16)

/* For an unusual size the address is that of the access's first byte or of its last. */
void __asan_report_load_n_noabort(void *at) { check_access(at, 1, false); }
void __asan_report_store_n_noabort(void *at) { check_access(at, 1, true); }
void __asan_report_load_n(void *at) { stop_at(at, 1, false); }
void __asan_report_store_n(void *at) { stop_at(at, 1, true); }

/* For the copies of structs, which are most blocks. ASan's own search is slow to start. */
static bool is_small_and_unpoisoned(const void *start, size_t bytes) {
  static size_t scale, offset;
  if (!scale) INDIRECTLY(__asan_get_shadow_mapping)(&scale, &offset);
  const uintptr_t first = (uintptr_t)start;
  /* Only near the stack: a wild address may have no shadow to read. */
  if (bytes - 1 >= 512 || first - (uintptr_t)__builtin_frame_address(0) > 1 << 12) return false;
  unsigned char any = 0;
  for (uintptr_t at = first >> scale; at <= (first + bytes - 1) >> scale; at++)
    any |= *(const unsigned char *)(at + offset);
  return !any;
}

/* Looks only so far: a length computed from a huge stride would take minutes to check. */
static void check_block(const void *start, size_t bytes, bool is_write) {
  if (is_small_and_unpoisoned(start, bytes)) return;
  if ((intptr_t)bytes < 0) sandbox_crash(CRASH_OTHER, "AddressSanitizer: negative-size-param");
  check_access(start, bytes < 1 << 28 ? bytes : 1 << 28, is_write);
}

static void *checked_move(void *to, const void *from, size_t bytes) {
  check_block(from, bytes, false);
  check_block(to, bytes, true);
  return memmove(to, from, bytes);
}

void *__asan_memmove(void *to, const void *from, size_t bytes) {
  return checked_move(to, from, bytes);
}

void *__asan_memcpy(void *to, const void *from, size_t bytes) {
  const uintptr_t a = (uintptr_t)to, b = (uintptr_t)from, apart = a > b ? a - b : b - a;
  /* Compilers copy a struct onto itself with memcpy, so that much is allowed. */
  if (apart && apart < bytes && bytes < 1 << 28)
    sandbox_crash(CRASH_OTHER, "AddressSanitizer: memcpy-param-overlap");
  return checked_move(to, from, bytes);
}

void *__asan_memset(void *to, int value, size_t bytes) {
  check_block(to, bytes, true);
  return memset(to, value, bytes);
}

/* The data of each UBSan check starts with this. */
typedef struct {
  const char *file;
  uint32_t line, column;
} source_location;

static _Noreturn void undefined(const char *what, crash_kind kind, const source_location *at) {
  sandbox_crash(kind, "UndefinedBehaviorSanitizer: %s at %s:%u", what, at->file ? at->file : "?",
                at->line);
}

#define UBSAN_HANDLERS(name, what, kind)                                                           \
  void __ubsan_handle_##name(const source_location *at) { undefined(what, kind, at); }             \
  void __ubsan_handle_##name##_abort(const source_location *at) { undefined(what, kind, at); }

#define UBSAN_CHECK(name, what) UBSAN_HANDLERS(name, what, CRASH_OTHER)
#define UBSAN_OVERFLOW(name, what) UBSAN_HANDLERS(name, what, CRASH_OVERFLOW)

UBSAN_OVERFLOW(add_overflow, "signed overflow in an addition")
UBSAN_OVERFLOW(sub_overflow, "signed overflow in a subtraction")
UBSAN_OVERFLOW(mul_overflow, "signed overflow in a multiplication")
UBSAN_OVERFLOW(negate_overflow, "signed overflow in a negation")
UBSAN_OVERFLOW(divrem_overflow, "division by zero, or one that overflows,")
UBSAN_OVERFLOW(shift_out_of_bounds, "shift out of range")
UBSAN_CHECK(out_of_bounds, "array index out of bounds")
UBSAN_CHECK(type_mismatch_v1, "misaligned or null pointer")
UBSAN_CHECK(alignment_assumption, "pointer less aligned than assumed")
UBSAN_CHECK(vla_bound_not_positive, "array of no elements")
UBSAN_OVERFLOW(float_cast_overflow, "real number out of the integer's range")
UBSAN_CHECK(load_invalid_value, "invalid bool or enum value")
UBSAN_CHECK(invalid_builtin, "zero given to a bit-counting builtin")
UBSAN_CHECK(nonnull_arg, "null argument")
UBSAN_CHECK(pointer_overflow, "pointer overflow")
UBSAN_CHECK(builtin_unreachable, "unreachable code reached")
UBSAN_CHECK(missing_return, "function ended without a return")

#pragma GCC visibility pop
