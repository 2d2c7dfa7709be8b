/* Works out the addresses that a kernel uses under each misreading. */
#include "fuzz/triage/misread.h"

const misreading_info MISREADINGS[MISREAD_COUNT] = {
    {"contiguous", "as contiguous",
     "index it through its strides, or make a contiguous copy first. If a fast path was taken, its "
     "test must imply the very layout that it assumes"},
    {"no-offset", "without its offset",
     "start from the first element, which in C is at lf_data(), not from the storage's start"},
    {"unit-last-stride", "with a unit last stride",
     "multiply the innermost index by the last stride, or take this path only when that is 1"},
    {"packed-row-pitch", "with a packed row pitch",
     "step from row to row by the stride, not by the row's length; merge two dims only if the "
     "outer stride is the inner extent times the inner stride"},
    {"dim-order", "in another dim order",
     "take each dim's stride from the tensor; being dense, or not row-major, does not tell the "
     "order"},
    {"32-bit-index", "with 32-bit indices",
     "keep strides, offsets and their products in int64_t, or choose the 32-bit path by the span "
     "and not by the element count"},
    {"no-sign", "with its negative strides made positive", "keep the strides' signs"},
};

static bool pack_pitch(layout *l, int form) {
  const int d = l->rank - 2 - form / 4;
  if (d < 0) return false;
  /* A row that is broadcast, reversed or of one oddly strided element has no pitch to pack. */
  if (l->shape[d + 1] > 1 ? l->strides[d + 1] <= 0 : l->strides[d + 1] != l->item) return true;
  const bool outer_too = form & 1, ignores_inner_stride = form & 2;
  l->strides[d] = l->shape[d + 1] * (ignores_inner_stride ? l->item : l->strides[d + 1]);
  for (int outer = d - 1; outer >= 0 && outer_too; outer--)
    l->strides[outer] = l->shape[outer + 1] * l->strides[outer + 1];
  return true;
}

/* First each swap of two strides, and then each dense order but row-major. */
static bool reorder(layout *l, int form) {
  int dims[MAX_RANK], count = 0;
  for (int d = l->rank - 1; d >= 0; d--)
    if (l->shape[d] > 1) dims[count++] = d;
  for (int a = 0; a < count; a++)
    for (int b = 0; b < a; b++) {
      if (form-- > 0) continue;
      const int64_t kept = l->strides[dims[a]];
      l->strides[dims[a]] = l->strides[dims[b]];
      l->strides[dims[b]] = kept;
      return true;
    }
  if (++form >= 120) return false;
  for (int64_t stride = l->item; count > 0; count--) {
    const int pick = form % count;
    form /= count;
    l->strides[dims[pick]] = stride;
    stride *= l->shape[dims[pick]];
    for (int i = pick; i + 1 < count; i++) dims[i] = dims[i + 1];
  }
  return form == 0;
}

bool mistake_for(const layout *l, misreading kind, int form, mistake *m) {
  *m = (mistake){.as = *l};
  switch (kind) {
  case MISREAD_CONTIGUOUS:
    layout_make_plain(&m->as);
    m->as.offset = l->offset;
    break;
  case MISREAD_NO_OFFSET: m->as.offset = 0; break;
  case MISREAD_UNIT_LAST_STRIDE:
    if (l->rank > 0) m->as.strides[l->rank - 1] = l->item;
    break;
  case MISREAD_PACKED_PITCH: return pack_pitch(&m->as, form);
  case MISREAD_DIM_ORDER: return reorder(&m->as, form);
  case MISREAD_32_BIT:
    m->wrap = form & 1 ? WRAP_UNSIGNED : WRAP_SIGNED;
    m->wrap_unit = form & 2 ? 1 : l->item;
    m->wraps_offset = form & 4;
    return form < 8;
  default:
    for (int d = 0; d < l->rank; d++) m->as.strides[d] = abs64(l->strides[d]);
  }
  return form == 0;
}

int64_t mistaken_address(const mistake *m, int64_t index) {
  const layout *l = &m->as;
  int64_t sum = m->wraps_offset ? l->offset : 0;
  for (int d = l->rank - 1; d >= 0; index /= l->shape[d--]) {
    const int64_t reach = capped_product(abs64(l->strides[d]), index % l->shape[d]);
    sum += l->strides[d] < 0 ? -reach : reach;
  }
  if (m->wrap != WRAP_NONE) {
    const uint32_t low_bits = (uint32_t)(sum / m->wrap_unit);
    sum = (m->wrap == WRAP_SIGNED ? (int32_t)low_bits : (int64_t)low_bits) * m->wrap_unit;
  }
  return sum + (m->wraps_offset ? 0 : l->offset);
}
