/* A minimal host for the public header, so that these tests run the built-in targets as they are
 * registered, and still hold if the harness is broken. It shares no indexing code with kernels/. */
#ifndef TESTS_KERNELS_HOST_H
#define TESTS_KERNELS_HOST_H

#include <layoutfuzz.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define HOST_MAX_RANK 8
#define HOST_MAX_OPERANDS 8

#define HOST_F32 ((DLDataType){kDLFloat, 32, 1})
#define HOST_F64 ((DLDataType){kDLFloat, 64, 1})
#define HOST_I64 ((DLDataType){kDLInt, 64, 1})
#define HOST_BOOL ((DLDataType){LF_BOOL, 8, 1})

/* A test whose memory is released when it ends. */
#define HOST_TEST(function) cmocka_unit_test_teardown(function, host_release)

typedef struct dims {
  int count;
  int64_t at[HOST_MAX_RANK + 1];
} dims;

#define DIMS(...) ((dims){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

typedef struct host_operand {
  const char *name;
  bool written;
  DLTensor tensor;
  size_t storage_bytes;
} host_operand;

typedef struct host_scalar {
  const char *name;
  int64_t value;
} host_scalar;

struct lf_call {
  const lf_target *target;
  int operand_count;
  host_operand operands[HOST_MAX_OPERANDS];
  int scalar_count;
  host_scalar scalars[HOST_MAX_OPERANDS];
  char refusal[128];
};

/* Zeroed memory that lasts until host_release(). */
void *host_allocate(size_t bytes);
int host_release(void **unused_state);

/* A repeatable number in 0..limit-1. */
int64_t host_random(int64_t limit);

lf_call *host_call(const char *target_name);
void host_set_int(lf_call *call, const char *name, int64_t value);
host_operand *host_find(lf_call *call, const char *name); /* NULL if there is none */

/* Adds a contiguous operand with all bits set, which is a NaN in floats. */
host_operand *host_add(lf_call *call, const char *name, DLDataType dtype, dims shape);

/* Moves an operand to storage that just fits these strides and starts `lead_bytes` early. All bits
 * in its gaps are set. Of elements that share an address, the last wins. */
void host_restride(host_operand *operand, const int64_t *strides, size_t lead_bytes);

/* Whether the gaps are as host_restride() left them. Erases the elements to find out. */
bool host_gaps_intact(const host_operand *operand);

lf_call *host_contiguous_copy(const lf_call *call);

/* Runs "reference", "shape_inputs" or a variant. */
lf_status host_run(lf_call *call, const char *function);

int64_t host_count(const DLTensor *tensor);
void *host_element(const DLTensor *tensor, int64_t row_major_index);

/* Values by row-major index, where a complex element counts as two. */
int64_t host_value_count(const DLTensor *tensor);
double host_get(const DLTensor *tensor, int64_t index); /* floats only */
void host_set(const DLTensor *tensor, int64_t index, double value);

/* Compares all operands: the floats that are written within `ulps` units in the last place of the
 * largest expected value (or of 1), everything else exactly. Returns one that differs, or NULL. */
const char *host_difference(const lf_call *actual, const lf_call *expected, double ulps);

#endif
