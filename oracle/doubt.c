#include "oracle/doubt.h"

#include "oracle/sharing.h"

#include <fenv.h>

typedef struct {
  judge *j;
  lf_kernel variant, oracle;
  int pass;
  int rounds; /* each makes a wrong accusation at least four times less likely */
} inquiry;

conditions oracle_conditions(int pass) {
  conditions under = conditions_for(pass);
  for (int i = 0; i < MAX_TENSORS; i++) under.gaps[i] = (pass + 1) % PASS_COUNT;
  return under;
}

static bool rerun(judge *j, lf_kernel kernel, const test_case *c, const conditions *under,
                  const value_set *inputs, value_set *results) {
  outcome out;
  trial_run(&j->bench, kernel, c, under, inputs, results, &out);
  return out.verdict == VERDICT_OK;
}

/* Whether the variant gives `usual` under the first conditions and never under the second. */
static bool follows_conditions(const inquiry *q, const test_case *c, const value_set *usual,
                               const conditions *first, const conditions *second) {
  judge *j = q->j;
  const signature *sig = &j->target->sig;
  for (int round = 0; round < q->rounds; round++) {
    if (rerun(j, q->variant, c, second, &j->inputs, &j->again) &&
        same_outputs(sig, c, usual, &j->again))
      return false;
    if (!rerun(j, q->variant, c, first, &j->inputs, &j->again) ||
        !same_outputs(sig, c, usual, &j->again))
      return false;
  }
  return true;
}

static bool reads_gaps(const inquiry *q, const test_case *c, const value_set *usual,
                       conditions under, outcome *out) {
  const signature *sig = &q->j->target->sig;
  for (int shift = 1; shift < PASS_COUNT; shift++) {
    conditions other = under;
    other.own_fills = false;
    for (int i = 0; i < MAX_TENSORS; i++) other.gaps[i] = (under.gaps[i] + shift) % PASS_COUNT;
    if (!follows_conditions(q, c, usual, &under, &other)) continue;
    /* Put the gaps back, one operand after another, until the result is back too. */
    int index = 0;
    for (; index < sig->operand_count - 1; index++) {
      if (c->tensors[index].has_fill) break;
      other.gaps[index] = under.gaps[index];
      if (!follows_conditions(q, c, usual, &under, &other)) break;
    }
    return outcome_raise(out, VERDICT_STRAY_READ, index, UNKNOWN_POSITION,
                         "the result changes with what lies around the elements of %s",
                         sig->operands[index].name);
  }
  return false;
}

static difference weigh(const judge *j, bool wary, mismatch *first) {
  return weigh_difference(j->target, &j->laid_out, &j->inputs, &j->expected, &j->actual, &j->moved,
                          wary, first);
}

/* The path that this layout takes may round far worse than the contiguous one. Its error then jumps
 * about under nudges, whereas that of a misread stays as it is. */
static difference weigh_by_own_noise(const inquiry *q, mismatch *first) {
  judge *j = q->j;
  const signature *sig = &j->target->sig;
  const conditions under = conditions_for(q->pass);
  const difference leniently = weigh(j, false, first);
  for (int round = 0; leniently != DIFFERENCE_UNEXPLAINED && round < 2 * q->rounds; round++) {
    if (!nudge_inputs(sig, &j->copy, &j->inputs, round, &j->nudged)) return leniently;
    if (rerun(j, q->variant, &j->laid_out, &under, &j->nudged, &j->again))
      movement_add(&j->moved, sig, &j->copy, &j->actual, &j->again);
    if (weigh(j, true, first) != DIFFERENCE_UNEXPLAINED) return leniently;
  }
  return DIFFERENCE_UNEXPLAINED;
}

/* Nudges the contiguous inputs until the results have moved as far as the difference. */
static difference weigh_by_nudges(const inquiry *q, mismatch *first) {
  judge *j = q->j;
  const target *t = j->target;
  const conditions under = oracle_conditions(q->pass);
  /* The variant may round worse than a reference does, and is entitled to. The run also clears
   * whatever state the strided call left behind. */
  const bool has_baseline = rerun(j, q->variant, &j->copy, &under, &j->inputs, &j->baseline);
  movement_clear(&j->moved, &t->sig, &j->copy);
  for (int round = 0;; round++) {
    const difference d = weigh(j, true, first);
    if (d != DIFFERENCE_UNEXPLAINED) return d;
    if (round == 2 * q->rounds || !nudge_inputs(&t->sig, &j->copy, &j->inputs, round, &j->nudged))
      return weigh_by_own_noise(q, first);
    if (rerun(j, q->oracle, &j->copy, &under, &j->nudged, &j->again))
      movement_add(&j->moved, &t->sig, &j->copy, &j->expected, &j->again);
    if (t->reference && has_baseline &&
        rerun(j, q->variant, &j->copy, &under, &j->nudged, &j->again))
      movement_add(&j->moved, &t->sig, &j->copy, &j->baseline, &j->again);
  }
}

enum { MET_DENORMAL = 1 << 16 };

/* How a run left the range of its floating types. */
static int range_events(judge *j, lf_kernel kernel, const test_case *c, conditions under) {
  int events = 0;
  feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
  const unsigned denormal_flag = 2;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~denormal_flag);
#endif
  rerun(j, kernel, c, &under, &j->inputs, &j->again);
#ifdef __x86_64__
  if (__builtin_ia32_stmxcsr() & denormal_flag) events = MET_DENORMAL;
#endif
  return events | fetestexcept(FE_OVERFLOW | FE_UNDERFLOW);
}

/* A long product overflows in one order and not in another, and no nudge shows that. What happens
 * alike in both runs, as when exp() of a mask underflows, excuses nothing. */
static bool order_left_the_range(const inquiry *q) {
  const int on_copy = range_events(q->j, q->variant, &q->j->copy, oracle_conditions(q->pass));
  const int laid_out = range_events(q->j, q->variant, &q->j->laid_out, conditions_for(q->pass));
  return on_copy != laid_out || (on_copy & FE_UNDERFLOW && on_copy & MET_DENORMAL);
}

/* Whether the oracle always gives its result, and the variant never. */
static bool is_repeatable(const inquiry *q) {
  judge *j = q->j;
  const conditions for_oracle = oracle_conditions(q->pass), for_variant = conditions_for(q->pass);
  mismatch where;
  for (int round = 0; round < q->rounds; round++) {
    if (!rerun(j, q->oracle, &j->copy, &for_oracle, &j->inputs, &j->again) ||
        !outputs_agree(j->target, &j->copy, &j->expected, &j->again, &where))
      return false;
    if (rerun(j, q->variant, &j->laid_out, &for_variant, &j->inputs, &j->again) &&
        outputs_agree(j->target, &j->copy, &j->expected, &j->again, &where))
      return false;
    /* State that the strided call leaves behind must not pass for randomness. */
    if (!j->target->reference) rerun(j, q->oracle, &j->copy, &for_oracle, &j->inputs, &j->again);
  }
  return true;
}

static void report_wrong(const judge *j, mismatch at, bool with_text, outcome *out) {
  const case_tensor *t = &j->copy.tensors[at.operand];
  outcome_raise(out, VERDICT_WRONG_VALUE, at.operand, at.index, "%s", "");
  if (with_text)
    PRINT_TO(out->detail, "%s%s is %s, not %s", j->target->sig.operands[at.operand].name,
             index_text(&t->layout, at.index).text,
             element_text(t->type, j->actual.of[at.operand], at.index).text,
             element_text(t->type, j->expected.of[at.operand], at.index).text);
}

static int rounds_for(const judge *j, rigour how) {
  int64_t elements = 0;
  for (int i = 0; i < j->target->sig.operand_count; i++)
    elements += layout_count(&j->copy.tensors[i].layout);
  /* Only a case file is this large, and each run of it takes long. */
  return elements > 1 << 19 ? 1 : how == RIGOUR_FULL ? 16 : 2;
}

void doubt_form(judge *j, int variant, int pass, rigour how, outcome *out) {
  const conditions under = oracle_conditions(pass);
  for (int round = 0; how != RIGOUR_GLANCE && j->target->by_example && round < rounds_for(j, how);
       round++) {
    outcome again;
    trial_run(&j->bench, j->target->variants[variant].kernel, &j->copy, &under, &j->inputs,
              &j->again, &again);
    if (again.other_form == j->oracle_outcome.other_form) continue;
    outcome_clear(out);
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0,
                  "the same call gives results of different shapes");
    return;
  }
}

void doubt_mismatch(judge *j, int variant, int pass, rigour how, mismatch first, outcome *out) {
  if (accept_shared_gradients(j) &&
      outputs_agree(j->target, &j->copy, &j->expected, &j->actual, &first))
    return;
  if (how == RIGOUR_GLANCE) {
    report_wrong(j, first, false, out);
    return;
  }
  const target *t = j->target;
  const lf_kernel kernel = t->variants[variant].kernel;
  const inquiry q = {j, kernel, t->reference ? t->reference : kernel, pass, rounds_for(j, how)};
  if (reads_gaps(&q, &j->laid_out, &j->actual, conditions_for(pass), out)) return;
  if (!t->reference && reads_gaps(&q, &j->copy, &j->expected, oracle_conditions(pass), out)) {
    out->on_copy = true;
    return;
  }
  const difference d = weigh_by_nudges(&q, &first);
  if (d == DIFFERENCE_ROUNDING) return;
  if (d == DIFFERENCE_ILL_CONDITIONED)
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "the result moves as far when inputs are nudged");
  else if (!is_repeatable(&q))
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "the same call gives different results");
  else if (order_left_the_range(&q))
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "an intermediate result overflows or underflows");
  else
    report_wrong(j, first, true, out);
}
