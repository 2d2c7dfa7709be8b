#include "fuzz/generate/range_ends.h"

#include "oracle/model/relayout.h"
#include "oracle/signature/solve.h"

#include <inttypes.h>
#include <string.h>

static range range_of(const signature *sig, range_end end) {
  if (end.kind == END_OF_VALUES) return sig->operands[end.index].values;
  return end.kind == END_OF_RANK ? sig->symbols[end.index].count : sig->symbols[end.index].values;
}

static const expr *expr_of(const signature *sig, range_end end) {
  const int node = end.high ? range_of(sig, end).high : range_of(sig, end).low;
  return node == NONE ? NULL : &sig->exprs[node];
}

static void add_both(const signature *sig, range_end end, range_end_list *out) {
  for (int high = 0; high < 2; high++) {
    end.high = high;
    if (expr_of(sig, end)) out->items[out->count++] = end;
  }
}

void list_range_ends(const signature *sig, range_end_list *out) {
  out->count = 0;
  for (int i = 0; i < sig->symbol_count; i++) {
    add_both(sig, (range_end){END_OF_SYMBOL, i, false}, out);
    if (sig->symbols[i].kind == SYMBOL_GROUP)
      add_both(sig, (range_end){END_OF_RANK, i, false}, out);
  }
  for (int i = 0; next_operand(sig->inputs, &i); i++)
    add_both(sig, (range_end){END_OF_VALUES, i, false}, out);
}

static double real_end(const signature *sig, range_end end, const binding *b) {
  const real_range r = real_range_of(sig, range_of(sig, end), b);
  return end.high ? r.high : r.low;
}

static int64_t integer_end(const signature *sig, range_end end, const binding *b) {
  const symbol *s = &sig->symbols[end.index];
  const int_range r =
      end.kind == END_OF_RANK ? group_count_range(sig, s, b) : allowed_range(sig, end.index, b);
  return end.high ? r.high : r.low;
}

static bool holds_end(const signature *sig, const test_case *c, const void *values, range_end end) {
  const operand *o = &sig->operands[end.index];
  const case_tensor *t = &c->tensors[end.index];
  const bool exact = dtype_is_exact(t->type);
  const wide_range whole = exact ? integer_values(sig, o, t->type, &c->bound) : (wide_range){0};
  const real_range real = exact ? (real_range){0} : real_values(sig, o, t->type, &c->bound);
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
    if (exact ? load_exact(t->type, values, i) == (end.high ? whole.high : whole.low)
              : load_real(t->type, values, i) == (end.high ? real.high : real.low))
      return true;
  return false;
}

bool case_reaches_end(const signature *sig, const test_case *c, const value_set *inputs,
                      range_end end) {
  const binding *b = &c->bound;
  if (end.kind == END_OF_VALUES) {
    if (is_absent(b, end.index)) return false;
    /* Other styles seldom give exactly the end of a real range, so their values are not searched.
     */
    if (c->style != STYLE_ENDS && !dtype_is_exact(c->tensors[end.index].type)) return false;
    return inputs ? holds_end(sig, c, inputs->of[end.index], end) : c->style == STYLE_ENDS;
  }
  const symbol *s = &sig->symbols[end.index];
  if (s->kind == SYMBOL_REAL) return b->values[end.index].real == real_end(sig, end, b);
  const int64_t wanted = integer_end(sig, end, b);
  if (end.kind == END_OF_RANK) return b->groups[s->group].count == wanted;
  for (int d = 0; d < symbol_value_count(sig, b, end.index); d++)
    if (symbol_values(sig, b, end.index)[d] == wanted) return true;
  return false;
}

int64_t case_elements(const signature *sig, const test_case *c) {
  int64_t most = 0;
  for (int i = 0; i < sig->operand_count; i++)
    most = max64(most, layout_count(&c->tensors[i].layout));
  return most;
}

static bool move_to_end(const signature *sig, range_end end, bool just_inside, rng *r, binding *b) {
  const symbol *s = &sig->symbols[end.index];
  if (s->kind == SYMBOL_REAL) {
    b->values[end.index].real = real_end(sig, end, b);
    return !just_inside;
  }
  const int inwards = end.high ? -1 : 1;
  int64_t value = integer_end(sig, end, b) + (just_inside ? inwards : 0);
  if (s->conditions && s->kind != SYMBOL_GROUP && !symbol_seek(sig, end.index, b, inwards, &value))
    return false;
  const int count = symbol_value_count(sig, b, end.index);
  if (count)
    symbol_values(sig, b, end.index)[s->kind == SYMBOL_GROUP ? rng_below(r, count) : 0] = value;
  return count > 0;
}

/* Gives the dims that depend on the moved one the smallest values that fit it. */
static bool solve_around(const signature *sig, range_end end, binding *b) {
  const binding_goal goal = {.fixed = 1U << end.index, .avoid_empty = true};
  const binding before = *b;
  error ignored;
  if (sig->symbols[end.index].kind == SYMBOL_GROUP || !binding_complete(sig, &goal, b, &ignored))
    return false;
  /* A case cannot be moved to other ranks. */
  memcpy(b->groups, before.groups, sizeof b->groups);
  return true;
}

static void draw_small_case(const signature *sig, range_end end, steering steer, rng *r,
                            test_case *c) {
  uint8_t bytes[MAX_INPUT_BYTES];
  size_t size = decode_size(sig);
  random_bytes(r, bytes, size);
  bytes[SIZE_BYTE] = 0;
  if (end.kind == END_OF_RANK) {
    const literal rank = {LITERAL_RANK, (uint8_t)end.index, .value = end.high ? MAX_RANK : 0};
    memcpy(bytes + size, &rank, sizeof rank);
    size += sizeof rank;
  }
  decode_case(sig, bytes, size, &steer, c);
  c->style = end.kind == END_OF_VALUES ? STYLE_ENDS : STYLE_GRID;
}

/* The time of a call goes with its elements, and with the gaps between them. */
static int64_t cost_of(const signature *sig, const test_case *c) {
  int64_t cost = case_elements(sig, c);
  for (int i = 0; i < sig->operand_count; i++)
    cost = max64(cost, layout_end(&c->tensors[i].layout) / c->tensors[i].layout.item / 4);
  return cost;
}

static bool has_wanted_traits(const signature *sig, const test_case *c, steering steer) {
  for (int i = 0; i < sig->operand_count; i++)
    if ((c->tensors[i].traits & steer.wanted) == steer.wanted) return true;
  return false;
}

bool draw_case_at_end(const signature *sig, range_end end, bool just_inside, steering steer, rng *r,
                      test_case *c) {
  enum { ATTEMPTS = 24 };
  int64_t best = INT64_MAX;
  bool solver_failed = false;
  for (int attempt = 0; attempt < ATTEMPTS && best > LARGE_CASE_ELEMENTS; attempt++) {
    test_case drawn;
    draw_small_case(sig, end, steer, r, &drawn);
    binding bound = drawn.bound;
    if (end.kind == END_OF_SYMBOL) {
      if (!move_to_end(sig, end, just_inside, r, &bound)) continue;
      unseen_dim(sig, &bound, &bound, 0);
      binding repaired = bound;
      if (sig->needs_repair && binding_repair(sig, 1U << end.index, 1, &repaired)) bound = repaired;
      /* The solver is the last resort, as it can take long to find that there is no answer. */
      if (!binding_check(sig, &bound, true, NULL) && attempt >= ATTEMPTS / 2 && !solver_failed &&
          best == INT64_MAX)
        solver_failed = !solve_around(sig, end, &bound);
      if (!case_rebind(sig, &drawn, &bound, NONE, false)) continue;
    }
    const int64_t elements = case_elements(sig, &drawn);
    if (elements > MOST_END_ELEMENTS || cost_of(sig, &drawn) >= best ||
        !has_wanted_traits(sig, &drawn, steer) ||
        !(just_inside || case_reaches_end(sig, &drawn, NULL, end)))
      continue;
    /* An empty case says little, unless the end is 0 itself. */
    if (elements == 0 && end.high) continue;
    best = cost_of(sig, &drawn);
    case_copy(sig, c, &drawn);
  }
  return best != INT64_MAX;
}

bool end_is_possible(const signature *sig, range_end end) {
  test_case c;
  if (end.kind == END_OF_VALUES) return true;
  /* One that is merely too large to try must be reported. */
  const bool is_large = end.kind == END_OF_SYMBOL && sig->symbols[end.index].sizes &&
                        integer_end(sig, end, &sig->simplest) > 128;
  return is_large || draw_case_at_end(sig, end, false, (steering){NONE, 0}, &(rng){0}, &c);
}

phrase range_end_text(const signature *sig, range_end end) {
  const symbol *s = end.kind == END_OF_VALUES ? NULL : &sig->symbols[end.index];
  phrase name, out;
  PRINT_TO(name.text, "%s%s",
           end.kind == END_OF_RANK        ? "the number of dims in *"
           : s && s->kind == SYMBOL_GROUP ? "an extent of *"
                                          : "",
           s ? s->name : sig->operands[end.index].name);
  const expr *e = expr_of(sig, end);
  int64_t whole;
  if (e->symbols)
    PRINT_TO(out.text, "the %s end of %s", end.high ? "high" : "low", name.text);
  else if (end.kind == END_OF_SYMBOL && s->conditions && !e->is_real)
    PRINT_TO(out.text, "%s = %" PRId64, name.text, integer_end(sig, end, &sig->simplest));
  else if (!e->is_real && expr_integer(sig, (int)(e - sig->exprs), &sig->simplest, &whole))
    PRINT_TO(out.text, "%s = %" PRId64, name.text, whole);
  else
    PRINT_TO(out.text, "%s = %.9g", name.text, real_end(sig, end, &sig->simplest));
  return out;
}
