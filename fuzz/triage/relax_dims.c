/* Relaxes the clauses on dims and integer scalars. One that cannot go is run at many values, and
 * gets the rule that fits those that pass. Limits that meet then give way to a relation. */
#include "fuzz/triage/proposal_search.h"

#include "oracle/signature/solve.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 192, EVERY_VALUE_TO = 33, FEW_VALUES = 3, CHEAP_VOLUME = 1 << 16 };

typedef struct {
  int64_t value;
  bool passes;
} sample;

typedef struct {
  proposal_tester *tester;
  const proposal *open; /* without a rule for the symbol */
  int symbol;
  binding base;
  bool varies_layouts; /* and the other dims, at each value */
  int count;
  sample samples[MOST_SAMPLES];
} scan;

static bool adopt_rule(proposal_tester *t, proposal *p, int index, dim_rule rule) {
  proposal next = *p;
  next.dims[index] = rule;
  return adopt(t, p, &next, NONE);
}

static bool is_excluded(const dim_rule *r, int64_t value) {
  for (int n = 0; n < r->excluded_count; n++)
    if (r->excluded[n] == value) return true;
  return false;
}

/* The value at which a dim most restricts the others. */
static int64_t tightest_value(const dim_rule *r) {
  int64_t value = r->count      ? r->listed[r->count - 1]
                  : r->has_low  ? r->low
                  : r->has_high ? r->high
                                : max64(r->step + r->remainder, 3);
  while (is_excluded(r, value)) value += max64(r->step, 1);
  return value;
}

static test_result run_layouts(const scan *s, int64_t value) {
  proposal pinned = *s->open;
  pinned.dims[s->symbol] = (dim_rule){.count = 1, .listed = {value}};
  const test_result result = test_briefly(s->tester, &pinned);
  tester_narrow(s->tester, s->open);
  return result;
}

static test_result run_value(const scan *s, int64_t value) {
  const signature *sig = &s->tester->target->sig;
  binding b = s->base;
  b.values[s->symbol].integer = value;
  if (!binding_repair(sig, 1U << s->symbol, 1, &b) || b.values[s->symbol].integer != value)
    return TEST_NOT_RUN;
  const int64_t most = max64(CHEAP_VOLUME, capped_product(largest_volume(sig, &s->base), 3));
  const test_result plain =
      largest_volume(sig, &b) <= most ? test_shape(s->tester, &b) : TEST_NOT_RUN;
  return plain == TEST_PASSED && s->varies_layouts ? run_layouts(s, value) : plain;
}

static void add_sample(scan *s, int64_t value) {
  for (int n = 0; n < s->count; n++)
    if (s->samples[n].value == value) return;
  const test_result result = s->count < MOST_SAMPLES ? run_value(s, value) : TEST_NOT_RUN;
  if (result != TEST_NOT_RUN) s->samples[s->count++] = (sample){value, result == TEST_PASSED};
}

static int by_value(const void *a, const void *b) {
  const int64_t left = ((const sample *)a)->value, right = ((const sample *)b)->value;
  return (left > right) - (left < right);
}

static void take_samples(scan *s, const dim_rule *known) {
  static const int64_t wide[] = {36,  40,  48,  56,   63,   64,   65,   72,   80,  96,
                                 112, 127, 128, 129,  160,  192,  224,  255,  256, 257,
                                 384, 512, 768, 1024, 1025, 2048, 4096, 4097, 8192};
  const proposal_tester *t = s->tester;
  const int_range declared = symbol_range(t->declared, &t->declared->symbols[s->symbol], &s->base);
  const int64_t first =
      declared.low == 0 && t->declared->symbols[s->symbol].sizes ? 1 : declared.low;
  for (int64_t n = 0; n < EVERY_VALUE_TO && first <= declared.high - n; n++)
    add_sample(s, first + n);
  for (int n = 0; n < COUNT_OF(wide); n++)
    if (wide[n] >= declared.low && wide[n] <= declared.high) add_sample(s, wide[n]);
  add_sample(s, tightest_value(known));
  for (int n = t->example_count - 1; n >= 0 && n >= t->example_count - 32; n--)
    add_sample(s, t->examples[n].bound.values[s->symbol].integer);
  qsort(s->samples, (size_t)s->count, sizeof *s->samples, by_value);
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

/* The last value that passes, in steps from one that does towards one that fails. */
static int64_t find_edge(const scan *s, int64_t good, int64_t bad, int64_t step) {
  while (abs64(bad - good) > step) {
    const int64_t middle = good + (bad - good) / step / 2 * step;
    *(run_value(s, middle) == TEST_PASSED ? &good : &bad) = middle;
  }
  return good;
}

/* The rule for the first run of passing values, in steps of `step`. */
static dim_rule fit_range(const scan *s, int first, int64_t step) {
  const int64_t start = s->samples[first].value;
  dim_rule r = {.step = step > 1 ? step : 0, .remainder = (start % step + step) % step};
  for (int n = first - 1; n >= 0 && !r.has_low; n--) {
    r.has_low = (start - s->samples[n].value) % step == 0;
    if (r.has_low) r.low = find_edge(s, start, s->samples[n].value, step);
  }
  int64_t last = start;
  for (const sample *at = s->samples + first; at < s->samples + s->count && !r.has_high; at++) {
    if ((at->value - start) % step) continue;
    r.has_high = !at->passes;
    if (r.has_high) r.high = find_edge(s, last, at->value, step);
    last = at->value;
  }
  return r;
}

/* Whether it passes at the value, or a sample already tells how it does there. */
static bool is_accounted_for(const scan *s, int64_t value) {
  for (int n = 0; n < s->count; n++)
    if (s->samples[n].value == value) return true;
  return run_value(s, value) == TEST_PASSED;
}

/* Stretches the first run over the failing values up to `highest`. False if those are many. */
static bool bridge_holes(const scan *s, int first, int64_t highest, dim_rule *run) {
  const int64_t step = max64(run->step, 1);
  int n = first;
  for (; s->samples[n].value < highest; n++) {
    const int64_t value = s->samples[n].value;
    if (s->samples[n].passes || (highest - value) % step) continue;
    if (run->excluded_count == MOST_EXCLUDED_VALUES || !is_accounted_for(s, value - step) ||
        !is_accounted_for(s, value + step))
      return false;
    run->excluded[run->excluded_count++] = value;
  }
  const dim_rule last = fit_range(s, n, step);
  run->has_high = last.has_high;
  run->high = last.high;
  return true;
}

/* The least step whose multiples all pass while most other values fail, or 0. Where a failure is
 * rare, some of those others pass by chance. */
static int64_t likely_step(const scan *s, int64_t highest) {
  for (int64_t step = 2; step <= min64(highest / 2, 256); step++) {
    int multiples = 0, failed_multiples = 0, failed_others = 0;
    for (const sample *at = s->samples; at < s->samples + s->count; at++) {
      multiples += at->value % step == 0;
      *(at->value % step ? &failed_others : &failed_multiples) += !at->passes;
    }
    if (!failed_multiples) return 2 * failed_others > s->count - multiples ? step : 0;
  }
  return 0;
}

/* Tells whether a rule that fits the samples passes. */
static bool adopt_fit(const scan *s, proposal *p) {
  proposal_tester *t = s->tester;
  const int index = s->symbol;
  dim_rule list = {0};
  int first = NONE, passed = 0;
  int64_t step = 0, highest = 0;
  for (int n = 0; n < s->count; n++) {
    if (!s->samples[n].passes) continue;
    if (first == NONE) first = n;
    highest = s->samples[n].value;
    step = common_divisor(highest - s->samples[first].value, step);
    if (passed++ < MOST_LISTED_VALUES) list.listed[list.count++] = highest;
  }
  if (first == NONE) return false;
  const dim_rule run = fit_range(s, first, max64(step, 1));
  const bool has_holes = run.has_high && run.high < highest;
  dim_rule bridged = run;
  const bool has_few_holes = has_holes && bridge_holes(s, first, highest, &bridged);
  const bool is_few =
      passed == 1 ? run.has_high && run.high == highest && (!run.has_low || run.low == highest)
                  : passed <= FEW_VALUES && step > 1 && run.has_high && run.high == highest;
  if ((has_holes || is_few) && passed == list.count && adopt_rule(t, p, index, list)) return true;
  if (has_few_holes && adopt_rule(t, p, index, bridged)) return true;
  /* A run that ends below the present rule would be a step back. */
  if ((!has_holes || run.high >= tightest_value(&p->dims[index])) && adopt_rule(t, p, index, run))
    return true;
  const dim_rule multiples = {.step = s->varies_layouts ? likely_step(s, highest) : 0};
  return multiples.step && adopt_rule(t, p, index, multiples);
}

static void fit_dim(proposal_tester *t, proposal *p, int index) {
  proposal open = *p;
  open.dims[index] = (dim_rule){0};
  if (!tester_narrow(t, &open)) return;
  const signature *sig = &t->target->sig;
  scan s = {.tester = t, .open = &open, .symbol = index, .base = sig->simplest};
  for (int n = 0; n < sig->symbol_count; n++) {
    const int i = sig->order[n];
    if (!is_integer_symbol(&sig->symbols[i])) continue;
    const int_range allowed = allowed_range(sig, i, &s.base);
    s.base.values[i].integer = clamp64(tightest_value(&p->dims[i]), allowed.low, allowed.high);
  }
  take_samples(&s, &p->dims[index]);
  if (adopt_fit(&s, p) || !p->dims[index].count) return;

  /* A value may pass on the plainest layouts and fail on others, which costs more to find out. */
  tester_narrow(t, &open);
  s.varies_layouts = true;
  s.count = 0;
  take_samples(&s, &p->dims[index]);
  if (!adopt_fit(&s, p)) p->dims[index].is_guess = true;
}

static bool adopt_relation(proposal_tester *t, proposal *p, dim_relation relation, dim_rule right) {
  if (p->relation_count == MOST_RELATIONS) return false;
  proposal next = *p;
  next.dims[relation.right] = right;
  next.relations[next.relation_count++] = relation;
  return adopt(t, p, &next, NONE);
}

static int64_t least_value(const dim_rule *r) {
  if (r->count) return r->listed[0];
  return r->has_low ? r->low : r->remainder ? r->remainder : r->step;
}

/* For a high end of `left` that meets the low end of `right`. Either may be a limit of its own. */
static bool relate_ends(proposal_tester *t, proposal *p, int left, int right) {
  dim_rule freed = p->dims[right];
  freed.has_low = false;
  for (int keeps_high = 0; keeps_high <= p->dims[right].has_low; keeps_high++)
    for (relation_kind kind = RELATION_AT_MOST; kind <= RELATION_LESS; kind++) {
      proposal next = *p;
      if (!keeps_high) {
        next.dims[left].has_high = false;
        next.dims[left].count = 0;
      }
      if (!adopt_relation(t, &next, (dim_relation){kind, left, right}, freed)) continue;
      *p = next;
      return true;
    }
  return false;
}

/* Tries to put `left` in the place of a number in the rule of `right`. */
static bool relate(proposal_tester *t, proposal *p, int left, int right) {
  const dim_rule *a = &p->dims[left], *b = &p->dims[right];
  if ((!a->count && !a->has_high) || !limits_dim(b)) return false;
  const int64_t most = a->count ? a->listed[a->count - 1] : a->high, least = least_value(b);
  dim_rule freed = *b;
  freed.step = 0;
  if (b->step && most > 1 && b->step % most == 0 &&
      adopt_relation(t, p, (dim_relation){RELATION_DIVIDES, left, right}, freed))
    return true;
  if (a->count != 1 || b->count != 1 || most != least)
    return least >= most && least <= most + max64(b->step, 1) && relate_ends(t, p, left, right);
  /* Two dims that each have this one value pass as equal too, so the relation must free both. */
  proposal next = *p;
  if (!adopt_relation(t, &next, (dim_relation){RELATION_EQUAL, left, right}, (dim_rule){0}))
    return false;
  if (!adopt_rule(t, &next, left, (dim_rule){0})) fit_dim(t, &next, left);
  if (next.dims[left].count == 1) return false;
  *p = next;
  return true;
}

static void drop_relations(proposal_tester *t, proposal *p) {
  for (int n = p->relation_count - 1; n >= 0; n--) {
    proposal next = *p;
    next.relations[n] = next.relations[--next.relation_count];
    adopt(t, p, &next, NONE);
  }
}

void relax_dims(proposal_tester *t, proposal *p) {
  const int count = t->declared->symbol_count;
  for (int i = 0; i < count; i++)
    if (limits_dim(&p->dims[i])) adopt_rule(t, p, i, (dim_rule){0});
  for (int i = 0; i < count; i++)
    if (limits_dim(&p->dims[i]) && !adopt_rule(t, p, i, (dim_rule){0})) fit_dim(t, p, i);
  for (int left = 0; left < count; left++) {
    bool related = false;
    for (int right = 0; right < count; right++)
      related |= left != right && relate(t, p, left, right);
    if (related && !adopt_rule(t, p, left, (dim_rule){0})) fit_dim(t, p, left);
  }
  drop_relations(t, p);
}
