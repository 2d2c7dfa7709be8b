/* Element types, and access to elements at any alignment. */
#ifndef ORACLE_TENSOR_DTYPE_H
#define ORACLE_TENSOR_DTYPE_H

#include <layoutfuzz.h>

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

typedef struct {
  const char *name, *long_name;
  int64_t bytes;
  int parts;        /* numbers in an element: 2 if complex, else 1 */
  uint8_t code;     /* DLPack's */
  double roundoff;  /* the largest relative error of one rounding; 0 for integers and bool */
  double largest;   /* finite value, of a floating type */
  int64_t min, max; /* of an integer type or bool */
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
