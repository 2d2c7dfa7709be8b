/* Element types, and access to elements at any alignment.
 * To add a dtype, add its name to the enum below and its row to DTYPES in dtype.c. */
#ifndef ORACLE_TENSOR_DTYPE_H
#define ORACLE_TENSOR_DTYPE_H

#include "support/text.h"

#include <layoutfuzz.h>

/* A new dtype goes last, because digests hash these numbers. */
typedef enum {
  DTYPE_F16,
  DTYPE_BF16,
  DTYPE_F32,
  DTYPE_F64,
  DTYPE_C64,
  DTYPE_C128,
  DTYPE_I8,
  DTYPE_U8,
  DTYPE_I16,
  DTYPE_I32,
  DTYPE_I64,
  DTYPE_BOOL,
  DTYPE_U16,
  DTYPE_COUNT
} dtype;

enum { MAX_ITEM_BYTES = 16 };

/* Holds a value of any exact dtype, from INT64_MIN to UINT64_MAX. */
__extension__ typedef __int128 wide_int;

typedef enum { KIND_FLOAT, KIND_COMPLEX, KIND_SIGNED, KIND_UNSIGNED, KIND_BOOL } dtype_kind;

/* An element is one "number", or two if it is complex. */
typedef struct {
  const char *name;       /* in signatures and case files */
  const char *c_type;     /* holds one number; for a 16-bit float, its bits */
  const char *numpy_name; /* an attribute of `numpy`; NULL if NumPy lacks the type */
  const char *torch_name; /* an attribute of `torch`; NULL if PyTorch lacks the type */
  char struct_format;     /* of one number, for Python's `struct`; 0 if it has none */
  uint8_t code;  /* DLPack's */
  dtype_kind kind;
  int64_t bytes; /* of an element */
  int parts;     /* numbers in an element */
  /* Of floating types, real or complex; 0 otherwise. */
  int fraction_bits; /* the significand's bits after the leading one */
  double roundoff;   /* the largest relative error of one rounding */
  double smallest;   /* the smallest number above 0, which is subnormal */
  double largest;    /* the largest finite number */
  /* Of exact types: integers and bool. */
  wide_int min, max;
} dtype_info;

extern const dtype_info DTYPES[DTYPE_COUNT];

static inline bool dtype_is_exact(dtype type) { return DTYPES[type].fraction_bits == 0; }
static inline bool dtype_is_bool(dtype type) { return DTYPES[type].kind == KIND_BOOL; }
static inline int64_t number_bytes(dtype type) {
  return DTYPES[type].bytes >> (DTYPES[type].parts - 1);
}

/* Takes "f32", and as people paste them "F32", "float32", "torch.float32" and "np.float32". */
bool dtype_from_name(const char *name, dtype *type);

/* These work for every dtype. `index` counts numbers, so a complex element has two. A store rounds
 * to nearest even, or for an exact dtype towards 0. */
double load_real(dtype type, const void *data, int64_t index);
void store_real(dtype type, void *data, int64_t index, double value);
double round_to(dtype type, double value);

/* The value of an integer or a bool. */
wide_int load_exact(dtype type, const void *data, int64_t index);

/* These reach the bits of a number of any dtype, as an integer of its width. Loading extends the
 * sign of a signed dtype, so it gives the value of every integer below 2^63. */
int64_t load_integer(dtype type, const void *data, int64_t index);
void store_integer(dtype type, void *data, int64_t index, wide_int value);

phrase integer_text(wide_int value);

#endif
