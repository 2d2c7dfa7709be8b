/* What the reproducers of all languages share: their calls, comments, numbers and tolerances. */
#ifndef FUZZ_EXPLAIN_REPRO_PARTS_H
#define FUZZ_EXPLAIN_REPRO_PARTS_H

#include "fuzz/triage/witness.h"

/* A huge layout spans more than there is memory, so only this much of a storage is filled. */
enum { MOST_FILLED = 1 << 24 };

typedef struct {
  const witness *found;
  const signature *sig;
  int number; /* the witness's earlier cases come first, and its own is the last */
  const test_case *given;
  test_case twin; /* the same case in the plain layouts that the oracle compared it with */
  const value_set *inputs;
} repro_call;

/* What a program in C runs for its expected results: the twin, or what a reference sees instead. */
void oracle_case(const repro_call *call, test_case *seen);

typedef void (*call_writer)(void *context, const repro_call *call);

/* Calls `write` for each of the witness's calls, in order. False if one's inputs cannot be drawn.
 */
bool write_each_call(executor *ex, const witness *found, call_writer write, void *context,
                     error *err);

/* The bytes that tensor `index` needs, together with those that share its storage. They include
 * what may be over-read. */
int64_t shared_storage_bytes(const signature *sig, const test_case *c, int index);

bool has_optional_tensor(const signature *sig);

/* The most that any tensor's clause asks for, or 0. */
int64_t largest_alignment(const signature *sig);

/* One comment line. Whatever the text holds, it cannot end the comment or continue it. */
void write_comment(text_buffer *out, const char *opener, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says what the failure is: in one comment line if `plain`, else in several. */
void write_heading(text_buffer *out, const char *opener, const witness *found, bool plain);

/* Adds `separator` before any item but the first, or `line_break` once the line is full. */
void write_separator(text_buffer *out, int64_t item, const char *separator, const char *line_break);

/* "2, 3", each number divided by `unit`. */
phrase numbers_text(const int64_t *numbers, int count, int64_t unit);

/* "0.5", "-2.0", "inf" or "-nan". Read as a double and rounded to `type`, it gives `value`. */
phrase real_text(dtype type, double value);

/* A result may differ from the expected one by absolute + relative * |expected|. */
typedef struct {
  double relative, absolute;
} tolerance;

/* A reproducer makes no recheck, so it allows what a recheck usually would. Where that would hide
 * the fault, it allows half of the error. */
tolerance repro_tolerance(const repro_call *call);

/* Whether that is chosen for the witness's error, and is not the usual one. */
bool has_fitted_tolerance(const repro_call *call);

static inline bool is_eight_bit_float(dtype type) {
  return !dtype_is_exact(type) && DTYPES[type].bytes == 1;
}

/* For the reproducers in C. */

/* A float of 8 or 16 bits has no portable C type, so its bits stand for it. */
static inline bool is_written_as_bits(dtype type) {
  return !dtype_is_exact(type) && DTYPES[type].bytes / DTYPES[type].parts < 4;
}

/* If the target has a `refusal`, makes the program pass on an abort whose message matches it. */
void write_refusal_guard(text_buffer *out, const target *tested);

void write_c_string(text_buffer *out, const char *text);
void write_c_values(text_buffer *out, dtype type, const void *values, int64_t elements);
static inline const char *c_device_text(const signature *sig) {
  return sig->rules.on_cuda ? "kDLCUDA" : "kDLCPU";
}

phrase c_dtype_text(dtype type);                                /* "{kDLFloat, 32, 1}" */
phrase c_symbol_text(const repro_call *call, int symbol_index); /* its value */

#endif
