/* Lists the output numbers that differ from the oracle's by more than a few roundings. The
 * experiments then run in turn, the cheapest first, and each drops the differences that it can
 * explain. A difference that none explains is a wrong value, provided that both calls give the same
 * results again. If an experiment could neither pass nor rule out one, the case is unstable. */
#include "oracle/judge/recheck/recheck.h"

#include "oracle/judge/recheck/experiments.h"
#include "oracle/judge/sharing.h"

#include <math.h>
#include <string.h>

enum { QUICK_NUDGES = 4 };
enum { LARGE_CASE = 1 << 12 }; /* in elements of all tensors */

/* These take few calls, and explain most of the differences that are no fault. */
static bool run_short_cuts(recheck *check) {
  if (dtype_is_opaque(check->type)) return true; /* nothing in such bytes is known to be rounded */
  return drop_tied_indices(check) && drop_by_nudges(check, 0, QUICK_NUDGES) &&
         drop_by_other_blocks(check) && drop_noisy_sums(check) && drop_slight_cancellation(check);
}

/* Leaves in `check` the differences that nothing explains. */
static bool run_experiments(recheck *check) {
  if (!drop_by_nudges(check, QUICK_NUDGES, 2 * check->rounds) ||
      !drop_beyond_default_range(check) || !drop_other_ties(check))
    return false;
  recheck long_sums = set_aside_long_sums(check);
  if (check->count && drop_cancellation(check) && drop_overflow_by_order(check)) return true;
  long_sums.unsettled = check->unsettled;
  *check = long_sums;
  return check->count && settle_long_sums(check);
}

static bool is_large(const recheck *check, const difference *diff) {
  enum { LARGE_MARGIN = 16 };
  return diff->apart > LARGE_MARGIN * (allowed_for(check, diff) + diff->moved);
}

/* Whether it is of the result's own size, and far beyond what nudges have done. */
static bool is_gross(const recheck *check, const difference *diff) {
  (void)check;
  return diff->apart > 16 * diff->moved + fmax(fabs(diff->expected), fabs(diff->actual)) / 8;
}

static bool is_no_tie(recheck *check) { return drop_tied_winners(check) && drop_other_ties(check); }

/* Most faults give large differences that stay as they are under nudges. Those are no noise, so a
 * few of them and a few rounds are enough to show a fault. If they do, only they stay listed. */
static bool shows_fault_quickly(recheck *check,
                                bool (*is_worth_trying)(const recheck *, const difference *),
                                bool (*experiments)(recheck *)) {
  enum { MOST_TRIED = 16, ROUNDS = 2 };
  if (dtype_is_exact(check->type) || check->rounds <= ROUNDS) return false;
  difference tried[MOST_TRIED];
  recheck few = *check;
  few.differences = tried;
  few.count = 0;
  few.rounds = ROUNDS;
  const int64_t places = min64(check->count, MOST_TRIED);
  for (int64_t n = 0; n < places; n++) {
    /* From first to last: of the two places that a tie swaps, only one may show it. */
    const difference *diff = sample_to_last(check, n, places);
    if (isfinite(diff->apart) && is_worth_trying(check, diff)) tried[few.count++] = *diff;
  }
  if (!keep_steady(&few) || !experiments(&few)) return false;
  check->count = few.count;
  check->rounds = ROUNDS;
  memcpy(check->differences, few.differences, (size_t)few.count * sizeof *tried);
  return true;
}

/* Whether the oracle gives its result every time and, if `seems_wrong`, the variant never. */
static bool is_repeatable(const recheck *check, int rounds, bool seems_wrong) {
  judge *j = check->judge;
  for (int round = 0; round < rounds; round++) {
    /* The laid-out call may leave state behind, which must not look like randomness. */
    if (!j->target->reference && (seems_wrong || round == 0)) run_plain(check, &j->inputs);
    if (!run_plain(check, &j->inputs) ||
        !outputs_roughly_agree(j->target, &j->copy, &j->expected, &j->rerun, NULL))
      return false;
    if (seems_wrong && run_laid_out(check, &j->inputs) &&
        outputs_agree(j->target, &j->copy, &j->expected, &j->rerun_laid_out, NULL))
      return false;
  }
  return true;
}

/* The least rtol under which every finite number passes, or 0 if none below a tenth would do. */
static double accepting_rtol(const judge *j) {
  double rtol = 0;
  for (int index = 0; next_operand(j->target->sig.outputs, &index); index++) {
    const case_tensor *t = &j->copy.tensors[index];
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

static void report_wrong(const recheck *check, outcome *out) {
  const judge *j = check->judge;
  const case_tensor *t = &check->tensors[check->operand];
  int64_t at = INT64_MAX;
  double worst = 0;
  EACH_DIFFERENCE(diff, check) {
    at = min64(at, diff->at / DTYPES[t->type].parts);
    worst = fmax(worst, diff->apart);
  }
  outcome_raise(out, VERDICT_WRONG_VALUE, check->operand, at, "%s%s is %s, not %s",
                j->target->sig.operands[check->operand].name, index_text(&t->layout, at).text,
                element_text(t->type, j->actual.of[check->operand], at).text,
                element_text(t->type, j->expected.of[check->operand], at).text);
  if (dtype_is_opaque(t->type)) {
    APPEND(out->detail, "; byte %d differs", (int)(check->differences->at % t->layout.item));
    return;
  }
  /* A tolerance is no remedy for integers that should be equal. */
  if (!dtype_is_exact(t->type) || check->has_floating_input)
    out->accepting_rtol = accepting_rtol(j);
  const double scale = fmax(largest_size(t, j->expected.of[check->operand]), largest_input(check));
  /* A test may compare integers as doubles. */
  const double usual = fmax(usual_tolerance(j->target, &j->copy), DTYPES[DTYPE_F64].roundoff);
  if (worst < 4 * usual * fmax(scale, 1)) out->slight_error = worst;
}

/* Passes a slight difference if the short cuts explain it, and calls any other wrong. */
static void glance(recheck *check, outcome *out) {
  const judge *j = check->judge;
  mismatch where;
  bool explained = outputs_roughly_agree(j->target, &j->copy, &j->expected, &j->actual, &where);
  for (int index = 0; next_operand(check->sig->outputs, &index) && explained; index++) {
    if (!begin_output(check, index, &j->expected, &j->actual)) continue;
    where = (mismatch){index, check->differences->at / DTYPES[check->type].parts};
    explained = !repeats_an_index(check) && !run_short_cuts(check) && !check->unsettled;
  }
  if (!explained) outcome_raise(out, VERDICT_WRONG_VALUE, where.operand, where.index, "%s", "");
}

static bool any_is_gross(const recheck *check) {
  EACH_DIFFERENCE(diff, check)
    if (is_gross(check, diff)) return true;
  return false;
}

static void recheck_outputs(recheck *check, outcome *out) {
  const judge *j = check->judge;
  /* Nudges seem to explain a random integer result, so that one must also be repeatable. */
  bool wrong = false, may_be_random = false, gaps_tried = false;
  for (int index = 0; next_operand(check->sig->outputs, &index) && !wrong; index++) {
    if (!begin_output(check, index, &j->expected, &j->actual)) continue;
    wrong = repeats_an_index(check);
    if (wrong) break;
    may_be_random |= dtype_is_exact(check->type);
    if (!run_short_cuts(check) && !check->unsettled) continue;
    if (!gaps_tried && result_follows_gaps(check, out)) return;
    gaps_tried = true;
    wrong = dtype_is_opaque(check->type);
    if (wrong) break;
    /* A probe's verdict is confirmed later, so a large case is spared the costly experiments. */
    if (j->how == RIGOUR_PROBE && check->elements > LARGE_CASE && any_is_gross(check)) {
      report_wrong(check, out);
      return;
    }
    /* A slow kernel has no time for a hundred calls, and only a tie gives a difference that is
     * gross and steady and yet no fault. */
    wrong = j->target->is_slow && shows_fault_quickly(check, is_gross, is_no_tie);
    if (wrong) break;
    const double roundoff = check->roundoff;
    if (!check->count || !drop_by_shown_precision(check) ||
        (check->roundoff > roundoff && !run_short_cuts(check)))
      continue;
    wrong = drop_tied_winners(check) &&
            (shows_fault_quickly(check, is_large, run_experiments) || run_experiments(check));
  }
  if (!wrong && !check->unsettled && !may_be_random) return;
  /* A random result of many elements does not come out the same twice by chance. */
  const int rounds = check->elements > LARGE_CASE ? check->rounds / 4 + 1 : check->rounds;
  const bool repeats = is_repeatable(check, wrong ? rounds : 2, wrong);
  if (j->stopped)
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "the kernel crashed on the values of a recheck");
  else if (!repeats)
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "the same call gives different results");
  else if (wrong)
    report_wrong(check, out);
  else if (check->unsettled)
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "%s", check->unsettled);
}

static uint64_t hash_of_difference(const judge *j) {
  const signature *sig = &j->target->sig;
  const uint64_t given = hash_values((uint64_t)j->variant, &j->copy, sig->inputs, &j->inputs);
  const uint64_t wanted = hash_values(given, &j->copy, sig->outputs, &j->expected);
  return hash_values(wanted, &j->copy, sig->outputs, &j->actual);
}

void recheck_mismatch(judge *j, outcome *out) {
  if (accept_shared_gradients(j) &&
      outputs_agree(j->target, &j->copy, &j->expected, &j->actual, NULL))
    return;
  const uint64_t hash = j->repeats ? hash_of_difference(j) : 0;
  if (repeats_excuse(j->repeats, hash)) return;
  recheck check = recheck_for(j, j->pass, j->how);
  if (j->how == RIGOUR_GLANCE) {
    glance(&check, out);
    return;
  }
  /* The laid-out call may have left state behind, which must not look like a nudge's effect. */
  if (!j->target->reference) run_plain(&check, &j->inputs);
  recheck_outputs(&check, out);
  repeats_note_recheck(j->repeats, hash, out->verdict == VERDICT_OK);
}

void recheck_bold_refusal(judge *j, outcome *out) {
  const recheck check = recheck_for(j, j->pass, RIGOUR_PROBE);
  value_set *ordinary = typical_inputs(&check, 0);
  trial_merge_shared(&j->trials, &j->laid_out, ordinary);
  if (run_laid_out(&check, ordinary))
    outcome_make_unstable(
        out, "one path refuses values beyond the default range, and takes ordinary ones");
}

void recheck_form(judge *j, outcome *out) {
  if (j->how == RIGOUR_GLANCE || !j->target->by_example) return;
  const conditions under = oracle_conditions(j, j->pass);
  for (int left = recheck_for(j, j->pass, j->how).rounds; left > 0; left--) {
    outcome seen;
    trial_run(&j->trials, j->kernel, &j->copy, &under, &j->inputs, &j->rerun, &seen);
    if (seen.other_form == j->oracle_outcome.other_form) continue;
    outcome_make_unstable(out, "the same call gives results of different shapes");
    return;
  }
}
