/* Element types, and access to elements at any alignment.
 * To add a dtype, add its name to the enum below and its row to DTYPES in dtype.c. */
#ifndef ORACLE_TENSOR_DTYPE_H
#define ORACLE_TENSOR_DTYPE_H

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
  DTYPE_COUNT
} dtype;

enum { MAX_ITEM_BYTES = 16 };

typedef enum { KIND_FLOAT, KIND_COMPLEX, KIND_SIGNED, KIND_UNSIGNED, KIND_BOOL } dtype_kind;

/* An element is one "number", or two if it is complex. */
typedef struct {
  const char *name;       /* in signatures and case files */
  const char *c_type;     /* holds one number; for a 16-bit float, its bits */
  const char *numpy_name; /* an attribute of `numpy`; NULL if NumPy lacks the type */
  const char *torch_name; /* an attribute of `torch`; NULL if PyTorch lacks the type */
  char struct_format;     /* of one number, for Python's `struct`; 0 if it has none */
  const char *long_name;  /* superseded by numpy_name and torch_name */
  dtype_kind kind;
  uint8_t code;  /* DLPack's */
  int64_t bytes; /* of an element */
  int parts;     /* numbers in an element */
  /* Of floating types, real or complex; 0 otherwise. */
  int fraction_bits; /* the significand's bits after the leading one */
  double roundoff;   /* the largest relative error of one rounding */
  double largest;    /* the largest finite number */
  /* Of exact types: integers and bool. */
  int64_t min, max;
} dtype_info;

extern const dtype_info DTYPES[DTYPE_COUNT];

static inline bool dtype_is_exact(dtype type) { return DTYPES[type].roundoff == 0; }

/* Takes "f32", and as people paste them "F32", "float32", "torch.float32" and "np.float32". */
bool dtype_from_name(const char *name, dtype *type);

/* `index` counts numbers, so a complex element has two. Stores round to nearest even. */
double load_real(dtype type, const void *data, int64_t index);
void store_real(dtype type, void *data, int64_t index, double value); /* floating types only */
int64_t load_integer(dtype type, const void *data, int64_t index);    /* exact types only */
void store_integer(dtype type, void *data, int64_t index, int64_t value);

/* Of floating types only. */
double round_to(dtype type, double value);
double smallest_number(dtype type); /* above 0, and so subnormal */

#endif
