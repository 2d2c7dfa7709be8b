/* Nested loops, written as recursion. From the outermost: symbols, dtypes, the one operand that is
 * not contiguous, its strides, and its offset and alias. */
#include "fuzz/generate/exhaustive.h"

typedef struct {
  const signature *sig;
  bounds within;
  int64_t budget, count;
  case_visitor visit;
  void *context;
  test_case current;
} walk;

static void emit(walk *w) {
  w->current.seed = (uint64_t)w->count++ % 65536;
  if (w->visit) w->visit(&w->current, w->context);
}

static void each_start(walk *w, int index) {
  const operand *o = &w->sig->operands[index];
  case_tensor *t = &w->current.tensors[index];
  const int64_t item = t->layout.item, most_skew = o->allowed & TRAIT_MISALIGNED && item > 1;
  for (int64_t offset = 0; offset <= w->within.offset; offset++)
    for (int64_t skew = 0; skew <= most_skew; skew++)
      for (int alias = NONE; alias < (o->may_alias && !skew ? w->sig->operand_count : 0); alias++) {
        if (alias != NONE && (!(o->may_alias >> alias & 1) ||
                              (is_read(o) && w->current.tensors[alias].type != t->type)))
          continue;
        w->budget--;
        t->alias = alias;
        layout_move_to(&t->layout, offset * item + skew);
        /* The contiguous case has been given once for all operands. */
        if (case_finish(w->sig, &w->current, index, NULL) && t->traits & ~(traits)TRAIT_EMPTY)
          emit(w);
      }
}

static void each_stride(walk *w, int index, int dim) {
  layout *l = &w->current.tensors[index].layout;
  if (dim == l->rank) {
    each_start(w, index);
    return;
  }
  /* 0, 1, -1, 2, and so on: simple layouts first. */
  for (int64_t n = 0; n <= 2 * w->within.stride && w->budget > 0; n++) {
    l->strides[dim] = (n % 2 ? (n + 1) / 2 : -n / 2) * l->item;
    each_stride(w, index, dim + 1);
  }
}

static void each_dtype(walk *w, int choice) {
  const signature *sig = w->sig;
  if (choice < sig->choice_count) {
    for (int option = 0; option < sig->choices[choice].count; option++) {
      for (int i = 0; i < sig->operand_count; i++)
        if (sig->operands[i].choice == choice)
          w->current.tensors[i].type = sig->choices[choice].options[option];
      each_dtype(w, choice + 1);
    }
    return;
  }
  case_make_plain(sig, &w->current);
  emit(w);
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor plain = w->current.tensors[i];
    each_stride(w, i, 0);
    w->current.tensors[i] = plain;
  }
}

/* The bound on ranks does not apply to dims that the signature demands. */
static bool ranks_within(const walk *w) {
  for (const operand *o = w->sig->operands; o < w->sig->operands + w->sig->operand_count; o++) {
    layout now, least;
    operand_shape(w->sig, o, &w->current.bound, &now);
    operand_shape(w->sig, o, &w->sig->simplest, &least);
    if (now.rank > w->within.rank && now.rank > least.rank) return false;
  }
  return true;
}

static void each_symbol(walk *w, int position);

static void each_value(walk *w, int position, int64_t *values, int count, int_range r) {
  if (count == 0) {
    each_symbol(w, position + 1);
    return;
  }
  for (*values = r.low; w->budget-- > 0 && r.low <= r.high; ++*values) {
    each_value(w, position, values + 1, count - 1, r);
    if (*values == r.high) break;
  }
}

static void each_symbol(walk *w, int position) {
  const signature *sig = w->sig;
  binding *b = &w->current.bound;
  if (position == sig->symbol_count) {
    if (binding_check(sig, b, true, NULL) && ranks_within(w)) each_dtype(w, 0);
    return;
  }
  const int index = sig->order[position];
  const symbol *s = &sig->symbols[index];
  if (s->kind == SYMBOL_REAL) {
    const real_range ends = real_range_of(sig, s->values, b);
    for (int end = 0; end <= (ends.high > ends.low); end++) {
      b->values[index].real = end ? ends.high : ends.low;
      each_symbol(w, position + 1);
    }
    return;
  }
  int_range r = symbol_range(sig, s, b);
  /* An expression such as T-100 can start a dim above its own range's low end. */
  const int64_t first = s->kind == SYMBOL_GROUP ? max64(r.low, 1)
                        : s->sizes              ? max64(r.low, sig->simplest.values[index].integer)
                                                : r.low;
  int64_t last;
  if (!__builtin_add_overflow(first, w->within.extent - 1, &last)) r.high = min64(r.high, last);
  if (s->kind != SYMBOL_GROUP) {
    each_value(w, position, &b->values[index].integer, 1, r);
    return;
  }
  const int_range counts = group_count_range(sig, s, b);
  for (int64_t n = counts.low; n <= min64(counts.high, max64(counts.low, w->within.rank)); n++) {
    b->groups[s->group].count = (int)n;
    each_value(w, position, b->groups[s->group].extents, (int)n, r);
  }
}

int64_t enumerate_cases(const signature *sig, bounds within, int64_t most, case_visitor visit,
                        void *context) {
  walk w = {.sig = sig, .within = within, .budget = most, .visit = visit, .context = context};
  w.current.bound = sig->simplest;
  each_symbol(&w, 0);
  return w.budget > 0 ? w.count : -1;
}

bounds choose_bounds(const signature *sig, bounds given) {
  static const bounds ladder[] = {{1, 2, 1, 1}, {2, 2, 2, 1},  {2, 2, 3, 1}, {3, 2, 3, 1},
                                  {3, 2, 4, 1}, {3, 3, 4, 1},  {3, 3, 6, 1}, {3, 3, 9, 1},
                                  {3, 4, 9, 1}, {3, 4, 16, 2}, {4, 5, 20, 2}};
  enum { MOST_LAYOUTS = 500000 };
  bounds chosen = ladder[0];
  for (int i = 0; i < COUNT_OF(ladder); i++) {
    const bounds next = {given.rank < 0 ? ladder[i].rank : given.rank,
                         given.extent < 0 ? ladder[i].extent : given.extent,
                         given.stride < 0 ? ladder[i].stride : given.stride,
                         given.offset < 0 ? ladder[i].offset : given.offset};
    if (i > 0 && enumerate_cases(sig, next, MOST_LAYOUTS, NULL, NULL) < 0) break;
    chosen = next;
  }
  return chosen;
}
