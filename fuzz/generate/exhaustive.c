/* Nested loops, written as recursion. From the outermost: symbols, the forms of tensors that are
 * optional or broadcast, dtypes, the one operand that is not contiguous, its strides, and its
 * offset and alias. */
#include "fuzz/generate/exhaustive.h"

#include "oracle/model/relayout.h"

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

/* Tensors that are tied to this one follow it, and are put back afterwards. */
static void emit_if_valid(walk *w, int index) {
  const bool is_tied = w->sig->constrained >> index & 1;
  test_case before;
  if (is_tied) case_copy(w->sig, &before, &w->current);
  /* The plain case has been given once for all operands. */
  if (case_follow(w->sig, &w->current, index) &&
      w->current.tensors[index].traits & ~(traits)TRAIT_EMPTY)
    emit(w);
  if (is_tied) case_copy(w->sig, &w->current, &before);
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
        layout_move_to(&t->layout, offset * offset_step(o, item) + skew);
        if (!skew) layout_align(o, &t->layout);
        emit_if_valid(w, index);
      }
}

static void each_stride(walk *w, int index, int dim) {
  layout *l = &w->current.tensors[index].layout;
  if (dim == l->rank) {
    each_start(w, index);
    return;
  }
  /* 0, 1, -1, 2, and so on: simple layouts first. A condition's strides take the places of those.
   */
  const layout_set all = case_layouts(w->sig, &w->current);
  int64_t next[2] = {0, -1};
  for (int64_t n = 0; n <= 2 * w->within.stride && w->budget > 0; n++) {
    const int side = n > 0 && n % 2 == 0, direction = side ? -1 : 1;
    if (w->sig->operands[index].conditions &&
        !seek_stride(&all, index, dim, direction, &next[side]))
      continue;
    l->strides[dim] = next[side] * l->item;
    next[side] += direction;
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
    if (!is_absent(&w->current.bound, i)) each_stride(w, i, 0);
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

static void each_form(walk *w, int index);

/* Each set of its dims with '#' that can be 1 instead, from the `first` of its full shape on. */
static void each_broadcast(walk *w, int index, int first) {
  const signature *sig = w->sig;
  const operand *o = &sig->operands[index];
  binding *b = &w->current.bound;
  each_form(w, index + 1);
  int place = 0;
  for (const term *t = o->terms; t < o->terms + o->term_count; t++)
    for (int d = 0; d < term_dims(sig, b, t); d++, place++) {
      if (place < first || !t->broadcasts || symbol_values(sig, b, bare_symbol(sig, t))[d] == 1)
        continue;
      b->ones[index] ^= broadcast_bit(sig, o, t, d);
      each_broadcast(w, index, place + 1);
      b->ones[index] ^= broadcast_bit(sig, o, t, d);
    }
}

static void each_form(walk *w, int index) {
  const signature *sig = w->sig;
  binding *b = &w->current.bound;
  if (!next_operand(sig->flexible, &index)) {
    if ((!sig->flexible || w->budget-- > 0) && binding_check(sig, b, true, NULL) && ranks_within(w))
      each_dtype(w, 0);
    return;
  }
  const operand *o = &sig->operands[index];
  for (int missing = may_lack_dims(o) ? term_dims(sig, b, o->terms) : 0; missing >= 0; missing--) {
    b->missing[index] = (uint8_t)missing;
    if (w->budget > 0) each_broadcast(w, index, missing);
  }
  if (!o->optional) return;
  b->absent |= operand_bit(index);
  each_form(w, index + 1);
  b->absent &= ~operand_bit(index);
}

static void each_symbol(walk *w, int position);

/* The first values that a symbol's conditions allow, or all of those that it lists. */
static void each_allowed_value(walk *w, int position) {
  const int index = w->sig->order[position];
  const symbol *s = &w->sig->symbols[index];
  int64_t *value = &w->current.bound.values[index].integer, left = w->within.extent;
  for (*value = INT64_MIN;
       w->budget-- > 0 && symbol_seek(w->sig, index, &w->current.bound, 1, value); ++*value) {
    if (!s->is_listed && (*value != 0 || !s->sizes) && left-- == 0) break;
    each_symbol(w, position + 1);
    if (*value == INT64_MAX) break;
  }
}

/* The ends of its range, or all of the values that it lists. */
static void each_real(walk *w, int position) {
  const int index = w->sig->order[position];
  double choices[MOST_REAL_CHOICES];
  const int count = real_choices(w->sig, index, &w->current.bound, choices);
  for (int n = 0; n < count; n++) {
    if (n > 0 && (choices[n] == choices[0] || (n < count - 1 && !w->sig->symbols[index].is_listed)))
      continue;
    w->current.bound.values[index].real = choices[n];
    each_symbol(w, position + 1);
  }
}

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
    each_form(w, 0);
    return;
  }
  const int index = sig->order[position];
  const symbol *s = &sig->symbols[index];
  if (s->kind == SYMBOL_REAL || (s->conditions && s->kind != SYMBOL_GROUP)) {
    (s->kind == SYMBOL_REAL ? each_real : each_allowed_value)(w, position);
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
  const int64_t most = max64(sig->simplest.groups[s->group].count, w->within.rank);
  for (int64_t n = counts.low; n <= min64(counts.high, max64(counts.low, most)); n++) {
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
