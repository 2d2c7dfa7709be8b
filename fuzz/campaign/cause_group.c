#include "fuzz/campaign/cause_group.h"

#include <inttypes.h>

enum {
  /* Each of these needs care of its own, whereas one mistake about strides shows in many traits. */
  NOT_OF_STRIDES = TRAIT_SWAPPED | TRAIT_MISALIGNED | TRAIT_READONLY | TRAIT_LAZY | TRAIT_ALIASED,
  /* Code that follows ordinary strides can still fail on these. */
  SPECIAL_STRIDES = TRAIT_BROADCAST | TRAIT_OVERLAPPING | TRAIT_UNIT | TRAIT_FIELD
};

/* Sharing memory also gives two operands the same values, and beside another trait it is mostly
 * needed only for that. */
static traits telling_traits(const cause *c) {
  const traits all = cause_traits(c);
  return all == TRAIT_ALIASED ? all : all & ~(traits)TRAIT_ALIASED;
}

static bool needs_special_strides(const finding *found) {
  for (int i = 0; i < found->count; i++)
    if (!(cause_traits(&found->witnesses[i]->witness.cause) & SPECIAL_STRIDES)) return false;
  return true;
}

json_t *cause_group(const finding *found, const json_t *origin) {
  if (!origin) return NULL;
  const cause *shown = &found->witnesses[0]->witness.cause;
  const char *module = text_at(origin, "compiled_in");
  uint64_t key =
      hash_add(hash_name(0, text_at(origin, "key")), telling_traits(shown) & NOT_OF_STRIDES);
  /* Compiled code has no line to tell two faults apart, but their kinds and diagnoses do. */
  if (*module) key = hash_add(hash_add(key, shown->kind), (uint64_t)found->label);
  /* If functions of one compiled module follow all ordinary strides, and fail on the same special
   * ones, the fault is taken to be in the code through which they all reach their arrays. */
  if (*module && needs_special_strides(found))
    key = hash_add(hash_name(0, module), cause_traits(shown) & SPECIAL_STRIDES);
  return json_sprintf("%016" PRIx64, key);
}
