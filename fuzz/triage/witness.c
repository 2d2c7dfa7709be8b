/* Confirms, reduces and shrinks a failing case. */
#include "fuzz/triage/witness.h"

#include <stdlib.h>

enum { REDUCE_SECONDS = 60, SHRINK_SECONDS = 10, HANG_SHRINK_SECONDS = 2 };

witness witness_copy(const witness *w) {
  const int count = w->file.before_count;
  witness copy = {{w->file.target, w->file.c, .before_count = count}, w->outcome, w->cause};
  copy.file.before = must(calloc((size_t)count + 1, sizeof(test_case)));
  for (int i = 0; i < count; i++) copy.file.before[i] = w->file.before[i];
  return copy;
}

static bool confirm(executor *ex, witness *w, int variant, int first_pass, double timeout) {
  const query q = {variant,       first_pass,         RIGOUR_FULL,
                   .fresh = true, .timeout = timeout, .is_needed = true};
  judge_in_full(ex, &w->file, q, &w->outcome);
  w->cause = cause_of(&w->file, variant, &w->outcome);
  return is_failure(w->outcome.verdict);
}

bool witness_begin(executor *ex, const case_file *file, int variant, int first_pass, double timeout,
                   witness *w) {
  *w = witness_copy(&(witness){.file = *file});
  return confirm(ex, w, variant, first_pass, timeout);
}

void witness_free(witness *w) { case_file_free(&w->file); }

int64_t total_elements(const signature *sig, const test_case *c) {
  int64_t count = 0;
  for (int i = 0; i < sig->operand_count; i++) count += layout_count(&c->tensors[i].layout);
  return count;
}

uint32_t blamed_operands(const witness *w) {
  const uint32_t operands = cause_operands(&w->cause);
  const bool shows = w->outcome.operand != NONE && w->outcome.verdict != VERDICT_WRONG_VALUE;
  return operands || !shows ? operands : 1U << w->outcome.operand;
}

query witness_query(const witness *w, rigour how) {
  const bool hangs = w->outcome.verdict == VERDICT_HANG;
  const bool fresh = w->file.before_count > 0;
  const double timeout = hangs ? 4 * HANG_PROBE_SECONDS : 0;
  return (query){w->cause.variant, w->outcome.pass, how, fresh, timeout, .one_pass = hangs};
}

bool explain_target_bug(const target *t, const outcome *out, const char *case_name, error *err) {
  error_set(err, "target '%s': %s", t->name, out->detail);
  if (case_name) APPEND(err->text, "\nThe case is %s", case_name);
  return t->file[0] && FAIL_AT(err, "%s:%d", t->file, t->line);
}

static void run_step(void (*step)(prober *), executor *ex, witness *w, rigour how, bool fresh,
                     double seconds) {
  const bool hangs = w->outcome.verdict == VERDICT_HANG;
  const double timeout = hangs ? HANG_PROBE_SECONDS * (how == RIGOUR_FULL ? 4 : 1) : 0;
  const query q = {w->cause.variant, 0, how, fresh || w->file.before_count, .timeout = timeout};
  prober p = {ex, &w->file, &w->file.c, q, w->cause.kind, w->outcome, seconds_now() + seconds};
  step(&p);
  w->outcome = p.outcome;
  w->cause = cause_of(&w->file, w->cause.variant, &w->outcome);
}

/* Each run gets a fresh process, because state left by one run must not decide which operand is
 * blamed. Where fresh processes are slow, it first reduces in one process, and keeps the result if
 * a single fresh run confirms it. */
void witness_reduce(executor *ex, witness *w) {
  if (ex->fresh_is_slow && !w->cause.costly) {
    AUTO_WITNESS quick = witness_copy(w);
    run_step(reduce, ex, &quick, RIGOUR_FULL, false, REDUCE_SECONDS);
    const signature *sig = &w->file.target->sig;
    const bool holds = (case_hash(sig, &quick.file.c) == case_hash(sig, &w->file.c) ||
                        confirm(ex, &quick, w->cause.variant, quick.outcome.pass, 0)) &&
                       quick.cause.kind == w->cause.kind && !w->file.before_count;
    if (holds) {
      w->file.c = quick.file.c;
      w->outcome = quick.outcome;
      w->cause = quick.cause;
      return;
    }
  }
  run_step(reduce, ex, w, RIGOUR_FULL, true, REDUCE_SECONDS);
}

/* A plain tensor is aligned, so some unguarded bytes follow it. Only an offset brings the guard
 * page nearer, and so shows a read of those bytes that is made on any layout. */
static bool reads_unguarded_bytes(const witness *w) {
  const outcome *out = &w->outcome;
  if (out->verdict != VERDICT_STRAY_READ || symptom_of(out) == SYMPTOM_WRONG ||
      cause_traits(&w->cause) != TRAIT_OFFSET || out->operand == NONE || out->reported)
    return false;
  const case_tensor *t = &w->file.c.tensors[out->operand];
  const int64_t beyond = out->position - layout_end(&t->layout);
  return beyond >= 0 && beyond < (-tensor_bytes(t) & (STORAGE_ALIGNMENT - 1));
}

bool witness_is_outside_contract(const witness *w) {
  return w->file.target->is_varied && is_stray(w->outcome.verdict) &&
         (w->outcome.on_copy || reads_unguarded_bytes(w));
}

bool witness_shrink(executor *ex, witness *w, double timeout) {
  const bool hangs = w->outcome.verdict == VERDICT_HANG;
  /* Attempt 0 shrinks with quick runs in one process, and attempt 1 with full runs in fresh ones.
   * If neither result is confirmed, attempt 2 keeps the witness unshrunk. */
  for (int attempt = 0; attempt < 3; attempt++) {
    /* It has been confirmed as it is. Only a hang has yet to be given the whole timeout. */
    if (!hangs && !executor_has_time(ex)) return true;
    AUTO_WITNESS small = witness_copy(w);
    if (attempt < 2) {
      run_step(shrink, ex, &small, attempt ? RIGOUR_FULL : RIGOUR_PROBE, attempt,
               hangs ? HANG_SHRINK_SECONDS : SHRINK_SECONDS);
      witness_reduce(ex, &small);
    }
    /* From pass 0, as a replay will. */
    if (confirm(ex, &small, w->cause.variant, 0, timeout) &&
        (attempt == 2 || (same_key(&small.cause, &w->cause) &&
                          symptom_covers(small.cause.symptom, w->cause.symptom)))) {
      witness_free(w);
      *w = witness_copy(&small);
      return true;
    }
  }
  return false;
}

bool draw_inputs(executor *ex, const target *t, const test_case *c, case_values *values,
                 outcome *out) {
  executor_judge(ex, &(case_file){.target = t, .c = *c},
                 (query){.variant = NONE, .values = values, .is_needed = true}, out);
  return values->has_inputs && out->verdict == VERDICT_OK;
}

json_t *complete_case_json(executor *ex, const case_file *file) {
  AUTO_VALUES values = {0};
  outcome out;
  const bool has_inputs = draw_inputs(ex, file->target, &file->c, &values, &out);
  return case_to_json(file, has_inputs ? &values.inputs : NULL);
}
