/* Tests each misreading by experiment.
 *
 * The case is run several times, with other values each time and a known value in its gaps. To test
 * a misreading, the inputs are read through its mistaken addresses, the oracle computes from those,
 * and the outputs are written through its addresses. It is confirmed if that gives what the kernel
 * gave in every run. */
#include "fuzz/triage/find_misreadings.h"

#include "oracle/judge/sharing.h"
#include "oracle/model/relayout.h"

#include <string.h>

enum { MOST_ELEMENTS = 1 << 19 };
enum { EXPERIMENT_RUNS = 8 }; /* with other values each, so that no match is a coincidence */

typedef struct {
  executor *executor;
  const witness *witness;
  int run_count; /* of the runs that failed */
  struct {
    test_case varied; /* the case, with this run's seed and gaps */
    outcome outcome;
    case_values values;
  } runs[EXPERIMENT_RUNS];
} experiment;

/* An ordinary value that the operand may hold, so that the oracle accepts what is misread. */
static void choose_fill(const signature *sig, test_case *c, int index, int run) {
  const operand *o = &sig->operands[index];
  case_tensor *t = &c->tensors[index];
  if (dtype_is_exact(t->type)) {
    const wide_range r = integer_values(sig, o, t->type, &c->bound);
    const int usual = run == 1 ? 0 : 41 + run;
    store_integer(fill_dtype(t->type), t->fill, 0,
                  usual < r.low    ? r.low
                  : usual > r.high ? r.high
                                   : usual);
  } else {
    const real_range r =
        o->values.low == NONE ? (real_range){-3, 5} : real_range_of(sig, o->values, &c->bound);
    for (int part = 0; part < DTYPES[t->type].parts; part++)
      store_real(t->type, t->fill, part,
                 r.low + (r.high - r.low) * (1 + 2 * run) / (2 * EXPERIMENT_RUNS));
  }
  t->has_fill = true;
  /* Room for any misreading to stay in memory that can be read. */
  t->storage_bytes = 2 * max64(layout_end(&t->layout), tensor_bytes(t)) + 64;
}

/* Runs `c`, a variation of the witness's case, with known values in its gaps. */
static experiment *experiment_new(executor *ex, const witness *w, const test_case *c) {
  const signature *sig = &w->file.target->sig;
  experiment *e = must(calloc(1, sizeof *e));
  e->executor = ex;
  e->witness = w;
  /* A large case needs fewer runs, as its many elements make a chance match unlikely. */
  for (int run = 0; run < (total_elements(sig, c) > 4096 ? 2 : EXPERIMENT_RUNS); run++) {
    case_file file = w->file;
    file.c = *c;
    file.c.seed += (uint64_t)run;
    for (int i = 0; i < sig->operand_count; i++) {
      if (run > 0) file.c.tensors[i].values = NULL;
      if (w->cause.needed[i]) choose_fill(sig, &file.c, i, run);
    }
    query q = witness_query(w, RIGOUR_GLANCE);
    q.first_pass = 1; /* in this pass the memory before the storage can be read too */
    q.values = &e->runs[e->run_count].values;
    outcome *out = &e->runs[e->run_count].outcome;
    executor_judge(ex, &file, q, out);
    e->runs[e->run_count].varied = file.c;
    e->run_count += is_failure(out->verdict) && !out->on_copy && !out->target_bug;
  }
  return e;
}

/* Reads a tensor through the mistake, or writes it so. `elements` are the true ones. */
static void move_through(const case_tensor *t, const mistake *m, char *elements, char *mistaken,
                         bool write) {
  const int64_t count = layout_count(&t->layout);
  const size_t item = (size_t)t->layout.item;
  AUTO_FREE placed *map = in_memory_order(&t->layout);
  for (int64_t i = 0; i < count; i++) {
    const placed *hit =
        bsearch(&(placed){mistaken_address(m, i), 0}, map, (size_t)count, sizeof *map, by_address);
    char *element = hit ? elements + (size_t)hit->index * item : NULL;
    if (write && element) memcpy(element, mistaken + (size_t)i * item, item);
    if (!write)
      memcpy(mistaken + (size_t)i * item, element ? element : (const char *)t->fill, item);
  }
}

static bool uses_address(const layout *l, const mistake *m, int64_t position) {
  for (int64_t i = 0, count = layout_count(l); i < count; i++) {
    const int64_t address = mistaken_address(m, i);
    if (position >= address && position < address + l->item) return true;
  }
  return false;
}

static bool differs(const layout *l, const mistake *m) {
  for (int64_t i = 0, count = layout_count(l); i < count; i++)
    if (mistaken_address(m, i) != true_address(l, i)) return true;
  return false;
}

static bool strayed_in(const outcome *out, int index) {
  return is_stray(out->verdict) && out->operand == index && out->position != UNKNOWN_POSITION;
}

/* What the outputs would hold had the kernel been right but for the mistakes. */
static bool predict(const experiment *e, int run, uint32_t operands, const mistake *mistakes,
                    value_set *predicted) {
  const target *t = e->witness->file.target;
  const test_case *c = &e->runs[run].varied;
  const value_set *inputs = &e->runs[run].values.inputs;
  case_file plain = {.target = t, .c = *c};
  case_in_plain_forms(&t->sig, c, &e->runs[run].outcome.plain, &plain.c);
  value_set_fit(predicted, &t->sig, c);
  for (int i = 0; i < t->sig.operand_count; i++) {
    if (!is_read(&t->sig.operands[i])) continue;
    if (operands >> i & 1)
      move_through(&c->tensors[i], &mistakes[i], inputs->of[i], predicted->of[i], false);
    plain.c.tensors[i].values = operands >> i & 1 ? predicted->of[i] : inputs->of[i];
  }
  AUTO_VALUES oracle = {0};
  outcome out;
  query q = witness_query(e->witness, RIGOUR_GLANCE);
  q.values = &oracle;
  executor_judge(e->executor, &plain, q, &out);
  for (int i = 0; oracle.has_expected && i < t->sig.operand_count; i++) {
    const case_tensor *tensor = &c->tensors[i];
    const size_t bytes = (size_t)tensor_bytes(tensor);
    if (!is_written(&t->sig.operands[i])) continue;
    if (!(operands >> i & 1))
      memcpy(predicted->of[i], oracle.expected.of[i], bytes);
    else if (is_read(&t->sig.operands[i]))
      memcpy(predicted->of[i], inputs->of[i], bytes);
    else
      paint_bytes(predicted->of[i], (int64_t)bytes,
                  output_filler(tensor->type, e->runs[run].outcome.pass), 0);
    if (operands >> i & 1)
      move_through(tensor, &mistakes[i], predicted->of[i], oracle.expected.of[i], true);
  }
  return oracle.has_expected;
}

static bool form_fits(const experiment *e, uint32_t operands, const mistake *mistakes) {
  const target *t = e->witness->file.target;
  __attribute__((cleanup(value_set_free))) value_set predicted = {0};
  bool explains_something = false;
  for (int run = 0; run < e->run_count; run++) {
    const test_case *c = &e->runs[run].varied;
    const case_values *seen = &e->runs[run].values;
    const outcome *out = &e->runs[run].outcome;
    if (!seen->has_expected) return false;
    for (int i = 0; i < t->sig.operand_count; i++)
      if (strayed_in(out, i) &&
          !(operands >> i & 1 && uses_address(&c->tensors[i].layout, &mistakes[i], out->position)))
        return false;
    /* The oracle may refuse what was misread, which says nothing either way. */
    if (!predict(e, run, operands, mistakes, &predicted)) continue;
    mismatch where;
    if (!outputs_roughly_agree(t, c, &predicted, &seen->actual, &where)) return false;
    explains_something |= !outputs_roughly_agree(t, c, &seen->expected, &seen->actual, &where);
  }
  return explains_something;
}

/* Whether some form of the misreading, applied to these operands, gives every run's result. */
static bool experiment_confirms(const experiment *e, uint32_t operands, misreading kind) {
  const test_case *c = &e->runs[0].varied;
  for (int form = 0;; form++) {
    mistake mistakes[MAX_TENSORS];
    bool all_differ = true;
    for (int i = 0; i < MAX_TENSORS; i++) {
      if (!(operands >> i & 1)) continue;
      if (!mistake_for(&c->tensors[i].layout, kind, form, &mistakes[i])) return false;
      all_differ &= differs(&c->tensors[i].layout, &mistakes[i]);
    }
    if (all_differ && form_fits(e, operands, mistakes)) return true;
  }
}

/* Whether each run strayed to an address that only this misreading would use. It is the evidence
 * that is left when that address ends the call. */
static bool experiment_confirms_address(const experiment *e, int index, misreading kind) {
  const layout *l = &e->runs[0].varied.tensors[index].layout;
  mistake m;
  for (int form = 0; mistake_for(l, kind, form, &m); form++) {
    bool fits = true;
    for (int run = 0; run < e->run_count; run++) {
      const outcome *out = &e->runs[run].outcome;
      fits &= strayed_in(out, index) && uses_address(l, &m, out->position) &&
              abs64(out->position - l->offset) >= HUGE_ELEMENTS / 2;
    }
    if (fits) return true;
  }
  return false;
}

static const signature *signature_of(const witness *w) { return &w->file.target->sig; }

unsigned misreading_kinds(const misreadings *found) {
  unsigned kinds = 0;
  for (int kind = 0; kind < MISREAD_COUNT; kind++)
    kinds |= (unsigned)(found->operands[kind] != 0) << kind;
  return kinds;
}

/* Tests each of the `kinds` on a variation of the witness. False if none is confirmed. */
static bool find_matches(executor *ex, const witness *w, const test_case *variation, unsigned kinds,
                         misreadings *found) {
  const uint32_t at_fault = cause_operands(&w->cause);
  AUTO_FREE experiment *e = experiment_new(ex, w, variation);
  *found = (misreadings){0};
  for (misreading kind = 0; e->run_count && kind < MISREAD_COUNT; kind++) {
    uint32_t *operands = &found->operands[kind];
    if (!(kinds >> kind & 1)) continue;
    for (uint32_t left = at_fault; left && !*operands; left &= left - 1) {
      const int index = __builtin_ctz(left);
      /* Where nothing is huge only an unsigned index can wrap, and that ends the call. */
      const bool can_finish = kind != MISREAD_32_BIT || w->cause.needed[index] & TRAIT_HUGE;
      if (can_finish && experiment_confirms(e, 1U << index, kind)) *operands = 1U << index;
      if (*operands || kind != MISREAD_32_BIT) continue;
      found->by_address = experiment_confirms_address(e, index, kind);
      if (found->by_address) *operands = 1U << index;
    }
    if (!*operands && kind != MISREAD_32_BIT && at_fault & (at_fault - 1) &&
        experiment_confirms(e, at_fault, kind))
      *operands = at_fault;
  }
  for (int run = 0; run < EXPERIMENT_RUNS; run++) case_values_free(&e->runs[run].values);
  return misreading_kinds(found) != 0;
}

/* On two elements most misreadings use the same addresses. To tell them apart, this gives the case
 * no dim of size 1, and gaps in every dim of the operands at fault. */
static bool add_gaps_everywhere(const witness *w, test_case *c) {
  const signature *sig = signature_of(w);
  binding bound = c->bound;
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (s->kind == SYMBOL_DIM)
      bound.values[i].integer =
          min64(max64(bound.values[i].integer, 2), symbol_range(sig, s, &bound).high);
    for (int d = 0; s->kind == SYMBOL_GROUP && d < bound.groups[s->group].count; d++)
      bound.groups[s->group].extents[d] = max64(bound.groups[s->group].extents[d], 2);
  }
  if (sig->needs_repair ? !binding_repair(sig, 0, 1, &bound)
                        : !binding_check(sig, &bound, true, NULL))
    return false;
  for (int i = 0; next_operand(sig->flexible, &i); i++)
    if (missing_dims(sig, &sig->operands[i], &bound) !=
        missing_dims(sig, &sig->operands[i], &c->bound))
      return false;
  for (int g = 0; g < sig->group_count; g++)
    if (bound.groups[g].count != c->bound.groups[g].count) return false;
  c->bound = bound;
  case_make_plain(sig, c);
  for (int i = 0; i < sig->operand_count; i++) {
    layout *l = &c->tensors[i].layout;
    if (!w->cause.needed[i]) continue;
    /* A step past the whole row, where a lost sign and a lost stride would read the same gaps. */
    const bool ends_reversed = l->rank && w->file.c.tensors[i].layout.strides[l->rank - 1] < 0;
    int64_t stride = sig->operands[i].inner_contiguous ? 1
                     : ends_reversed                   ? l->shape[l->rank - 1] + 1
                                                       : 2;
    for (int d = l->rank - 1; d >= 0; stride = stride * l->shape[d--] + 1)
      l->strides[d] = (w->file.c.tensors[i].layout.strides[d] < 0 ? -stride : stride) * l->item;
    layout_move_to(l, sig->operands[i].allowed & TRAIT_OFFSET ? 3 * l->item : 0);
    if (!case_conform(sig, c, i, 0)) return false;
  }
  return true;
}

/* Strides just past 2^32 wrap to memory that can be read, and overflow no signed product. */
static bool make_wrap_readable(const witness *w, test_case *c) {
  for (int i = 0; i < signature_of(w)->operand_count; i++) {
    layout *l = &c->tensors[i].layout;
    int moving[MAX_RANK];
    const int count = layout_moving_dims(l, moving);
    if (!(w->cause.needed[i] & TRAIT_HUGE) || count == 0) continue;
    case_remove_traits(signature_of(w), c, i, TRAITS_ALL);
    l->strides[moving[count - 1]] += 2 * HUGE_ELEMENTS * l->item;
    if (!case_follow(signature_of(w), c, i)) return false;
  }
  return true;
}

bool is_about_addresses(const witness *w) {
  return cause_operands(&w->cause) && !w->cause.costly && !w->outcome.fake_strides &&
         !(cause_traits(&w->cause) & (TRAIT_ALIASED | TRAIT_EMPTY | TRAITS_OF_FLAGS | TRAIT_FIELD));
}

misreadings find_misreadings(executor *ex, const witness *w) {
  int64_t elements = 0;
  for (int i = 0; i < signature_of(w)->operand_count; i++)
    if (w->cause.needed[i]) elements += layout_count(&w->file.c.tensors[i].layout);
  if (!is_about_addresses(w) || w->outcome.verdict == VERDICT_REFUSED || elements > MOST_ELEMENTS)
    return (misreadings){0};

  const unsigned all = (1U << MISREAD_COUNT) - 1, narrow = 1U << MISREAD_32_BIT;
  const bool huge = cause_traits(&w->cause) & TRAIT_HUGE;
  misreadings found, again;
  test_case variation = w->file.c;
  find_matches(ex, w, &variation, huge ? narrow : all, &found);
  const int count = __builtin_popcount(misreading_kinds(&found));
  if (huge && (count == 0 || found.by_address) && make_wrap_readable(w, &variation) &&
      find_matches(ex, w, &variation, narrow, &again))
    found = again;
  const unsigned kinds = misreading_kinds(&found);
  if (count > 1 && add_gaps_everywhere(w, &variation) &&
      find_matches(ex, w, &variation, kinds, &again))
    for (int kind = 0; kind < MISREAD_COUNT; kind++)
      if (!again.operands[kind]) found.operands[kind] = 0;
  /* A permuted tensor read with every pitch packed is read as contiguous, so say only that. */
  if (found.operands[MISREAD_CONTIGUOUS] && cause_traits(&w->cause) & TRAIT_PERMUTED)
    found.operands[MISREAD_PACKED_PITCH] = 0;
  return found;
}
