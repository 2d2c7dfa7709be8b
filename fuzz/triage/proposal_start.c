/* Looks for any proposal that passes. Each guess allows one form of layout for each tensor, aligned
 * and with room to read past its end, and either any shape or a single one. */
#include "fuzz/triage/proposal_search.h"

#include "oracle/signature/solve.h"

enum {
  FORM_ROWS,
  FORM_COLUMNS,
  FORM_CHANNELS,
  FORM_PITCHED_ROWS,
  FORM_PITCHED_COLUMNS,
  FORM_DECLARED,
  FORM_COUNT
};
enum { MIXED_FORMS = 40, MIXED_GUESSES = 240, FIRST_OVERREAD = 1024, MOST_VOLUME = 1 << 18 };

/* Multiples of many widths come first. 1 is missing, as any layout of it is plain. */
static const int64_t EXTENTS[] = {64, 32, 16, 8, 48, 128, 4, 12, 80, 256, 3, 7, 5, 2};

typedef struct {
  proposal_tester *tester;
  unsigned forms[MAX_TENSORS]; /* a bit for each that agrees with the declared clauses */
  proposal ordered;            /* only its `sorted` and `distinct` are set */
  bool can_order;
} guesser;

stride_rule pitched_strides(const signature *sig, int index, int unit_term) {
  const operand *o = &sig->operands[index];
  stride_rule r = {
      .has_unit = true, .leading = leading_term(o, unit_term) != NONE, .unit_term = unit_term};
  for (int t = 0; t < o->term_count; t++)
    if (t != unit_term && can_name_stride(o, t))
      r.multiples[t] = largest_item(sig, o) < 4 ? 256 : 64;
  return r;
}

static bool strict_rule(const signature *sig, int index, int form, tensor_rule *r) {
  const operand *o = &sig->operands[index];
  *r = (tensor_rule){.forbidden = o->allowed,
                     .alignment = o->allowed & TRAIT_MISALIGNED ? 0 : MAX_ALIGNMENT,
                     .overread = is_read(o) ? FIRST_OVERREAD : 0};
  if (form == FORM_ROWS) return true;
  if (form == FORM_DECLARED) {
    r->forbidden &= ~(traits)(TRAIT_PERMUTED | TRAIT_GAPPED);
    return has_stride_clauses(o);
  }
  if (form != FORM_PITCHED_ROWS) r->forbidden &= ~(traits)TRAIT_PERMUTED;
  if (form == FORM_COLUMNS || form == FORM_CHANNELS) {
    r->strides.order = form == FORM_COLUMNS ? ORDER_COLUMN_MAJOR : ORDER_CHANNELS_LAST;
    return o->allowed & TRAIT_PERMUTED &&
           (has_groups(o) || o->term_count >= 2 + (form == FORM_CHANNELS));
  }
  const int unit_term = form == FORM_PITCHED_ROWS ? o->term_count - 1 : 0;
  if (leading_term(o, unit_term) == NONE) return false;
  r->forbidden &= ~(traits)TRAIT_GAPPED;
  r->strides = pitched_strides(sig, index, unit_term);
  return o->allowed & TRAIT_GAPPED;
}

static void list_choices(guesser *g) {
  const signature *sig = g->tester->declared;
  for (int n = 0; n < sig->varied_count; n++) {
    const int i = sig->varied[n];
    for (int form = 0; form < FORM_COUNT; form++) {
      proposal alone = {0};
      if (strict_rule(sig, i, form, &alone.tensors[i]) && tester_narrow(g->tester, &alone))
        g->forms[i] |= 1U << form;
    }
    if (!is_read(&sig->operands[i]) || g->tester->target->by_example) continue;
    tensor_rule *r = &g->ordered.tensors[i];
    r->sorted = true;
    r->sorted = tester_narrow(g->tester, &g->ordered);
    r->distinct = true;
    r->distinct = tester_narrow(g->tester, &g->ordered);
    g->can_order |= r->sorted || r->distinct;
  }
}

static int draw_form(rng *r, unsigned forms) {
  /* A pitched form allows nothing but gaps that the dense one does not, so it is seldom needed. */
  const unsigned dense = forms & ~(1U << FORM_PITCHED_ROWS | 1U << FORM_PITCHED_COLUMNS);
  if (dense && !rng_one_in(r, 4)) forms = dense;
  for (int64_t skip = rng_below(r, __builtin_popcount(forms)); skip > 0; skip--) forms &= forms - 1;
  return __builtin_ctz(forms);
}

/* Gives each tensor `form` if it can have it, or one at random if that is NONE. */
static proposal with_forms(const guesser *g, int form, rng *r) {
  const signature *sig = g->tester->declared;
  proposal p = {0};
  for (int i = 0; i < sig->operand_count; i++) {
    const unsigned forms = g->forms[i];
    if (!forms) continue;
    const int own = form == NONE        ? draw_form(r, forms)
                    : forms >> form & 1 ? form
                                        : __builtin_ctz(forms);
    strict_rule(sig, i, own, &p.tensors[i]);
  }
  return p;
}

/* Allows only the shape that is nearest to `extent` in every dim or, if that is 0, a random one. */
static bool fix_shape(const guesser *g, int64_t extent, rng *r, proposal *p) {
  if (!tester_narrow(g->tester, p)) return false;
  const signature *sig = &g->tester->target->sig;
  binding b = sig->simplest;
  for (int n = 0; n < sig->symbol_count; n++) {
    const int i = sig->order[n];
    if (!is_integer_symbol(&sig->symbols[i])) continue;
    const int_range allowed = allowed_range(sig, i, &b);
    const int64_t wanted = extent ? extent : RNG_PICK(r, EXTENTS);
    b.values[i].integer = clamp64(wanted, allowed.low, allowed.high);
  }
  if (!binding_repair(sig, 0, 1, &b) || largest_volume(sig, &b) > MOST_VOLUME) return false;
  for (int i = 0; i < sig->symbol_count; i++)
    if (is_integer_symbol(&sig->symbols[i]))
      p->dims[i] = (dim_rule){.count = 1, .listed = {b.values[i].integer}, .is_guess = true};
  return true;
}

enum { ANY_SHAPE = -1, RANDOM_SHAPE = 0 };

/* Tries it with any values, and then with ordered ones. */
static bool try_guess(const guesser *g, int form, int64_t extent, rng *r, proposal *found) {
  const proposal forms = with_forms(g, form, r);
  for (int ordered = 0; ordered <= g->can_order && !g->tester->ran_out; ordered++) {
    proposal p = forms;
    for (int i = 0; ordered && i < MAX_TENSORS; i++) {
      p.tensors[i].sorted = g->ordered.tensors[i].sorted;
      p.tensors[i].distinct = g->ordered.tensors[i].distinct;
    }
    if ((extent == ANY_SHAPE || fix_shape(g, extent, r, &p)) && adopt(g->tester, found, &p, NONE))
      return true;
  }
  return false;
}

static bool try_forms(const guesser *g, int64_t extent, int mixed, rng *r, proposal *found) {
  unsigned possible = 1;
  for (int i = 0; i < MAX_TENSORS; i++) possible |= g->forms[i];
  for (int form = 0; form < FORM_COUNT; form++)
    if (possible >> form & 1 && try_guess(g, form, extent, r, found)) return true;
  for (int n = 0; n < mixed && possible > 1; n++)
    if (try_guess(g, NONE, extent, r, found)) return true;
  return false;
}

bool find_strict_proposal(proposal_tester *t, proposal *p) {
  guesser g = {.tester = t};
  list_choices(&g);
  /* The same guesses in every search, since the tester remembers those that failed. */
  rng r = {1};
  if (try_forms(&g, ANY_SHAPE, MIXED_FORMS, &r, p)) return true;
  for (int n = 0; n < COUNT_OF(EXTENTS); n++)
    if (try_forms(&g, EXTENTS[n], n < 4 ? MIXED_FORMS / 2 : 0, &r, p)) return true;
  for (int n = 0; n < MIXED_GUESSES; n++)
    if (try_guess(&g, n % 2 ? NONE : FORM_ROWS, RANDOM_SHAPE, &r, p)) return true;
  return false;
}
