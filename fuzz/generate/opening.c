#include "fuzz/generate/opening.h"

#include "fuzz/generate/draw.h"
#include "oracle/model/values.h"

#include <string.h>

enum { ROUNDS = 6, ATTEMPTS = 32, PASS_SEEDS = 1 << 16 };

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

static bool could_meet(const operand *o, opening_goal g) {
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

static bool meets(const case_tensor *t, opening_goal g) {
  return (t->traits & g.steer.wanted) == g.steer.wanted && (!g.rank || t->layout.rank == g.rank) &&
         (!g.channels_last || is_channels_last(&t->layout));
}

/* "All alike" takes two operands. */
static int operands_needed(opening_goal g) {
  return 1 + (g.steer.operand == NONE && g.steer.wanted);
}

static bool is_met(const signature *sig, const test_case *c, opening_goal g) {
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

static bool is_worth_drawing(const signature *sig, opening_goal g) {
  int able = 0;
  for (int i = 0; i < sig->operand_count; i++)
    able += is_steered(g.steer, i) && could_meet(&sig->operands[i], g);
  return able >= operands_needed(g);
}

/* Blind draws seldom give a high rank. */
static bool rank_literal(const signature *sig, opening_goal g, literal *out) {
  for (int i = 0, dims; g.rank && i < sig->operand_count; i++) {
    const int group = find_group(&sig->operands[i], &dims);
    if (!is_steered(g.steer, i) || group == NONE) continue;
    *out = (literal){.kind = LITERAL_RANK, .index = (uint8_t)group, .value = g.rank - dims};
    return true;
  }
  return false;
}

/* A tensor stays plain if the clauses rule its own layout out. */
static bool take_own_layouts(const signature *sig, const case_tensor *own, test_case *c) {
  for (int n = 0; n < sig->varied_count; n++) {
    case_tensor *t = &c->tensors[sig->varied[n]];
    const case_tensor plain = *t;
    t->layout = own[sig->varied[n]].layout;
    copy_flags(t, &own[sig->varied[n]], 0);
    if (!case_follow(sig, c, sig->varied[n])) *t = plain;
  }
  for (int n = 0; n < sig->varied_count; n++) {
    case_tensor *t = &c->tensors[sig->varied[n]];
    const case_tensor apart = *t;
    t->alias = own[sig->varied[n]].alias;
    if (!case_finish(sig, c, sig->varied[n], NULL)) *t = apart;
  }
  return case_traits(sig, c) & ~(traits)TRAIT_EMPTY;
}

/* For a signature with fixed shapes. False if the form changes too few operands. */
static bool take_form(const signature *sig, opening_goal g, test_case *c) {
  const test_case plain = *c;
  plain_forms forms = {0};
  for (int n = 0; n < sig->varied_count; n++) {
    const int i = sig->varied[n], least_rank = g.form == PLAIN_CHANNELS_LAST ? 3 : 2;
    if (is_steered(g.steer, i) && c->tensors[i].layout.rank >= least_rank &&
        sig->operands[i].allowed & TRAIT_PERMUTED)
      forms.of[i] = (uint8_t)g.form;
  }
  return case_in_plain_forms(sig, &plain, &forms, c) && is_met(sig, c, g);
}

/* As take_form(). A tensor stays plain if the clauses rule the gaps out. */
static bool take_gaps(const signature *sig, opening_goal g, test_case *c) {
  for (int n = 0; n < sig->varied_count; n++) {
    const int i = sig->varied[n];
    const test_case before = *c;
    layout *l = &c->tensors[i].layout;
    if (!is_steered(g.steer, i) || before.tensors[i].traits) continue;
    for (int d = 0; d < l->rank - (g.gaps == GAPS_AFTER_ROWS); d++) l->strides[d] *= 2;
    if (!case_follow(sig, c, i)) *c = before;
  }
  return is_met(sig, c, g);
}

/* Whether no draw can meet the goal, if `c` is any of them. */
static bool is_out_of_reach(const signature *sig, const test_case *c, opening_goal g) {
  if (!has_fixed_shapes(sig) || sig->constrained) return false;
  int able = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    if (sig->choices[sig->operands[i].choice].count > 1) return false;
    /* A tensor may also come by these through an alias, or through another trait. */
    const traits possible = possible_traits(sig, c, i) | (c->tensors[i].traits & TRAIT_EMPTY) |
                            TRAIT_ALIASED | TRAIT_HUGE;
    able += is_steered(g.steer, i) && !(g.steer.wanted & ~possible);
  }
  return able < operands_needed(g);
}

/* Draws until the shapes have room for the goal. */
bool opening_draw(const signature *sig, const opening_goal *wanted, rng *r, test_case *c) {
  const opening_goal g = *wanted;
  if (g.end) return draw_case_at_end(sig, *g.end, g.just_inside, g.steer, r, c);
  if (g.own_layouts || g.form || g.gaps) {
    case_make_simplest(sig, c);
    c->seed = (uint64_t)rng_below(r, PASS_SEEDS);
    if (g.gaps) return take_gaps(sig, g, c);
    return g.form ? take_form(sig, g, c) : take_own_layouts(sig, g.own_layouts, c);
  }
  const size_t fixed = decode_size(sig);
  uint8_t bytes[MAX_INPUT_BYTES];
  literal rank = {0};
  const size_t size = fixed + (rank_literal(sig, g, &rank) ? sizeof rank : 0);
  memcpy(bytes + fixed, &rank, sizeof rank);
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    random_bytes(r, bytes, fixed);
    decode_case(sig, bytes, size, &g.steer, c);
    c->style = g.style;
    /* A kernel does little on an empty case, so that is the last resort unless it is wanted. */
    const bool may_be_empty = g.steer.wanted & TRAIT_EMPTY || attempt >= ATTEMPTS / 2;
    if (is_met(sig, c, g) && (may_be_empty || !is_empty(sig, c))) return true;
    if (attempt == 0 && is_out_of_reach(sig, c, g)) return false;
  }
  return false;
}

static void offer(const opening_pass *pass, opening_goal g) {
  if (is_worth_drawing(pass->sig, g)) pass->visit(&g, pass->context);
}

static void try_on_each_operand(const opening_pass *pass, traits wanted, int rank,
                                bool channels_last) {
  for (int index = NONE; index < pass->sig->operand_count; index++)
    offer(pass, (opening_goal){{index, wanted}, rank, .channels_last = channels_last});
}

/* Tests for a memory format go by rank, and some read the strides of size-1 dims while others skip
 * them. A dense layout with such a stride passes for one format here and for another there. */
static void try_formats(const opening_pass *pass, int round) {
  static const int ranks[] = {4, 3, 5};
  const bool channels_last = round % 3 != 2;
  for (int i = 0; i < COUNT_OF(ranks); i++) {
    try_on_each_operand(pass, TRAIT_PERMUTED | TRAIT_UNIT, ranks[i], channels_last);
    try_on_each_operand(pass, TRAIT_PERMUTED, ranks[i], channels_last);
    try_on_each_operand(pass, TRAIT_UNIT, ranks[i], false);
  }
}

static void try_pairs(const opening_pass *pass) {
  for (int first = 0; first < TRAIT_COUNT; first++)
    for (int second = first + 1; second < TRAIT_COUNT; second++)
      try_on_each_operand(pass, 1U << first | 1U << second, 0, false);
}

static void try_styles(const opening_pass *pass, int round) {
  const traits wanted = round % 2 ? TRAIT_PERMUTED : TRAIT_GAPPED;
  const int end = may_be_nonfinite(pass->sig) ? STYLE_COUNT : STYLE_NONFINITE;
  for (int style = STYLE_GRID + 1; style < end && pass->draws_values; style++)
    for (int index = NONE; index < pass->sig->operand_count; index++)
      offer(pass, (opening_goal){{index, wanted}, .style = (value_style)style});
}

/* The layouts that most often have a path of their own come first, since a slow kernel gets just
 * one case at each end. */
static void try_range_ends(const opening_pass *pass, bool just_inside) {
  static const traits wanted[] = {TRAIT_GAPPED, TRAIT_PERMUTED, TRAIT_REVERSED};
  const range_end_list *ends = pass->ends;
  /* To save time, operands are reversed one at a time only if they cannot be all at once. */
  const bool reverses_all =
      is_worth_drawing(pass->sig, (opening_goal){.steer = {NONE, TRAIT_REVERSED}});
  for (const range_end *end = ends->items; end < ends->items + ends->count; end++) {
    if (just_inside && (end->kind != END_OF_SYMBOL || !end->high)) continue;
    for (int index = NONE; index < pass->sig->operand_count && end->high; index++)
      for (int i = 0; i < COUNT_OF(wanted) - (index != NONE && reverses_all); i++)
        offer(pass, (opening_goal){{index, wanted[i]}, .end = end, .just_inside = just_inside});
    offer(pass, (opening_goal){{NONE, 0}, .end = end, .just_inside = just_inside});
  }
}

/* A slow kernel gets few cases, so the commonest layouts come early. Nearly any fault of one
 * operand shows if all have such a layout at once. Then each has it alone, in case another is
 * refused. */
static void try_everyday(const opening_pass *pass, int index) {
  offer(pass, (opening_goal){{index, TRAIT_GAPPED}, .gaps = GAPS_IN_ROWS});
  offer(pass, (opening_goal){{index, TRAIT_GAPPED}, .gaps = GAPS_AFTER_ROWS});
  offer(pass, (opening_goal){{index, TRAIT_PERMUTED}, .form = PLAIN_COLUMN_MAJOR});
  offer(pass, (opening_goal){.steer = {index, TRAIT_BROADCAST}});
}

/* An example comes with layouts of its own. After those come the two orders that most often have a
 * path to themselves, since a variation has too few cases to meet them by chance. */
static void try_likeliest(const opening_pass *pass) {
  if (pass->own_layouts) offer(pass, (opening_goal){{NONE, 0}, .own_layouts = pass->own_layouts});
  for (int index = NONE; index < pass->sig->operand_count && pass->is_slow; index++)
    try_everyday(pass, index);
  for (int form = pass->is_slow ? PLAIN_CHANNELS_LAST : PLAIN_COLUMN_MAJOR;
       form <= PLAIN_CHANNELS_LAST; form++)
    for (int index = NONE; index < pass->sig->operand_count; index++)
      offer(pass, (opening_goal){{index, TRAIT_PERMUTED}, .form = (plain_form)form});
}

void opening_visit(const opening_pass *pass) {
  for (int round = 0; round < (pass->is_brief ? 1 : ROUNDS); round++) {
    offer(pass, (opening_goal){.steer = {NONE, 0}});
    if (round == 0 && !pass->draws_values) try_likeliest(pass);
    for (int bit = 0; bit < TRAIT_COUNT; bit++) try_on_each_operand(pass, 1U << bit, 0, false);
    try_formats(pass, round);
    try_styles(pass, round);
    if (round < 2) try_range_ends(pass, round == 1);
    if (round % 3 == 2) try_pairs(pass);
  }
}
