/* Element types, and access to elements at any alignment.
 * To add a dtype, add its name to the enum below and its row to DTYPES in dtype.c. */
#ifndef ORACLE_TENSOR_DTYPE_H
#define ORACLE_TENSOR_DTYPE_H

#include "support/text.h"

#include <layoutfuzz.h>

enum {
  MAX_ITEM_BYTES = 16, /* of a numeric dtype */
  MAX_OPAQUE_BYTES = 512
};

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
  DTYPE_U32,
  DTYPE_U64,
  DTYPE_F8E4M3,
  DTYPE_F8E5M2,
  DTYPE_COUNT, /* of the numeric dtypes. The opaque ones follow: bytes(1), bytes(2) and so on */
  DTYPE_LIMIT = DTYPE_COUNT + MAX_OPAQUE_BYTES
} dtype;

/* Holds a value of any exact dtype, from INT64_MIN to UINT64_MAX. */
__extension__ typedef __int128 wide_int;

typedef enum {
  KIND_FLOAT,
  KIND_COMPLEX,
  KIND_SIGNED,
  KIND_UNSIGNED,
  KIND_BOOL,
  KIND_OPAQUE
} dtype_kind;

/* An element is one "number", or two if it is complex. Each byte of an opaque one is a number. */
typedef struct {
  const char *name;       /* in signatures and case files */
  const char *c_type;     /* holds one number; for a float of 8 or 16 bits, its bits */
  const char *numpy_name; /* an attribute of `numpy`; NULL if NumPy lacks the type */
  const char *torch_name; /* an attribute of `torch`; NULL if PyTorch lacks the type */
  char struct_format;     /* of one number, for Python's `struct`; 0 if it has none */
  uint8_t code;           /* DLPack's */
  bool lacks_infinity; /* of a float whose highest exponent holds numbers too; an overflow gives NaN
                        */
  dtype_kind kind;
  int64_t bytes; /* of an element */
  int parts;     /* numbers in an element */
  /* Of floating types, real or complex; 0 otherwise. */
  int fraction_bits; /* the significand's bits after the leading one */
  double spacing;    /* from 1 to the next number */
  double roundoff;   /* the largest relative error of one rounding in arithmetic */
  double smallest;   /* the smallest number above 0, which is subnormal */
  double largest;    /* the largest finite number */
  /* Of exact types: integers, bool and opaque bytes. */
  wide_int min, max;
} dtype_info;

extern dtype_info DTYPES[DTYPE_LIMIT]; /* never changed once the program runs */

static inline bool dtype_is_exact(dtype type) { return DTYPES[type].fraction_bits == 0; }
static inline bool dtype_is_bool(dtype type) { return DTYPES[type].kind == KIND_BOOL; }
static inline bool dtype_is_complex(dtype type) { return DTYPES[type].kind == KIND_COMPLEX; }
static inline bool dtype_is_opaque(dtype type) { return type >= DTYPE_COUNT; }
static inline dtype opaque_dtype(int64_t bytes) { return (dtype)(DTYPE_COUNT + bytes - 1); }
static inline int64_t number_bytes(dtype type) {
  return dtype_is_opaque(type) ? 1 : DTYPES[type].bytes >> (DTYPES[type].parts - 1);
}

/* The dtype of the one value that fills a tensor's gaps. An opaque tensor is filled with a byte. */
static inline dtype fill_dtype(dtype type) { return dtype_is_opaque(type) ? DTYPE_U8 : type; }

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

/* A number's place among those of its dtype, in rising order. Both zeros have place 0, and NaN is
 * above infinity. An integer's place is its value. */
wide_int load_place(dtype type, const void *data, int64_t index);
void store_place(dtype type, void *data, int64_t index, wide_int place);
wide_int real_place(dtype type, double value);

phrase integer_text(wide_int value);

#endif
