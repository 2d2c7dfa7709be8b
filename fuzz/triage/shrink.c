/* Makes a failing case smaller. It tries one change at a time and keeps each with which the case
 * still fails: first fewer dims, then smaller extents and scalars, then smaller strides and
 * offsets. It repeats these steps until none of them changes the case. */
#include "fuzz/triage/probe.h"

#include "fuzz/generate/draw.h"
#include "fuzz/worker/variations.h"
#include "oracle/signature/solve.h"
#include "support/json.h"

#include <math.h>
#include <string.h>

static const signature *signature_of(const prober *p) { return &p->file->target->sig; }

/* Adopts the candidate unless it gains a trait, or would also fail with one more operand
 * contiguous. A failure that needs fewer operands may be another bug. */
static bool try_candidate(prober *p, const test_case *candidate) {
  const signature *sig = signature_of(p);
  if (case_hash(sig, candidate) == case_hash(sig, p->subject)) return false;
  for (int i = 0; i < sig->operand_count; i++) {
    const traits had = p->subject->tensors[i].traits, has = candidate->tensors[i].traits;
    if (has & ~had || (had && !has)) return false;
  }
  const test_case kept = *p->subject;
  const outcome kept_outcome = p->outcome;
  if (!probe_adopt(p, candidate)) return false;
  for (int i = 0; i < sig->operand_count; i++) {
    test_case plainer = *candidate;
    case_remove_traits(sig, &plainer, i, TRAITS_ALL);
    if (plainer.tensors[i].traits == candidate->tensors[i].traits || !probe_adopt(p, &plainer))
      continue;
    *p->subject = kept;
    p->outcome = kept_outcome;
    return false;
  }
  return true;
}

/* If the rebuilt case has lost a trait with its dim, this draws the trait again on the other dims.
 */
static bool try_redrawn(prober *p, const test_case *rebuilt) {
  const signature *sig = signature_of(p);
  for (int attempt = 0; attempt < 6; attempt++) {
    test_case candidate = *rebuilt;
    uint8_t details[DETAIL_BYTES];
    random_bytes(&(rng){(uint64_t)attempt}, details, sizeof details);
    bool valid = true, redrawn = false;
    for (int i = 0; i < sig->operand_count && valid; i++) {
      case_tensor *t = &candidate.tensors[i];
      const traits wanted = p->subject->tensors[i].traits & ~(traits)(TRAIT_EMPTY | TRAIT_ALIASED);
      if (!(wanted & ~t->traits)) continue;
      if (wanted & ~possible_traits(sig, &candidate, i)) return false;
      valid = draw_layout(sig, &candidate, i, wanted, details);
      if (valid) case_remove_traits(sig, &candidate, i, ~p->subject->tensors[i].traits);
      redrawn = true;
    }
    if (!redrawn) return false;
    if (valid && try_candidate(p, &candidate)) return true;
  }
  return false;
}

static bool try_binding_alone(prober *p, const binding *bound, int dropped) {
  const signature *sig = signature_of(p);
  test_case rebuilt = *p->subject, narrowed = *p->subject;
  const bool can_rebuild = case_rebind(sig, &rebuilt, bound, dropped, false);
  if (can_rebuild && (try_candidate(p, &rebuilt) || try_redrawn(p, &rebuilt))) return true;
  return case_rebind(sig, &narrowed, bound, dropped, true) &&
         !(can_rebuild && case_hash(sig, &rebuilt) == case_hash(sig, &narrowed)) &&
         try_candidate(p, &narrowed);
}

static bool has_same_shapes(const signature *sig, const test_case *a, const test_case *b) {
  for (int i = 0; i < sig->operand_count; i++)
    if (!layout_same_shape(&a->tensors[i].layout, &b->tensors[i].layout)) return false;
  return true;
}

/* The latest of the cases before this one that has its shapes, or NULL. */
static test_case *earlier_of_same_shapes(const case_file *file) {
  for (int b = file->before_count - 1; b >= 0; b--)
    if (has_same_shapes(&file->target->sig, &file->before[b], &file->c)) return &file->before[b];
  return NULL;
}

/* A kernel may keep its state by shape, so the earlier case of the same shapes changes too. */
static bool try_binding_with_history(prober *p, const binding *bound, int dropped) {
  test_case *earlier = p->subject == &p->file->c ? earlier_of_same_shapes(p->file) : NULL;
  if (!earlier) return false;
  const test_case kept = *earlier;
  for (int keeps_strides = 0; keeps_strides < 2; keeps_strides++) {
    if (case_rebind(signature_of(p), earlier, bound, dropped, keeps_strides) &&
        try_binding_alone(p, bound, dropped))
      return true;
    *earlier = kept;
  }
  return false;
}

static bool try_binding(prober *p, const binding *bound, int dropped) {
  return try_binding_alone(p, bound, dropped) || try_binding_with_history(p, bound, dropped);
}

/* Moves the other symbols as far as a change demands. False if no valid binding is near. */
static bool repair(const signature *sig, symbol_set fixed, binding *b) {
  unseen_dim(sig, b, b, 0);
  return !sig->needs_repair || binding_repair(sig, fixed, -1, b);
}

static bool try_variation(prober *p, const target *smaller) {
  const prober before = *p;
  const case_file kept = *p->file;
  if (!have_same_operands(signature_of(p), &smaller->sig)) return false;
  test_case rebuilt;
  if (!case_in_manner_of(&smaller->sig, p->subject, &rebuilt))
    case_make_simplest(&smaller->sig, &rebuilt);
  p->file->target = smaller;
  outcome why;
  if ((try_candidate(p, &rebuilt) || try_redrawn(p, &rebuilt)) &&
      !is_outside_contract(p->executor, smaller, p->query.variant, &why))
    return true;
  *p->file = kept;
  *p = before;
  return false;
}

/* An example's signature has no dim to lower, so its source makes smaller variations instead. */
static bool lower_example(prober *p) {
  const double end =
      p->executor->deadline > 0 ? fmin(p->deadline, p->executor->deadline) : p->deadline;
  const double left = end - seconds_now();
  if (!p->file->target->can_vary || p->executor->no_variations || p->file->before_count ||
      left <= 0 || !executor_has_time(p->executor))
    return false;
  json_auto_t *reply = ask_for_variations(p->executor, p->file->target, "smaller",
                                          json_pack("{sf}", "seconds", left / 4));
  size_t index;
  const json_t *entry;
  json_array_foreach(json_object_get(reply, "targets"), index, entry) {
    if (try_variation(p, variation_named(p->executor, entry))) return true;
  }
  return false;
}

static bool drop_dims(prober *p) {
  bool changed = false;
  for (int g = 0; g < signature_of(p)->group_count; g++)
    for (int d = p->subject->bound.groups[g].count - 1; d >= 0; d--) {
      binding bound = p->subject->bound;
      drop_group_dim(signature_of(p), &bound, g, d);
      changed |=
          repair(signature_of(p), groups_of(signature_of(p)), &bound) && try_binding(p, &bound, d);
    }
  return changed;
}

/* The integers of a binding, listed so that one index reaches any of them. */
typedef struct {
  int count;
  int64_t *at[MAX_SYMBOLS + MAX_GROUPS * MAX_RANK];
  int64_t low[MAX_SYMBOLS + MAX_GROUPS * MAX_RANK];
} integers;

static integers integers_of(const signature *sig, binding *b) {
  integers list = {0};
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (s->kind == SYMBOL_REAL) continue;
    const bool is_group = s->kind == SYMBOL_GROUP;
    for (int d = 0; d < (is_group ? b->groups[s->group].count : 1); d++) {
      const int64_t low = symbol_range(sig, s, b).low;
      list.low[list.count] = s->sizes ? max64(low, 1) : low;
      list.at[list.count++] = is_group ? &b->groups[s->group].extents[d] : &b->values[i].integer;
    }
  }
  return list;
}

/* Lists numbers from `low` up to below `value`, smallest first. */
static int smaller_numbers(int64_t value, int64_t low, int64_t out[64]) {
  int count = 0;
  if (value <= low) return 0;
  const uint64_t room = (uint64_t)value - (uint64_t)low;
  uint64_t step = 0;
  for (; step < 4 && step < room; step++) out[count++] = low + (int64_t)step;
  for (uint64_t back = room / 2; back > 0 && count < 64; back /= 2)
    if (room - back >= step) out[count++] = value - (int64_t)back;
  return count;
}

static wide_int total_of(const signature *sig, binding *b) {
  const integers list = integers_of(sig, b);
  wide_int total = 0;
  for (int i = 0; i < list.count; i++) total += *list.at[i];
  return total;
}

/* With `together`, all integers that are equal to it move too: a fault may need a square. */
static bool lower_integer(prober *p, int which, bool together) {
  binding bound = p->subject->bound;
  const integers list = integers_of(signature_of(p), &bound);
  if (which >= list.count) return false;
  const int64_t value = *list.at[which];
  bool moves[COUNT_OF(list.at)];
  int moving = 0;
  for (int i = 0; i < list.count; i++) {
    moves[i] = i == which || (together && *list.at[i] == value);
    if (moves[i] && i < which) return false;
    moving += moves[i];
  }
  int64_t smaller[64];
  const int count = together && moving < 2 ? 0 : smaller_numbers(value, list.low[which], smaller);
  const signature *sig = signature_of(p);
  const wide_int before = total_of(sig, &bound);
  wide_int last_tried = before;
  for (int n = 0; n < count; n++) {
    for (int i = 0; i < list.count; i++)
      if (moves[i]) *list.at[i] = smaller[n];
    /* A repair may raise other integers, or give the same binding again. */
    binding repaired = bound;
    if (!repair(sig, groups_of(sig), &repaired)) continue;
    const wide_int total = total_of(sig, &repaired);
    if (total >= before || total == last_tried) continue;
    last_tried = total;
    if (try_binding(p, &repaired, NONE)) return true;
  }
  return false;
}

static bool lower_symbols(prober *p) {
  const signature *sig = signature_of(p);
  bool changed = false;
  for (int which = 0; which < integers_of(sig, &p->subject->bound).count; which++)
    while (lower_integer(p, which, false) || lower_integer(p, which, true)) changed = true;
  for (int i = 0; i < sig->symbol_count; i++) {
    if (sig->symbols[i].kind != SYMBOL_REAL) continue;
    binding bound = p->subject->bound;
    double choices[MOST_REAL_CHOICES];
    if (!real_choices(sig, i, &bound, choices)) continue;
    bound.values[i].real = choices[0];
    changed |= try_binding(p, &bound, NONE);
  }
  return changed;
}

/* Leaves out the optional tensors, and gives the others their full shapes, so that what remains of
 * either is needed. */
static bool simplify_forms(prober *p) {
  const signature *sig = signature_of(p);
  bool changed = false;
  for (int i = 0; next_operand(sig->flexible, &i); i++) {
    binding bound = p->subject->bound;
    bound.absent |= sig->operands[i].optional ? operand_bit(i) : 0;
    unseen_dim(sig, &bound, &bound, 0);
    changed |= bound.absent != p->subject->bound.absent && try_binding(p, &bound, NONE);
    bound = p->subject->bound;
    bound.missing[i] = 0;
    changed |= try_binding(p, &bound, NONE);
    for (uint64_t left = bound.ones[i]; left; left &= left - 1) {
      bound = p->subject->bound;
      bound.ones[i] &= ~(left & -left);
      changed |= try_binding(p, &bound, NONE);
    }
  }
  return changed;
}

static void simplify_values(prober *p) {
  const signature *sig = signature_of(p);
  test_case candidate = *p->subject;
  bool has_extras = false;
  for (case_tensor *t = candidate.tensors; t < candidate.tensors + sig->operand_count; t++) {
    has_extras |= t->values || t->has_fill || t->storage_bytes;
    t->values = NULL;
    t->has_fill = false;
    t->storage_bytes = 0;
  }
  if (has_extras) probe_adopt(p, &candidate);
  for (int choice = 0; choice < sig->choice_count; choice++) {
    candidate = *p->subject;
    for (int i = 0; i < sig->operand_count; i++)
      if (sig->operands[i].choice == choice)
        candidate.tensors[i].type = sig->choices[choice].options[0];
    if (case_rebind(sig, &candidate, &p->subject->bound, NONE, false)) try_candidate(p, &candidate);
  }
}

/* Whether the case fails on the grid, with some seed. */
static bool try_grid(prober *p, int seeds) {
  test_case candidate = *p->subject;
  candidate.style = STYLE_GRID;
  for (int n = 0; n < seeds; n++, candidate.seed = (uint64_t)n - 1)
    if (try_candidate(p, &candidate)) return true;
  return false;
}

/* The grid is the plainest style. Where a fault needs another, it needs some of its values, and a
 * smaller case has those only with some seeds. */
static bool shrink_with_other_seeds(prober *p) {
  enum { SEEDS = 6 };
  if (p->subject->style == STYLE_GRID || try_grid(p, 4)) return false;
  const test_case start = *p->subject;
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    p->subject->seed = hash_add(case_hash(signature_of(p), &start), seed) % 1000;
    const uint64_t untried = case_hash(signature_of(p), p->subject);
    drop_dims(p);
    lower_symbols(p);
    if (case_hash(signature_of(p), p->subject) != untried) return true;
    *p->subject = start;
  }
  return false;
}

static bool same_layout(const layout *a, const layout *b) {
  return a->item == b->item && layout_same_shape(a, b) &&
         !memcmp(a->strides, b->strides, (size_t)a->rank * sizeof *a->strides);
}

static int64_t stride_total(const layout *l) {
  int64_t total = 0;
  for (int d = 0; d < l->rank; d++) total += abs64(l->strides[d]);
  return total;
}

/* Sets a stride, or the start if `dim` is NONE, and with it that of each tensor laid out alike. */
static bool try_number(prober *p, int index, int dim, int64_t bytes) {
  const signature *sig = signature_of(p);
  const layout *model = &p->subject->tensors[index].layout;
  test_case candidate = *p->subject;
  operand_set changed = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    layout *l = &candidate.tensors[i].layout;
    const int64_t start = layout_start(l);
    if (is_absent(&candidate.bound, i) || !same_layout(l, model) ||
        (dim == NONE && start != layout_start(model)))
      continue;
    if (dim != NONE) l->strides[dim] = bytes;
    const layout_set all = case_layouts(sig, &candidate);
    if (dim != NONE && !(candidate.tensors[i].traits & TRAIT_UNIT)) set_usual_unit_strides(&all, i);
    layout_move_to(l, dim == NONE ? bytes : start);
    layout_align(&sig->operands[i], l);
    if (!case_follow(sig, &candidate, i)) return false;
    changed |= sig->operands[i].alike;
  }
  /* A tensor that followed by a clause on strides may have grown, and could then undo this. */
  for (int i = 0; next_operand(sig->operands[index].tied & ~changed, &i); i++)
    if (stride_total(&candidate.tensors[i].layout) > stride_total(&p->subject->tensors[i].layout))
      return false;
  return try_candidate(p, &candidate);
}

static bool lower_number(prober *p, int index, int dim) {
  const layout *l = &p->subject->tensors[index].layout;
  const int64_t item = l->item, now = dim == NONE ? layout_start(l) : l->strides[dim];
  const int64_t elements = abs64(now) / item, sign = now < 0 ? -1 : 1;
  if (dim != NONE && l->shape[dim] < 2) { /* the usual stride is the simplest, whatever its size */
    int64_t usual[MAX_RANK];
    layout_usual_strides(l, usual);
    if (now == usual[dim]) return false;
    if (try_number(p, index, dim, usual[dim])) return true;
  }
  if (now < 0 && try_number(p, index, dim, -now)) return true;
  /* Each small number is tried. A large one is only halved, as trying all would take too long. */
  for (int64_t n = 1; n < min64(elements, 24); n++)
    if (try_number(p, index, dim, sign * n * item + now % item)) return true;
  return elements >= 48 && try_number(p, index, dim, sign * (elements / 2) * item + now % item);
}

static bool lower_layouts(prober *p) {
  bool changed = false;
  for (int i = 0; i < signature_of(p)->operand_count; i++)
    for (int d = p->subject->tensors[i].layout.rank - 1; d >= NONE; d--)
      while (p->subject->tensors[i].traits && lower_number(p, i, d)) changed = true;
  return changed;
}

static void shrink_subject(prober *p) {
  simplify_values(p);
  try_grid(p, 1);
  while (lower_example(p)) continue;
  for (bool changed = true; changed;) {
    changed = drop_dims(p);
    changed |= lower_symbols(p);
    changed |= simplify_forms(p);
    changed |= lower_layouts(p);
    changed = changed || shrink_with_other_seeds(p);
  }
  test_case candidate = *p->subject;
  candidate.seed = 0;
  try_candidate(p, &candidate);
}

void shrink(prober *p) {
  shrink_subject(p);
  for (int b = 0; b < p->file->before_count; b++) {
    p->subject = &p->file->before[b];
    shrink_subject(p);
  }
  p->subject = &p->file->c;
}
