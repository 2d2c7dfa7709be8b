/* The case is run several times, with other values each time and a known value in its gaps. To test
 * a misreading, the inputs are read through its mistaken addresses, the oracle computes from those,
 * and the outputs are written through its addresses. It is confirmed if that gives what the kernel
 * gave in every run. */
#include "fuzz/triage/experiment.h"

#include "oracle/judge/sharing.h"

#include <stdlib.h>
#include <string.h>

/* An ordinary value that the operand may hold, so that the oracle accepts what is misread. */
static void choose_fill(const signature *sig, test_case *c, int index, int run) {
  const operand *o = &sig->operands[index];
  case_tensor *t = &c->tensors[index];
  if (dtype_is_exact(t->type)) {
    const wide_range r = integer_values(sig, o, t->type, &c->bound);
    const int usual = run == 1 ? 0 : 41 + run;
    store_integer(t->type, t->fill, 0, usual < r.low ? r.low : usual > r.high ? r.high : usual);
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

experiment *experiment_new(executor *ex, const witness *w, const test_case *c) {
  const signature *sig = &w->file.target->sig;
  experiment *e = must(calloc(1, sizeof *e));
  e->executor = ex;
  e->witness = w;
  int64_t elements = 0;
  for (int i = 0; i < sig->operand_count; i++) elements += layout_count(&c->tensors[i].layout);
  /* A large case needs fewer runs, as its many elements make a chance match unlikely. */
  for (int run = 0; run < (elements > 4096 ? 2 : EXPERIMENT_RUNS); run++) {
    case_file file = w->file;
    file.c = *c;
    file.c.seed += (uint64_t)run;
    for (int i = 0; i < sig->operand_count; i++) {
      if (run > 0) file.c.tensors[i].values = NULL;
      if (w->cause.needed[i]) choose_fill(sig, &file.c, i, run);
    }
    query q = witness_query(w, RIGOUR_GLANCE);
    q.first_pass = 1; /* which leaves open memory before the storage too */
    q.values = &e->runs[e->run_count].values;
    outcome *out = &e->runs[e->run_count].outcome;
    executor_judge(ex, &file, q, out);
    e->runs[e->run_count].varied = file.c;
    e->run_count += is_failure(out->verdict) && !out->on_copy && !out->target_bug;
  }
  return e;
}

void experiment_free(experiment *e) {
  for (int run = 0; run < EXPERIMENT_RUNS; run++) case_values_free(&e->runs[run].values);
  free(e);
}

/* Reads a tensor through the mistake, or writes it so. `elements` are the true ones. */
static void move_through(const case_tensor *t, const mistake *m, char *elements, char *mistaken,
                         bool write) {
  const int64_t count = layout_count(&t->layout);
  const size_t item = (size_t)t->layout.item;
  placed *map = in_memory_order(&t->layout);
  for (int64_t i = 0; i < count; i++) {
    const placed *hit =
        bsearch(&(placed){mistaken_address(m, i), 0}, map, (size_t)count, sizeof *map, by_address);
    char *element = hit ? elements + (size_t)hit->index * item : NULL;
    if (write && element) memcpy(element, mistaken + (size_t)i * item, item);
    if (!write)
      memcpy(mistaken + (size_t)i * item, element ? element : (const char *)t->fill, item);
  }
  free(map);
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
  return (out->verdict == VERDICT_STRAY_READ || out->verdict == VERDICT_STRAY_WRITE) &&
         out->operand == index && out->position != UNKNOWN_POSITION;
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
  case_values oracle = {0};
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
  const bool made = oracle.has_expected;
  case_values_free(&oracle);
  return made;
}

static bool form_fits(const experiment *e, uint32_t operands, const mistake *mistakes) {
  const target *t = e->witness->file.target;
  value_set predicted = {0};
  bool fits = true, explains_something = false;
  for (int run = 0; fits && run < e->run_count; run++) {
    const test_case *c = &e->runs[run].varied;
    const case_values *seen = &e->runs[run].values;
    const outcome *out = &e->runs[run].outcome;
    mismatch where;
    fits = seen->has_expected;
    for (int i = 0; fits && i < t->sig.operand_count; i++)
      if (strayed_in(out, i))
        fits =
            operands >> i & 1 && uses_address(&c->tensors[i].layout, &mistakes[i], out->position);
    /* The oracle may turn down what was misread, which says nothing either way. */
    if (!fits || !predict(e, run, operands, mistakes, &predicted)) continue;
    fits = outputs_roughly_agree(t, c, &predicted, &seen->actual, &where);
    explains_something |= !outputs_roughly_agree(t, c, &seen->expected, &seen->actual, &where);
  }
  value_set_free(&predicted);
  return fits && explains_something;
}

bool experiment_confirms(const experiment *e, uint32_t operands, misreading kind) {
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

bool experiment_confirms_address(const experiment *e, int index, misreading kind) {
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
