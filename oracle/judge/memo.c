#include "oracle/judge/memo.h"

enum { MOST_KEPT_BYTES = 1 << 20 }; /* of one tensor */

static bool same_symbols(const signature *sig, const binding *a, const binding *b) {
  for (int i = 0; i < sig->symbol_count; i++) {
    const int group = sig->symbols[i].group;
    if (sig->symbols[i].kind != SYMBOL_GROUP) {
      if (a->values[i].integer != b->values[i].integer) return false;
    } else if (a->groups[group].count != b->groups[group].count ||
               memcmp(a->groups[group].extents, b->groups[group].extents,
                      (size_t)a->groups[group].count * sizeof(int64_t)) != 0) {
      return false;
    }
  }
  return a->absent == b->absent;
}

bool memo_is_of(const memo *m, const signature *sig, const test_case *c) {
  if (!m->is_valid || m->of.seed != c->seed || m->of.style != c->style) return false;
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *kept = &m->of.tensors[i], *t = &c->tensors[i];
    if (t->values || t->type != kept->type || !layout_same_shape(&t->layout, &kept->layout))
      return false;
  }
  return same_symbols(sig, &m->of.bound, &c->bound);
}

void memo_restart(memo *m, const signature *sig, const test_case *c, const value_set *inputs) {
  m->is_valid = m->is_on && inputs;
  for (int i = 0; i < sig->operand_count; i++)
    m->is_valid &= !c->tensors[i].values && tensor_bytes(&c->tensors[i]) <= MOST_KEPT_BYTES;
  m->has_inputs = m->is_valid;
  m->in_expected = NONE;
  for (int v = 0; v < MAX_VARIANTS; v++)
    m->oracles[v].has_results = m->oracles[v].takes_bold_values = false;
  if (!m->is_valid) return;
  case_copy(sig, &m->of, c);
  copy_values(c, sig->inputs, &m->inputs, inputs);
}

void memo_free(memo *m) {
  value_set_free(&m->inputs);
  for (int v = 0; v < MAX_VARIANTS; v++) value_set_free(&m->oracles[v].results);
}
