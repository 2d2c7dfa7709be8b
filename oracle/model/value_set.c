#include "oracle/model/value_set.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void *value_set_reserve(value_set *set, int index, int64_t bytes) {
  if (!set->of[index] || bytes > set->capacity[index]) {
    free(set->of[index]);
    set->capacity[index] = round_up(max64(bytes + bytes / 4, 4096), 64);
    set->of[index] = must(calloc(1, (size_t)set->capacity[index]));
  }
  return set->of[index];
}

void value_set_fit(value_set *set, const signature *sig, const test_case *c) {
  for (int i = 0; i < sig->operand_count; i++)
    value_set_reserve(set, i, tensor_bytes(&c->tensors[i]));
}

void value_set_free(value_set *set) {
  for (int i = 0; i < MAX_TENSORS; i++) free(set->of[i]);
  memset(set, 0, sizeof *set);
}

bool same_outputs(const signature *sig, const test_case *c, const value_set *a,
                  const value_set *b) {
  for (int i = 0; i < sig->operand_count; i++)
    if (is_written(&sig->operands[i]) &&
        memcmp(a->of[i], b->of[i], (size_t)tensor_bytes(&c->tensors[i])) != 0)
      return false;
  return true;
}

phrase index_text(const layout *l, int64_t index) {
  int64_t indices[MAX_RANK] = {0};
  for (int d = l->rank - 1; d >= 0; index /= max64(l->shape[d--], 1))
    indices[d] = index % max64(l->shape[d], 1);
  phrase out = tuple_text(indices, l->rank, 1);
  out.text[0] = '[';
  out.text[strlen(out.text) - 1] = ']';
  return out;
}

static phrase number_text(dtype type, const void *values, int64_t index) {
  const double value = load_real(type, values, index);
  phrase out = {"nan"};
  for (int digits = 6; digits <= 17 && !isnan(value); digits++) {
    unsigned char rounded[8];
    PRINT_TO(out.text, "%.*g", digits, value);
    store_real(type, rounded, 0, strtod(out.text, NULL));
    if (load_real(type, rounded, 0) == value) break;
  }
  return out;
}

phrase element_text(dtype type, const void *values, int64_t index) {
  phrase out;
  if (dtype_is_exact(type)) {
    PRINT_TO(out.text, "%" PRId64, load_integer(type, values, index));
    return out;
  }
  if (DTYPES[type].parts == 1) return number_text(type, values, index);
  const phrase imaginary = number_text(type, values, 2 * index + 1);
  PRINT_TO(out.text, "%s%s%sj", number_text(type, values, 2 * index).text,
           imaginary.text[0] == '-' ? "" : "+", imaginary.text);
  return out;
}
