#include "oracle/signature/signature.h"

#include <string.h>

#define USUAL_IN_C                                                                                 \
  (TRAIT_PERMUTED | TRAIT_GAPPED | TRAIT_OFFSET | TRAIT_UNIT | TRAIT_REVERSED | TRAIT_HUGE |       \
   TRAIT_EMPTY | TRAITS_SHARING)
#define EXPRESSIBLE_IN_C (TRAITS_ALL & ~TRAITS_OF_FLAGS)

int signature_operand(const signature *sig, const char *name) {
  for (int i = 0; i < sig->operand_count; i++) {
    const char *known = sig->operands[i].name;
    if (known[0] == name[0] && strcmp(known, name) == 0) return i;
  }
  return NONE;
}

bool have_same_operands(const signature *a, const signature *b) {
  bool same = a->operand_count == b->operand_count;
  for (int i = 0; same && i < a->operand_count; i++)
    same = strcmp(a->operands[i].name, b->operands[i].name) == 0;
  return same;
}

int signature_symbol(const signature *sig, const char *name) {
  for (int i = 0; i < sig->symbol_count; i++) {
    const char *known = sig->symbols[i].name;
    if (known[0] == name[0] && strcmp(known, name) == 0) return i;
  }
  return NONE;
}

conventions *c_conventions(void) {
  static conventions rules;
  for (int i = 0; i < MAX_TENSORS; i++) {
    rules.usual[i] = USUAL_IN_C;
    rules.expressible[i] = EXPRESSIBLE_IN_C;
  }
  return &rules;
}
