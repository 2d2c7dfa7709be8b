/* The systematic pass that opens a run, so that no rare layout is left to chance. On each operand
 * alone and on all alike, it tries each trait, the dense formats of each rank, and each pair of
 * traits. It also tries each style of values, and the ends of the declared ranges. */
#include "fuzz/engine/loop.h"

#include <string.h>

enum { ROUNDS = 6, ATTEMPTS = 32 };

#define SLOW_CALL_SECONDS 0.5

typedef struct {
  steering steer;
  int rank; /* or 0 for any */
  bool channels_last;
  value_style style;
  const range_end *end; /* or NULL */
  bool just_inside;     /* that end */
} goal;

typedef struct {
  loop *l;
  uint64_t position;
} pass;

static bool is_steered(steering steer, int index) {
  return steer.operand == NONE || steer.operand == index;
}

/* The last of the operand's groups of dims, or NONE; and how many dims are in no group. */
static int find_group(const operand *o, int *other_dims) {
  int group = NONE;
  *other_dims = 0;
  for (const term *t = o->terms; t < o->terms + o->term_count; t++) {
    if (t->group != NONE) group = t->group;
    *other_dims += t->group == NONE;
  }
  return group;
}

static bool could_meet(const operand *o, goal g) {
  int dims;
  const bool has_group = find_group(o, &dims) != NONE;
  return !(g.steer.wanted & ~o->allowed) &&
         (!g.rank || g.rank == dims || (has_group && g.rank > dims));
}

static bool is_channels_last(const layout *l) {
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving);
  for (int k = 2; k < count; k++)
    if (moving[k] > moving[k - 1]) return false;
  return count > 0 && moving[0] == 1;
}

static bool meets(const case_tensor *t, goal g) {
  return (t->traits & g.steer.wanted) == g.steer.wanted && (!g.rank || t->layout.rank == g.rank) &&
         (!g.channels_last || is_channels_last(&t->layout));
}

/* "All alike" takes two operands. */
static int operands_needed(goal g) { return 1 + (g.steer.operand == NONE && g.steer.wanted); }

static bool is_met(const signature *sig, const test_case *c, goal g) {
  int matching = 0;
  for (int i = 0; i < sig->operand_count; i++)
    matching += is_steered(g.steer, i) && meets(&c->tensors[i], g);
  return matching >= operands_needed(g);
}

static bool is_empty(const signature *sig, const test_case *c) {
  for (int i = 0; i < sig->operand_count; i++)
    if (c->tensors[i].traits & TRAIT_EMPTY) return true;
  return false;
}

static bool is_worth_drawing(const signature *sig, goal g) {
  int able = 0;
  for (int i = 0; i < sig->operand_count; i++)
    able += is_steered(g.steer, i) && could_meet(&sig->operands[i], g);
  return able >= operands_needed(g);
}

/* Blind draws seldom give a high rank. */
static bool rank_literal(const signature *sig, goal g, literal *out) {
  for (int i = 0, dims; g.rank && i < sig->operand_count; i++) {
    const int group = find_group(&sig->operands[i], &dims);
    if (!is_steered(g.steer, i) || group == NONE) continue;
    *out = (literal){.kind = LITERAL_RANK, .index = (uint8_t)group, .value = g.rank - dims};
    return true;
  }
  return false;
}

/* A large case is worth its time once, and again only if the kernel is quick. */
static bool is_too_costly(const loop *l, const test_case *c, const goal *g) {
  const worker_slot *own = l->slot;
  const uint64_t elements = (uint64_t)case_elements(&l->target->sig, c);
  if (elements <= LARGE_CASE_ELEMENTS) return false;
  if (own->slow_elements && 2 * elements >= own->slow_elements) return true;
  const bool was_reached = own->tally.reached[g->end - l->ends.items];
  return (g->just_inside && elements > MOST_END_ELEMENTS / 16) ||
         (was_reached && own->sandbox.limits.cost > SLOW_CALL_SECONDS);
}

static void run_at_end(loop *l, goal g, uint64_t position) {
  test_case *c = loop_next(l);
  rng r = {hash_add(~l->seed, position)};
  if (!draw_case_at_end(&l->target->sig, *g.end, g.just_inside, g.steer, &r, c) ||
      is_too_costly(l, c, &g))
    return;
  l->slot->at_range_end = true;
  loop_run(l);
  l->slot->at_range_end = false;
}

/* Draws until the shapes have room for the goal. */
static void run_goal(loop *l, goal g, uint64_t position) {
  const signature *sig = &l->target->sig;
  const size_t fixed = decode_size(sig);
  test_case *c = loop_next(l);
  uint8_t bytes[MAX_INPUT_BYTES];
  literal rank = {0};
  const size_t size = fixed + (rank_literal(sig, g, &rank) ? sizeof rank : 0);
  memcpy(bytes + fixed, &rank, sizeof rank);
  rng r = {hash_add(~l->seed, position)};
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    random_bytes(&r, bytes, fixed);
    decode_case(sig, bytes, size, &g.steer, c);
    c->style = g.style;
    if (!is_met(sig, c, g)) continue;
    /* A kernel does little on an empty case, so that is the last resort unless it is wanted. */
    if (!(g.steer.wanted & TRAIT_EMPTY) && is_empty(sig, c) && attempt < ATTEMPTS / 2) continue;
    loop_run(l);
    return;
  }
}

static void run_if_mine(pass *p, goal g) {
  loop *l = p->l;
  if (!is_worth_drawing(&l->target->sig, g)) return;
  const bool is_mine = p->position % l->stream_count == l->stream;
  if (++p->position <= l->slot->opening_position || !is_mine) return;
  loop_next(l); /* may end the process, which must not lose this position */
  l->slot->opening_position = p->position;
  (g.end ? run_at_end : run_goal)(l, g, p->position);
}

static void try_on_each_operand(pass *p, traits wanted, int rank, bool channels_last) {
  for (int index = NONE; index < p->l->target->sig.operand_count; index++)
    run_if_mine(p, (goal){{index, wanted}, rank, .channels_last = channels_last});
}

/* Tests for a memory format go by rank, and some read the strides of size-1 dims while others skip
 * them. A dense layout with such a stride passes for one format here and for another there. */
static void try_formats(pass *p, int round) {
  static const int ranks[] = {4, 3, 5};
  const bool channels_last = round % 3 != 2;
  for (int i = 0; i < COUNT_OF(ranks); i++) {
    try_on_each_operand(p, TRAIT_PERMUTED | TRAIT_UNIT, ranks[i], channels_last);
    try_on_each_operand(p, TRAIT_PERMUTED, ranks[i], channels_last);
    try_on_each_operand(p, TRAIT_UNIT, ranks[i], false);
  }
}

static void try_pairs(pass *p) {
  for (int first = 0; first < TRAIT_COUNT; first++)
    for (int second = first + 1; second < TRAIT_COUNT; second++)
      try_on_each_operand(p, 1U << first | 1U << second, 0, false);
}

static void try_styles(pass *p, int round) {
  const traits wanted = round % 2 ? TRAIT_PERMUTED : TRAIT_GAPPED;
  for (int style = STYLE_GRID + 1; style < STYLE_COUNT && !p->l->target->by_example; style++)
    for (int index = NONE; index < p->l->target->sig.operand_count; index++)
      run_if_mine(p, (goal){{index, wanted}, .style = (value_style)style});
}

/* The layouts that most often have a path of their own come first, since a slow kernel gets just
 * one case at each end. */
static void try_range_ends(pass *p, bool just_inside) {
  static const traits wanted[] = {TRAIT_GAPPED, TRAIT_PERMUTED, TRAIT_REVERSED};
  const range_end_list *ends = &p->l->ends;
  /* To save time, operands are reversed one at a time only if they cannot be all at once. */
  const bool reverses_all =
      is_worth_drawing(&p->l->target->sig, (goal){.steer = {NONE, TRAIT_REVERSED}});
  for (const range_end *end = ends->items; end < ends->items + ends->count; end++) {
    if (just_inside && (end->kind != END_OF_SYMBOL || !end->high)) continue;
    for (int index = NONE; index < p->l->target->sig.operand_count && end->high; index++)
      for (int i = 0; i < COUNT_OF(wanted) - (index != NONE && reverses_all); i++)
        run_if_mine(p, (goal){{index, wanted[i]}, .end = end, .just_inside = just_inside});
    run_if_mine(p, (goal){{NONE, 0}, .end = end, .just_inside = just_inside});
  }
}

void run_opening(loop *l) {
  pass p = {l, 0};
  for (int round = 0; round < ROUNDS; round++) {
    run_if_mine(&p, (goal){.steer = {NONE, 0}});
    for (int bit = 0; bit < TRAIT_COUNT; bit++) try_on_each_operand(&p, 1U << bit, 0, false);
    try_formats(&p, round);
    try_styles(&p, round);
    if (round < 2) try_range_ends(&p, round == 1);
    if (round % 3 == 2) try_pairs(&p);
  }
}
