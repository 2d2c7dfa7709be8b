/* Feedback for a guided engine beside code coverage: a case's layouts count as edges in the
 * code. */
#include "fuzz/engine/guided.h"

const test_case *run_bytes(loop *l, const uint8_t *bytes, size_t size) {
  test_case *c = loop_next(l);
  decode_next(&l->target->sig, bytes, size, &l->shapes, c);
  for (int i = 0; i < l->target->sig.operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    /* Rewarding huge layouts would fill the corpus with the costliest cases. */
    if (!t->traits || t->traits & TRAIT_HUGE) continue;
    l->count_feature((unsigned)(hash_add((uint64_t)i, t->traits) % FEATURE_COUNT));
    /* Which dim is innermost decides most fast paths. */
    int moving[MAX_RANK];
    const int innermost = layout_moving_dims(&t->layout, moving) ? moving[0] : MAX_RANK;
    const int order = (i * 16 + t->layout.rank) * 16 + innermost;
    l->count_feature((unsigned)(mix64((uint64_t)order) % FEATURE_COUNT));
  }
  loop_run(l);
  return c;
}
