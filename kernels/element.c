#include "kernels/element.h"

element_type element_type_of(DLDataType dtype) {
  switch (dtype.code) {
  case kDLFloat: return dtype.bits == 32 ? ELEMENT_F32 : ELEMENT_F64;
  case kDLComplex: return dtype.bits == 64 ? ELEMENT_C64 : ELEMENT_C128;
  case kDLInt: return dtype.bits == 32 ? ELEMENT_I32 : ELEMENT_I64;
  default: return ELEMENT_BOOL;
  }
}

size_t element_bytes(element_type type) {
  static const size_t bytes[] = {
      [ELEMENT_F32] = 4, [ELEMENT_F64] = 8, [ELEMENT_C64] = 8,  [ELEMENT_C128] = 16,
      [ELEMENT_I32] = 4, [ELEMENT_I64] = 8, [ELEMENT_BOOL] = 1,
  };
  return bytes[type];
}

element_value element_load(element_type type, const void *address) {
  const loose_f32 *f32 = address;
  const loose_f64 *f64 = address;
  switch (type) {
  case ELEMENT_F32: return (element_value){.real = f32[0]};
  case ELEMENT_F64: return (element_value){.real = f64[0]};
  case ELEMENT_C64: return (element_value){.real = f32[0], .imaginary = f32[1]};
  case ELEMENT_C128: return (element_value){.real = f64[0], .imaginary = f64[1]};
  case ELEMENT_I32: return (element_value){.integer = (uint64_t)(*(const loose_i32 *)address)};
  case ELEMENT_I64: return (element_value){.integer = (uint64_t)(*(const loose_i64 *)address)};
  case ELEMENT_BOOL: break;
  }
  return (element_value){.integer = *(const uint8_t *)address != 0};
}

void element_store(element_type type, void *address, element_value value) {
  loose_f32 *f32 = address;
  loose_f64 *f64 = address;
  switch (type) {
  case ELEMENT_F32: f32[0] = (float)value.real; break;
  case ELEMENT_F64: f64[0] = value.real; break;
  case ELEMENT_C64:
    f32[0] = (float)value.real;
    f32[1] = (float)value.imaginary;
    break;
  case ELEMENT_C128:
    f64[0] = value.real;
    f64[1] = value.imaginary;
    break;
  case ELEMENT_I32: *(loose_i32 *)address = (int32_t)value.integer; break;
  case ELEMENT_I64: *(loose_i64 *)address = (int64_t)value.integer; break;
  case ELEMENT_BOOL: *(uint8_t *)address = value.integer != 0; break;
  }
}
