/* Single elements of any dtype, so that an algorithm needs only one body. */
#ifndef KERNELS_ELEMENT_H
#define KERNELS_ELEMENT_H

#include <layoutfuzz.h>

typedef enum element_type {
  ELEMENT_F32,
  ELEMENT_F64,
  ELEMENT_C64,
  ELEMENT_C128,
  ELEMENT_I32,
  ELEMENT_I64,
  ELEMENT_BOOL
} element_type;

/* An element, widened. The fields that its type does not use are 0. */
typedef struct element_value {
  double real;
  double imaginary;
  uint64_t integer; /* two's complement; unsigned so that sums wrap */
} element_value;

/* For reaching elements at any alignment, in storage of any declared type. */
typedef float loose_f32 __attribute__((aligned(1), may_alias));
typedef double loose_f64 __attribute__((aligned(1), may_alias));
typedef int32_t loose_i32 __attribute__((aligned(1), may_alias));
typedef int64_t loose_i64 __attribute__((aligned(1), may_alias));

/* `dtype` must be one that element_type names. */
element_type element_type_of(DLDataType dtype);
size_t element_bytes(element_type type);

/* Addresses need no alignment. */
element_value element_load(element_type type, const void *address);
void element_store(element_type type, void *address, element_value value);

#endif
