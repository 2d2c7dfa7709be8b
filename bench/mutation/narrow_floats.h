/* f16 and bf16 as bits, rounded to nearest even. Clang 14 has neither type on x86-64. */
#ifndef MUTATION_NARROW_FLOATS_H
#define MUTATION_NARROW_FLOATS_H

#include <math.h>
#include <stdint.h>

typedef union {
  float value;
  uint32_t bits;
} float_bits;

/* These stand for single instructions, so their comparisons should not guide a fuzzer. */
#ifdef __clang__
#define CONVERSION __attribute__((unused, noinline, no_sanitize("coverage", "address"))) static
#else
#define CONVERSION static inline
#endif

CONVERSION float from_f16(uint16_t half) {
  const uint32_t magnitude = half & 0x7fffu;
  float_bits wide = {.bits = (magnitude << 13) + (112u << 23)};
  if (magnitude >= 0x7c00) wide.bits |= 0x7f800000u;
  if (magnitude < 0x400) wide.value = (float)magnitude * 0x1p-24f;
  wide.bits |= (half & 0x8000u) << 16;
  return wide.value;
}

CONVERSION uint16_t to_f16(float value) {
  const float_bits magnitude = {fabsf(value)};
  const uint32_t sign = (float_bits){value}.bits >> 16 & 0x8000u, bits = magnitude.bits;
  if (isnan(value)) return 0x7e00;
  if (magnitude.value >= 65520.0f) return (uint16_t)(sign | 0x7c00);
  if (magnitude.value < 0x1p-14f)
    return (uint16_t)(sign | (uint32_t)lrintf(magnitude.value * 0x1p24f));
  return (uint16_t)(sign | (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13);
}

CONVERSION float from_bf16(uint16_t half) {
  return (float_bits){.bits = (uint32_t)half << 16}.value;
}

CONVERSION uint16_t to_bf16(float value) {
  const uint32_t bits = (float_bits){value}.bits;
  return isnan(value) ? 0x7fc0 : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float through_f16(float value) { return from_f16(to_f16(value)); }
static inline float through_bf16(float value) { return from_bf16(to_bf16(value)); }

#endif
