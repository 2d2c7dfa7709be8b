/* Each output number that differs from the oracle's by more than a few roundings is a suspect. The
 * experiments run in turn, the cheapest first, and each clears the suspects that it can explain. A
 * suspect that none explains is wrong, provided that both calls give the same results again. */
#include "oracle/judge/recheck/recheck.h"

#include "oracle/judge/recheck/experiments.h"
#include "oracle/judge/recheck/gaps.h"
#include "oracle/judge/recheck/nudge.h"
#include "oracle/judge/sharing.h"

#include <math.h>
#include <string.h>

enum { QUICK_NUDGES = 4 };

enum { LARGE_CASE = 1 << 12, VERY_LARGE_CASE = 1 << 19 }; /* in elements of all tensors */

static int64_t total_elements(const judge *j) {
  int64_t elements = 0;
  for (int i = 0; i < j->target->sig.operand_count; i++)
    elements += layout_count(&j->copy.tensors[i].layout);
  return elements;
}

static int rounds_for(const judge *j, rigour how) {
  const int rounds = how == RIGOUR_FULL ? 16 : 4;
  return total_elements(j) > VERY_LARGE_CASE ? rounds / 2 : rounds;
}

static inquiry inquiry_for(judge *j, int variant, int pass, rigour how) {
  const lf_kernel kernel = j->target->variants[variant].kernel;
  const lf_kernel oracle = j->target->reference ? j->target->reference : kernel;
  return (inquiry){j, kernel, oracle, pass, rounds_for(j, how), .operand = NONE};
}

/* These take few calls, and explain most of the differences that are no fault. */
static bool run_short_cuts(inquiry *q) {
  return clear_tied_indices(q) && clear_by_nudges(q, 0, QUICK_NUDGES) && clear_noisy_sums(q) &&
         clear_slight_cancellation(q);
}

/* Leaves in `q` the suspects that nothing explains. */
static bool run_experiments(inquiry *q) {
  if (!clear_by_nudges(q, QUICK_NUDGES, 2 * q->rounds) || !clear_beyond_default_range(q) ||
      !clear_other_ties(q))
    return false;
  inquiry long_sums = set_aside_long_sums(q);
  if (q->count && clear_cancellation(q) && clear_overflow_by_order(q)) return true;
  long_sums.unsettled = q->unsettled;
  *q = long_sums;
  return q->count && settle_long_sums(q);
}

/* Most faults give large differences that stay as they are under nudges. Those are no noise, so a
 * few of them and a few rounds are enough to convict. If so, they become the suspects. */
static bool convict_quickly(inquiry *q) {
  enum { MOST_TRIED = 16, LARGE_MARGIN = 16, ROUNDS = 2 };
  if (dtype_is_exact(q->type) || q->rounds <= ROUNDS) return false;
  suspect tried[MOST_TRIED];
  inquiry few = *q;
  few.suspects = tried;
  few.count = 0;
  few.rounds = ROUNDS;
  const int64_t places = min64(q->count, MOST_TRIED);
  for (int64_t n = 0; n < places; n++) {
    /* From first to last: of the two places that a tie swaps, only one may show it. */
    const suspect *s = &q->suspects[n * (q->count - 1) / max64(places - 1, 1)];
    if (isfinite(s->apart) && s->apart > LARGE_MARGIN * (allowed_for(q, s) + s->moved))
      tried[few.count++] = *s;
  }
  if (!keep_steady(&few) || !run_experiments(&few)) return false;
  q->count = few.count;
  q->rounds = ROUNDS;
  memcpy(q->suspects, few.suspects, (size_t)few.count * sizeof *tried);
  return true;
}

/* Whether the oracle gives its result every time and, if `accused`, the variant never. */
static bool is_repeatable(const inquiry *q, int rounds, bool accused) {
  judge *j = q->judge;
  mismatch where;
  for (int round = 0; round < rounds; round++) {
    /* State that the strided call leaves behind must not pass for randomness. */
    if (!j->target->reference && (accused || round == 0)) run_plain(q, &j->inputs);
    if (!run_plain(q, &j->inputs) ||
        !outputs_roughly_agree(j->target, &j->copy, &j->expected, &j->again, &where))
      return false;
    if (accused && run_laid_out(q, &j->inputs) &&
        outputs_agree(j->target, &j->copy, &j->expected, &j->again_laid_out, &where))
      return false;
  }
  return true;
}

/* A random result of many elements does not come out the same twice by chance. */
static int repeats_for(const inquiry *q) {
  return total_elements(q->judge) > LARGE_CASE ? q->rounds / 4 + 1 : q->rounds;
}

/* The least rtol under which every finite number passes, or 0 if none below a tenth would do. */
static double accepting_rtol(const judge *j) {
  double rtol = 0;
  for (int index = 0; index < j->target->sig.operand_count; index++) {
    const case_tensor *t = &j->copy.tensors[index];
    if (!is_written(&j->target->sig.operands[index])) continue;
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
      const double apart = number_distance(t->type, j->expected.of[index], j->actual.of[index], i);
      if (apart <= j->target->atol) continue;
      const double relative =
          (apart - j->target->atol) / fabs(load_real(t->type, j->expected.of[index], i));
      if (!(relative < 0.1)) return 0;
      rtol = fmax(rtol, relative);
    }
  }
  return rtol;
}

static const suspect *first_suspect(const inquiry *q) {
  const suspect *first = q->suspects;
  EACH_SUSPECT(s, q) first = s->at < first->at ? s : first;
  return first;
}

static void report_wrong(const inquiry *q, outcome *out) {
  const judge *j = q->judge;
  const case_tensor *t = tensor_in(q, q->operand);
  const int64_t at = first_suspect(q)->at / DTYPES[t->type].parts;
  outcome_raise(out, VERDICT_WRONG_VALUE, q->operand, at, "%s%s is %s, not %s",
                j->target->sig.operands[q->operand].name, index_text(&t->layout, at).text,
                element_text(t->type, j->actual.of[q->operand], at).text,
                element_text(t->type, j->expected.of[q->operand], at).text);
  out->accepting_rtol = accepting_rtol(j);
  double worst = 0;
  EACH_SUSPECT(s, q) worst = fmax(worst, s->apart);
  const double scale = fmax(largest_size(t, j->expected.of[q->operand]), largest_input(q));
  /* A test may compare integers as doubles. */
  const double usual = fmax(usual_tolerance(j->target, &j->copy), DTYPES[DTYPE_F64].roundoff);
  if (worst < 4 * usual * fmax(scale, 1)) out->slight_error = worst;
}

static bool begin_output(inquiry *q, int index) {
  const judge *j = q->judge;
  if (!is_written(&j->target->sig.operands[index])) return false;
  q->operand = index;
  inquiry_begin(q, &j->inputs, &j->expected, &j->actual);
  return q->count > 0;
}

/* Passes a slight difference if the short cuts explain it, and calls any other wrong. */
static void glance(inquiry *q, outcome *out) {
  const judge *j = q->judge;
  mismatch where;
  bool explained = outputs_roughly_agree(j->target, &j->copy, &j->expected, &j->actual, &where);
  for (int index = 0; index < j->target->sig.operand_count && explained; index++) {
    if (!begin_output(q, index)) continue;
    where = (mismatch){index, q->suspects->at / DTYPES[q->type].parts};
    explained = !repeats_an_index(q) && !run_short_cuts(q) && !q->unsettled;
  }
  if (!explained) outcome_raise(out, VERDICT_WRONG_VALUE, where.operand, where.index, "%s", "");
}

/* Whether some difference is of the result's own size, and far beyond what nudges have done. */
static bool is_gross(const inquiry *q) {
  EACH_SUSPECT(s, q) {
    if (s->apart > 16 * s->moved + fmax(fabs(s->expected), fabs(s->actual)) / 8) return true;
  }
  return false;
}

static void question(inquiry *q, rigour how, outcome *out) {
  const judge *j = q->judge;
  /* Nudges move a random result too, and where it is an integer nothing else tells the two apart.
   */
  bool wrong = false, may_be_random = false, gaps_tried = false;
  for (int index = 0; index < j->target->sig.operand_count && !wrong; index++) {
    if (!begin_output(q, index)) continue;
    wrong = repeats_an_index(q);
    if (wrong) break;
    may_be_random |= dtype_is_exact(q->type);
    if (!run_short_cuts(q) && !q->unsettled) continue;
    if (!gaps_tried && result_follows_gaps(q, out)) return;
    gaps_tried = true;
    /* A probe's verdict is confirmed later, and a large case is too costly to question each time.
     */
    if (how == RIGOUR_PROBE && total_elements(j) > LARGE_CASE && is_gross(q)) {
      report_wrong(q, out);
      return;
    }
    const double roundoff = q->roundoff;
    if (!q->count || !clear_by_shown_precision(q) || (q->roundoff > roundoff && !run_short_cuts(q)))
      continue;
    wrong = clear_tied_winners(q) && (convict_quickly(q) || run_experiments(q));
  }
  if (!wrong && !q->unsettled && !may_be_random) return;
  const bool repeats = is_repeatable(q, wrong ? repeats_for(q) : 2, wrong);
  if (j->stopped)
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "the kernel crashed on the values of a recheck");
  else if (!repeats)
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "the same call gives different results");
  else if (wrong)
    report_wrong(q, out);
  else if (q->unsettled)
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "%s", q->unsettled);
}

void recheck_mismatch(judge *j, int variant, int pass, rigour how, outcome *out) {
  mismatch where;
  if (accept_shared_gradients(j) &&
      outputs_agree(j->target, &j->copy, &j->expected, &j->actual, &where))
    return;
  inquiry q = inquiry_for(j, variant, pass, how);
  if (how == RIGOUR_GLANCE) {
    glance(&q, out);
    return;
  }
  /* State that the strided call left behind must not pass for the work of a nudge. */
  if (!j->target->reference) run_plain(&q, &j->inputs);
  question(&q, how, out);
}

void recheck_bold_refusal(judge *j, int variant, int pass, outcome *out) {
  inquiry q = inquiry_for(j, variant, pass, RIGOUR_PROBE);
  q.inputs = &j->inputs;
  value_set *ordinary = typical_inputs(&q, 0);
  trial_merge_shared(&j->bench, &j->laid_out, ordinary);
  if (!run_laid_out(&q, ordinary)) return;
  outcome_clear(out);
  outcome_raise(out, VERDICT_UNSTABLE, NONE, 0,
                "one path refuses values beyond the default range, and takes ordinary ones");
}

void recheck_form(judge *j, int variant, int pass, rigour how, outcome *out) {
  const conditions under = oracle_conditions(j, pass);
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

bool differs_beyond_nudges(judge *j, int variant, const value_set *inputs,
                           const value_set *expected, const value_set *actual) {
  mismatch where;
  if (outputs_roughly_agree(j->target, &j->copy, expected, actual, &where)) return false;
  inquiry q = inquiry_for(j, variant, 0, RIGOUR_PROBE);
  q.operand = where.operand;
  inquiry_begin(&q, inputs, expected, actual);
  return clear_by_nudges(&q, 0, 2 * q.rounds);
}
