#include "fuzz/campaign/cause_group.h"

#include <inttypes.h>

enum {
  /* Each of these needs care of its own, whereas one mistake about strides shows in many traits. */
  NOT_OF_STRIDES = TRAIT_SWAPPED | TRAIT_MISALIGNED | TRAIT_READONLY | TRAIT_LAZY | TRAIT_ALIASED,
  /* Code that follows strides needs nothing more for these. */
  SPECIAL_STRIDES = TRAIT_BROADCAST | TRAIT_OVERLAPPING | TRAIT_UNIT
};

/* Sharing memory also gives two operands the same values, and beside another trait it is mostly
 * needed only for that. */
static traits telling_traits(const cause *c) {
  const traits all = cause_traits(c);
  return all == TRAIT_ALIASED ? all : all & ~(traits)TRAIT_ALIASED;
}

static traits traits_of_all_witnesses(const finding *found) {
  traits all = 0;
  for (int i = 0; i < found->count; i++) all |= telling_traits(&found->witnesses[i]->witness.cause);
  return all;
}

json_t *cause_group(const finding *found, const json_t *origin) {
  if (!origin) return NULL;
  const cause *shown = &found->witnesses[0]->witness.cause;
  const traits all = traits_of_all_witnesses(found);
  const char *module = text_at(origin, "compiled_in");
  uint64_t key = hash_add(hash_name(shown->kind, text_at(origin, "key")),
                          telling_traits(shown) & NOT_OF_STRIDES);
  /* Compiled code has no line to tell two faults apart, but their diagnoses do. */
  if (json_object_get(origin, "compiled_in")) key = hash_add(key, (uint64_t)found->label);
  /* Functions of one compiled module that follow all other strides, and are all wrong on the same
   * special ones, owe that to code which they share. */
  if (*module && !shown->kind && all && !(all & ~(traits)SPECIAL_STRIDES))
    key = hash_add(hash_name(0, module), all);
  return json_sprintf("%016" PRIx64, key);
}
