/* Searches for the smallest valid binding.
 *
 * Symbols are bound one after another, each after those that its range reads, and each starts at
 * its low end. Raising a symbol can help only if an expression or another range reads it, so only
 * such symbols are varied, by backtracking. Each round lets them go twice as far above their low
 * ends as the round before, so that no large value is tried before the small ones. The search ends
 * when a round has covered every range, or after MOST_TRIES bindings. */
#include "oracle/signature/binding.h"

enum { MOST_TRIES = 1 << 21 };

typedef struct {
  const signature *sig;
  const binding_goal *goal;
  binding *bound;
  error *first_failure; /* the simplest try makes the clearest message */
  int64_t reach;        /* how far above its low end a symbol may go */
  int64_t tries;
  bool cut_short; /* some range went on past `reach` */
  bool any_given; /* the goal has some shape */
} search;

static bool is_solution(search *s) {
  error *err = s->tries++ == 0 ? s->first_failure : NULL;
  if (!binding_check(s->sig, s->bound, !s->any_given, err)) return false;
  for (int i = 0; i < s->sig->operand_count; i++) {
    const layout *given = s->goal->given[i];
    layout l;
    if (!given) continue;
    operand_shape(s->sig, &s->sig->operands[i], s->bound, &l);
    if (layout_same_shape(&l, given)) continue;
    if (err)
      error_set(err, "'%s' has the shape %s, but the signature and the other operands give %s",
                s->sig->operands[i].name, tuple_text(given->shape, given->rank, 1).text,
                tuple_text(l.shape, l.rank, 1).text);
    return false;
  }
  return true;
}

static int64_t lowest(const search *s, const symbol *sym, int_range r) {
  const bool lift = r.low == 0 && r.high > 0 && sym->sizes;
  if (!lift || s->goal->avoid_empty) return r.low + lift;
  /* A tensor that may not be empty also rules out 0. */
  for (const operand *o = s->sig->operands; o < s->sig->operands + s->sig->operand_count; o++)
    for (int t = 0; t < o->term_count && !(o->allowed & TRAIT_EMPTY); t++)
      if (bare_symbol(s->sig, &o->terms[t]) == sym - s->sig->symbols) return 1;
  return 0;
}

static bool bind_from(search *s, int position) {
  const signature *sig = s->sig;
  if (position == sig->symbol_count) return is_solution(s);
  const int index = sig->order[position];
  const symbol *sym = &sig->symbols[index];
  if (s->goal->fixed >> index & 1) return bind_from(s, position + 1);
  if (sym->kind == SYMBOL_REAL) {
    s->bound->values[index].real = real_range_of(sig, sym->values, s->bound).low;
    return bind_from(s, position + 1);
  }
  const int_range r = symbol_range(sig, sym, s->bound);
  const int64_t low = lowest(s, sym, r);
  if (sym->kind == SYMBOL_GROUP) {
    s->bound->groups[sym->group].count =
        (int)min64(group_count_range(sig, sym, s->bound).low, MAX_RANK);
    for (int i = 0; i < MAX_RANK; i++) s->bound->groups[sym->group].extents[i] = low;
    return bind_from(s, position + 1);
  }
  for (int64_t step = 0; s->tries < MOST_TRIES; step++) {
    s->bound->values[index].integer = low + step;
    if (bind_from(s, position + 1)) return true;
    if (!sym->constrained || low + step >= r.high) break;
    if (step == s->reach) {
      s->cut_short = true;
      break;
    }
  }
  return false;
}

bool binding_complete(const signature *sig, const binding_goal *goal, binding *b, error *err) {
  search s = {.sig = sig, .goal = goal, .bound = b, .first_failure = err, .cut_short = true};
  for (int i = 0; i < sig->operand_count; i++) s.any_given |= goal->given[i] != NULL;
  for (; s.cut_short && s.tries < MOST_TRIES; s.reach = 2 * s.reach + 1) {
    s.cut_short = false;
    if (bind_from(&s, 0)) return true;
  }
  return false;
}
