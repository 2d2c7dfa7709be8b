/* Symbols are bound one after another, each after those that its range reads. Each starts at its
 * low end or, for a repair, at its present value, and takes only values that its conditions allow.
 * Moving a symbol can help only if something else reads it, so only such symbols are varied, by
 * backtracking. Each round lets them take twice as many values as the round before, so that no far
 * value is tried before the near ones. The search ends when a round has covered every range, or
 * when its tries are spent. */
#include "oracle/signature/solve.h"

#include "oracle/signature/layout_clauses.h"

enum {
  MOST_TRIES = 1 << 21,
  REPAIR_TRIES = 1 << 13,
  LAYOUT_TRIES = 128 /* what a try counts for if it must look for layouts */
};

typedef struct {
  const signature *sig;
  const binding_goal *goal;
  binding *bound;
  const binding *near;  /* the values to start from, or NULL for the low ends */
  int direction;        /* in which a symbol moves first */
  error *first_failure; /* the simplest try makes the clearest message; may be NULL */
  int64_t reach;        /* how many further values a symbol may take */
  symbol_set moving;    /* the symbols that may take any */
  int64_t tries, most_tries, cost;
  bool cut_short; /* some range went on past `reach` */
  bool any_given; /* the goal has some shape */
} search;

static bool is_solution(search *s) {
  const signature *sig = s->sig;
  error *err = s->tries == 0 ? s->first_failure : NULL;
  s->tries += s->cost;
  for (int i = 0; next_operand(sig->flexible, &i); i++)
    if (s->goal->given[i]) fit_broadcast(sig, i, s->goal->given[i], s->bound);
  if (!s->any_given) unseen_dim(sig, s->bound, s->bound, 0);
  if (!binding_check(sig, s->bound, !s->any_given, err)) return false;
  for (int i = 0; i < sig->operand_count; i++) {
    const layout *given = s->goal->given[i];
    layout l;
    if (!given) continue;
    operand_shape(sig, &sig->operands[i], s->bound, &l);
    if (!layout_same_shape(&l, given))
      return REJECT(err, "'%s' has the shape %s, but the signature and the other operands give %s",
                    sig->operands[i].name, tuple_text(given->shape, given->rank, 1).text,
                    tuple_text(l.shape, l.rank, 1).text);
  }
  return true;
}

static int64_t lowest(const search *s, const symbol *sym, int_range r) {
  if (s->goal->roomy && sym->sizes && r.low < 2 && r.high >= 2) return 2;
  const bool lift = r.low == 0 && r.high > 0 && sym->sizes;
  if (!lift || s->goal->avoid_empty) return r.low + lift;
  /* A tensor that may not be empty also rules out 0. */
  for (const operand *o = s->sig->operands; o < s->sig->operands + s->sig->operand_count; o++)
    for (int t = 0; t < o->term_count && !(o->allowed & TRAIT_EMPTY); t++)
      if (bare_symbol(s->sig, &o->terms[t]) == sym - s->sig->symbols) return 1;
  return 0;
}

static bool bind_from(search *s, int position);

/* For a symbol that has no value. The first try goes on all the same, for its message. */
static bool dead_end(search *s, int position) {
  if (s->tries == 0 && s->first_failure) return bind_from(s, position + 1);
  s->tries++;
  return false;
}

static void set_number(search *s, int index, int64_t value) {
  const int group = s->sig->symbols[index].group;
  if (group == NONE)
    s->bound->values[index].integer = value;
  else
    s->bound->groups[group].count = (int)clamp64(value, 0, MAX_RANK);
}

/* Tries an integer, or a group's count, at `start` and then on either side of it in turn. It stays
 * at or above `least`. */
static bool bind_number(search *s, int position, int64_t start, int64_t least) {
  const int index = s->sig->order[position];
  int64_t next[2] = {start, start}; /* in s->direction, and against it */
  bool open[2] = {true, true};
  int64_t tried = 0;
  for (int side = 0; (open[0] || open[1]) && s->tries < s->most_tries; side = !side) {
    const int direction = side ? -s->direction : s->direction;
    if (side && next[1] == start && tried)
      open[1] &= !__builtin_add_overflow(start, direction, &next[1]);
    open[side] = open[side] && symbol_seek(s->sig, index, s->bound, direction, &next[side]) &&
                 next[side] >= least;
    if (!open[side]) continue;
    if (tried++ > (s->moving >> index & 1 ? s->reach : 0)) {
      s->cut_short = true;
      return false;
    }
    set_number(s, index, next[side]);
    if (bind_from(s, position + 1)) return true;
    if (!s->sig->symbols[index].constrained) return false;
    open[side] = !__builtin_add_overflow(next[side], direction, &next[side]);
  }
  set_number(s, index, start);
  return !tried && dead_end(s, position);
}

static bool bind_real(search *s, int position) {
  const int index = s->sig->order[position];
  const symbol *sym = &s->sig->symbols[index];
  const real_range r = real_range_of(s->sig, sym->values, s->bound);
  double *value = &s->bound->values[index].real, choices[MOST_REAL_CHOICES];
  *value = s->near ? s->near->values[index].real : r.low;
  if (*value >= r.low && *value <= r.high &&
      !broken_condition(s->sig, sym->conditions, &(scope){.bound = s->bound})) {
    if (bind_from(s, position + 1)) return true;
    if (!sym->constrained) return false;
  }
  const int count = real_choices(s->sig, index, s->bound, choices);
  for (int n = 0; n < count && n <= s->reach; n++) {
    *value = choices[n];
    if (bind_from(s, position + 1)) return true;
  }
  s->cut_short |= count > s->reach + 1;
  return !count && dead_end(s, position);
}

static bool bind_group(search *s, int position) {
  const signature *sig = s->sig;
  const symbol *sym = &sig->symbols[sig->order[position]];
  const int_range r = symbol_range(sig, sym, s->bound),
                  counts = group_count_range(sig, sym, s->bound);
  const int own = s->near ? s->near->groups[sym->group].count : 0;
  for (int i = 0; i < MAX_RANK; i++)
    s->bound->groups[sym->group].extents[i] =
        i < own ? clamp64(s->near->groups[sym->group].extents[i], r.low, r.high)
                : lowest(s, sym, r);
  const int64_t roomy = s->goal->roomy ? max64(4 - sig->group_count, 1) : 0;
  const int64_t start = clamp64(s->near ? own : roomy, counts.low, counts.high);
  return bind_number(s, position, start, s->near ? 0 : start);
}

static bool bind_from(search *s, int position) {
  const signature *sig = s->sig;
  if (position == sig->symbol_count) return is_solution(s);
  const int index = sig->order[position];
  const symbol *sym = &sig->symbols[index];
  if (s->goal->fixed >> index & 1)
    return broken_condition(sig, sym->conditions, &(scope){.bound = s->bound})
               ? dead_end(s, position)
               : bind_from(s, position + 1);
  if (sym->kind == SYMBOL_REAL) return bind_real(s, position);
  if (sym->kind == SYMBOL_GROUP) return bind_group(s, position);
  const int_range r = allowed_range(sig, index, s->bound);
  const int64_t low = r.low > r.high ? symbol_range(sig, sym, s->bound).low : lowest(s, sym, r);
  const int64_t start = s->near ? clamp64(s->near->values[index].integer, r.low, r.high) : low;
  return bind_number(s, position, start, min64(start, low));
}

static bool run_search(search *s) {
  const signature *sig = s->sig;
  s->cost = 1;
  for (int i = 0; i < sig->operand_count; i++) {
    s->any_given |= s->goal->given[i] != NULL;
    if (has_stride_clauses(&sig->operands[i])) s->cost = LAYOUT_TRIES;
  }
  bool cut_short = true;
  for (int64_t reach = 0; cut_short && s->tries < s->most_tries; reach = 2 * reach + 1) {
    s->cut_short = false;
    s->reach = reach;
    s->moving = ~(symbol_set)0;
    if (bind_from(s, 0)) return true;
    cut_short = s->cut_short;
    /* A clause on a pitch mostly needs one dim to go far, and layouts are slow to try. */
    s->reach = 16 * reach + 15;
    for (int n = sig->symbol_count - 1; s->cost > 1 && cut_short && n >= 0; n--) {
      s->moving = 1U << sig->order[n];
      if (bind_from(s, 0)) return true;
    }
  }
  return false;
}

bool binding_complete(const signature *sig, const binding_goal *goal, binding *b, error *err) {
  return run_search(
      &(search){sig, goal, b, .direction = 1, .first_failure = err,
                .most_tries = goal->most_tries ? min64(goal->most_tries, MOST_TRIES) : MOST_TRIES});
}

bool binding_repair(const signature *sig, symbol_set fixed, int direction, binding *b) {
  const binding near = *b;
  const binding_goal goal = {.fixed = fixed, .avoid_empty = true};
  return run_search(&(search){sig, &goal, b, &near, direction, .most_tries = REPAIR_TRIES});
}
