#include "oracle/model/value_set.h"

#include "support/files.h"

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

value_set *copy_values(const test_case *c, operand_set which, value_set *to,
                       const value_set *from) {
  for (int i = 0; next_operand(which, &i); i++) {
    const int64_t bytes = tensor_bytes(&c->tensors[i]);
    memcpy(value_set_reserve(to, i, bytes), from->of[i], (size_t)bytes);
  }
  return to;
}

operand_set differing_values(const test_case *c, operand_set which, const value_set *a,
                             const value_set *b) {
  operand_set found = 0;
  for (int i = 0; next_operand(which, &i); i++)
    if (memcmp(a->of[i], b->of[i], (size_t)tensor_bytes(&c->tensors[i])) != 0)
      found |= operand_bit(i);
  return found;
}

uint64_t hash_values(uint64_t hash, const test_case *c, operand_set which, const value_set *set) {
  for (int i = 0; next_operand(which, &i); i++)
    hash = hash_add(hash, content_hash(set->of[i], (size_t)tensor_bytes(&c->tensors[i])));
  return hash;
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
    PRINT_TO(out.text, "%.*g", digits, value);
    if (round_to(type, strtod(out.text, NULL)) == value) break;
  }
  return out;
}

static phrase bytes_text(const unsigned char *bytes, int64_t count) {
  enum { MOST_SHOWN = 20 };
  phrase out = {"0x"};
  for (int64_t i = 0; i < min64(count, MOST_SHOWN); i++) APPEND(out.text, "%02x", bytes[i]);
  if (count > MOST_SHOWN) APPEND(out.text, "...");
  return out;
}

phrase element_text(dtype type, const void *values, int64_t index) {
  const int64_t item = DTYPES[type].bytes;
  if (dtype_is_opaque(type)) return bytes_text((const unsigned char *)values + index * item, item);
  if (dtype_is_exact(type)) return integer_text(load_exact(type, values, index));
  if (DTYPES[type].parts == 1) return number_text(type, values, index);
  phrase out;
  const phrase imaginary = number_text(type, values, 2 * index + 1);
  PRINT_TO(out.text, "%s%s%sj", number_text(type, values, 2 * index).text,
           imaginary.text[0] == '-' ? "" : "+", imaginary.text);
  return out;
}
