/* Works out the dims of a case file from the shapes that it gives, which need not be all of them.
 * First it counts the dims of each group, from the ranks. Then it takes each dim that stands by
 * itself in a given shape, and last it leaves the others to the solver. A dim with '#' may be 1 or
 * missing in a shape, so it counts only where no other shape tells. */
#include "fuzz/case/case_file.h"

/* Counts the groups in a shape that are not `fixed`, and gives the last of them. */
static int open_groups(const operand *o, symbol_set fixed, int *last) {
  symbol_set open = 0;
  for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
    if (t->group == NONE || fixed >> t->group & 1) continue;
    open |= 1U << t->group;
    *last = t->group;
  }
  return __builtin_popcount(open);
}

/* `counted` has the groups whose number of dims is settled. False if the rank cannot be met. */
static bool count_last_group(const signature *sig, const operand *o, int rank, symbol_set *counted,
                             binding *b) {
  int open = NONE, uses = 0;
  open_groups(o, *counted, &open);
  for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
    if (t->group != NONE && t->group == open)
      uses++;
    else
      rank -= term_dims(sig, b, t);
  }
  if (uses == 0 || rank < 0 || rank % uses) return uses == 0 && rank == 0;
  b->groups[sig->symbols[open].group].count = rank / uses;
  *counted |= 1U << open;
  return true;
}

static bool wrong_rank(const signature *sig, const operand *o, const layout *given, error *err) {
  const int fixed_dims = fixed_rank(o);
  error_set(err, "tensors.%s.shape: %s has %d dims, but ", o->name,
            tuple_text(given->shape, given->rank, 1).text, given->rank);
  if (fixed_dims == o->term_count || given->rank < fixed_dims)
    APPEND(err->text, "the signature needs %s%d", fixed_dims < o->term_count ? "at least " : "",
           fixed_dims);
  else
    APPEND(err->text, "the other shapes call for another number in %s", sig->text);
  return false;
}

/* Takes the dims of one given shape that are, or are not, marked with '#'. `taken` has the symbols
 * that such a dim has set before. */
static void take_dims(const signature *sig, const operand *o, const layout *given, bool marked,
                      symbol_set fixed, symbol_set *taken, binding *b) {
  int at = given->rank;
  for (const term *t = o->terms + o->term_count; t-- > o->terms;) {
    const int bare = bare_symbol(sig, t), count = term_dims(sig, b, t);
    at -= count;
    if (bare == NONE || t->broadcasts != marked || fixed >> bare & 1) continue;
    for (int d = 0; d < count; d++) {
      int64_t *value = symbol_values(sig, b, bare) + d;
      if (!(*taken >> bare & 1) || (marked && *value == 1))
        *value = at + d >= 0 ? given->shape[at + d] : 1;
    }
    *taken |= 1U << bare;
  }
}

/* Takes each dim that stands by itself in a given shape. Disagreements show later. */
static void bind_bare_dims(const signature *sig, binding_goal *goal, binding *b) {
  for (int marked = 0; marked < 2; marked++) {
    symbol_set taken = 0;
    for (int i = 0; i < sig->operand_count; i++)
      if (goal->given[i])
        take_dims(sig, &sig->operands[i], goal->given[i], marked, goal->fixed, &taken, b);
    goal->fixed |= taken;
  }
}

/* A group that only starts shapes which may lack dims is as long as the longest of those makes it.
 */
static void count_broadcast_groups(const signature *sig, const binding_goal *goal,
                                   symbol_set counted, binding *b) {
  for (int i = 0; next_operand(sig->flexible, &i); i++) {
    const operand *o = &sig->operands[i];
    if (!goal->given[i] || !may_lack_dims(o) || counted >> o->terms[0].group & 1) continue;
    int rank = goal->given[i]->rank,
        *count = &b->groups[sig->symbols[o->terms[0].group].group].count;
    for (int t = 1; t < o->term_count; t++) rank -= term_dims(sig, b, &o->terms[t]);
    *count = (int)max64(*count, rank);
  }
}

/* An expression that gives one equation for several dims leaves them open. If another tensor would
 * settle them, guessing would replay some other case than was meant. */
static bool check_determined(const signature *sig, const binding_goal *goal, error *err) {
  symbol_set open = ~goal->fixed;
  for (int i = 0; i < sig->symbol_count; i++)
    if (is_scalar(&sig->symbols[i])) open &= ~(1U << i);
  symbol_set unknown = 0;
  for (int round = 0; round < sig->symbol_count; round++) {
    unknown = 0;
    for (int i = 0; i < sig->operand_count; i++)
      for (int t = 0; goal->given[i] && t < sig->operands[i].term_count; t++) {
        const int node = sig->operands[i].terms[t].expr;
        const symbol_set reads = node == NONE ? 0 : sig->exprs[node].symbols & open;
        if (__builtin_popcount(reads) == 1) open &= ~reads;
        unknown |= reads & open;
      }
  }
  const operand *best = NULL;
  int most_settled = 0;
  for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++) {
    int settled = 0;
    for (int t = 0; t < o->term_count; t++) {
      const int bare = bare_symbol(sig, &o->terms[t]);
      settled += bare != NONE && unknown >> bare & 1;
    }
    if (settled <= most_settled) continue;
    best = o;
    most_settled = settled;
  }
  if (!best) return true;
  error_set(err, "tensors: the shapes given leave");
  for (int s = 0, n = 0; s < sig->symbol_count; s++)
    if (unknown >> s & 1) APPEND(err->text, "%s %s", n++ ? " and" : "", sig->symbols[s].name);
  APPEND(err->text, " undetermined; add the shape of '%s'", best->name);
  return false;
}

/* Settles how many dims each group has, trying every split where a shape has two open groups. */
static bool bind_counted(const signature *sig, const binding_goal *goal, symbol_set counted,
                         binding *b, error *err) {
  int ambiguous = NONE;
  for (int round = 0; round <= sig->group_count; round++) {
    ambiguous = NONE;
    for (int i = 0; i < sig->operand_count; i++) {
      const operand *o = &sig->operands[i];
      int last = NONE;
      if (!goal->given[i]) continue;
      if (may_lack_dims(o) && open_groups(o, counted | 1U << o->terms[0].group, &last) == 0)
        continue;
      if (may_lack_dims(o) || open_groups(o, counted, &last) > 1)
        ambiguous = last;
      else if (!count_last_group(sig, o, goal->given[i]->rank, &counted, b))
        return wrong_rank(sig, o, goal->given[i], err);
    }
  }
  if (ambiguous == NONE) {
    binding_goal rest = *goal;
    count_broadcast_groups(sig, goal, counted, b);
    bind_bare_dims(sig, &rest, b);
    return check_determined(sig, &rest, err) &&
           (binding_complete(sig, &rest, b, err) || FAIL_AT(err, "tensors"));
  }
  for (int count = 0; count <= MAX_RANK; count++) {
    error later;
    b->groups[sig->symbols[ambiguous].group].count = count;
    if (bind_counted(sig, goal, counted | 1U << ambiguous, b, count ? &later : err)) return true;
  }
  return false;
}

bool bind_given(const signature *sig, binding_goal *goal, binding *b, error *err) {
  return bind_counted(sig, goal, goal->fixed, b, err);
}
