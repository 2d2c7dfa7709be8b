#include "fuzz/engine/loop.h"

#include "fuzz/triage/filter.h"
#include "fuzz/worker/capture.h"

#include <string.h>
#include <unistd.h>

/* Where every crash ends the process, a known crash may recur so many times before cases with its
 * traits are left out. Until then, other forms of those traits can show another fault. */
enum { MOST_REPEAT_DEATHS = 8 };

static const char TOO_SLOW[] = "at the end of a range, a call takes longer than --timeout";

static uint16_t explained_counts[1 << 14]; /* see times_explained() */

void loop_open(loop *l, int run_fd, int slot_index) {
  shared_run *run = shared_run_map(run_fd);
  static target narrowed;
  narrowed = *registered_target(run->target);
  narrowed.sig = run->sig;
  *l = (loop){.run = run,
              .slot = &run->slots[slot_index],
              .target = &narrowed,
              .judge = judge_new(&narrowed, sandbox_invoke),
              .stream = (uint64_t)run->shard + (uint64_t)slot_index * (uint64_t)run->shard_count,
              .stream_count = (uint64_t)run->shard_count * (uint64_t)run->slot_count,
              .seed = hash_name(run->seed, narrowed.name),
              .hand_over = post_sighting};
  /* An example has one set of values anyway. The log of refusals counts a case's calls, so they
   * must be the same in a new process. */
  const bool may_keep = !run->no_batches && !narrowed.refusal[0];
  l->judge->memo.is_on = may_keep && !narrowed.by_example;
  if (may_keep && narrowed.by_example) l->judge->repeats = repeats_new();
  if (narrowed.origin) l->seed = hash_name(l->seed, narrowed.sig.text);
  if (run->cause_count == 0) memset(explained_counts, 0, sizeof explained_counts);
  list_range_ends(&narrowed.sig, &l->ends);
  protect_other_slots(run, l->slot);
}

/* A short run gains more from new shapes and values than from the time that batches save. Where
 * the shapes are fixed, only values are at stake, so batches begin sooner. A quarter of any run is
 * left without batches, for the faults that need a rare value. */
uint64_t batch_length(const loop *l, uint64_t cases) {
  if (!l->judge->memo.is_on || cases / 256 % 4 == 3) return 1;
  if (!has_fixed_shapes(&l->target->sig)) return cases < SHORT_RUN_CASES ? 1 : 16;
  uint64_t length = 1;
  while (length < 64 && 256 * length <= cases) length *= 2;
  return length;
}

static rng stream_at(const loop *l, uint64_t position) {
  return (rng){hash_add(l->seed, position * l->stream_count + l->stream)};
}

void next_random_input(loop *l, uint8_t *bytes) {
  const uint64_t position = l->slot->position++, first = position & -batch_length(l, position);
  rng of_batch = stream_at(l, first), own = stream_at(l, position);
  random_bytes(&of_batch, bytes, decode_size(&l->target->sig));
  if (position != first) redraw_layouts(&l->target->sig, &own, false, bytes);
}

static test_case *newest(worker_slot *own) {
  return &own->history[(own->history_count - 1) % HISTORY];
}

static void post(loop *l, const test_case *c, int variant, const outcome *out) {
  worker_slot *own = l->slot;
  own->running = false;
  if (own->ignore && !out->target_bug) {
    own->ignore--;
    return;
  }
  own->sighting.c = *c;
  own->sighting.variant = variant;
  own->sighting.outcome = *out;
  l->hand_over(l->run, own);
}

static cause_list causes_seen(const loop *l) {
  return (cause_list){l->run->causes, l->run->cause_count};
}

/* For a failure on plain layouts. The end of a range can give a case far larger than any other, so
 * a timeout there shows only that the kernel is slow. */
static bool is_too_slow_at_its_size(loop *l, const test_case *c, const outcome *out) {
  const int64_t elements = case_elements(&l->target->sig, c);
  if (out->verdict != VERDICT_HANG || !l->slot->at_range_end || elements <= LARGE_CASE_ELEMENTS)
    return false;
  l->slot->slow_elements = (uint64_t)elements;
  return true;
}

static void count_traits(tally *t, const signature *sig, const test_case *c,
                         const plain_forms *compared_with) {
  for (int i = 0; i < sig->operand_count; i++)
    for (traits left = c->tensors[i].traits; left && compared_with->of[i] != PLAIN_AS_GIVEN;
         left &= left - 1)
      t->tried.exercised[i][__builtin_ctz(left)]++;
}

/* For the case on which the last process ended. */
static void count_death(loop *l) {
  worker_slot *own = l->slot;
  const signature *sig = &l->target->sig;
  const test_case *c = newest(own);
  outcome death = own->sandbox.fatal_outcome;
  own->running = false;
  if (own->sandbox.excused) {
    tally_skip(&own->tally, "with these values the call ends the process on plain layouts too");
    note_style(&own->styles, c->style, false);
    return;
  }
  if (own->sandbox.on_plain_layouts && is_too_slow_at_its_size(l, c, &death)) {
    tally_skip(&own->tally, TOO_SLOW);
    return;
  }
  own->tally.judged_by_variant[own->variant]++;
  count_traits(&own->tally, sig, c, &(plain_forms){0});
  if (sig->rules.crash_ends_process &&
      is_bound_to_be_costly(causes_seen(l), sig, c, own->variant)) {
    own->repeat_deaths += death.verdict == VERDICT_HANG ? MOST_REPEAT_DEATHS : 1;
    return;
  }
  if (!death.fatal) death = (outcome){.verdict = VERDICT_CRASH, .operand = NONE, .fatal = true};
  death.pass = first_pass_of(c);
  post(l, c, own->variant, &death);
}

static void judge_newest(loop *l, int first_uncounted_variant);

void loop_begin(loop *l) {
  worker_slot *own = l->slot;
  own->pid = getpid();
  const bool was_refused = own->running && own->sandbox.refusals.ended_process;
  if (was_refused)
    own->first = own->history[0] = *newest(own);
  else if (own->running)
    count_death(l);
  own->history_count = was_refused;
  own->must_restart = own->at_range_end = false;
  sandbox_start(&own->sandbox);
  if (l->target->refusal[0]) capture_open();
  sandbox_expect_refusals(l->target->refusal);
  if (was_refused) judge_newest(l, own->variant);
}

void loop_finish(loop *l) {
  l->slot->done = true;
  wake_supervisor(l->run);
  if (l->leave) l->leave();
  /* AFL++ would start another, so wait for the supervisor to end this one. */
  for (;;) pause();
}

test_case *loop_next(loop *l) {
  worker_slot *own = l->slot;
  if (own->must_restart || (l->run->needs_restart_after_cut && own->sandbox.tainted)) _exit(0);
  if (own->tally.cases >= own->quota) loop_finish(l);
  return &own->history[own->history_count % HISTORY];
}

/* How often failures that look like this one have been explained. */
static uint16_t *times_explained(const loop *l, const test_case *c, int variant,
                                 const outcome *out) {
  uint64_t hash = hash_add(hash_add(failure_kind(out), symptom_of(out)), (uint64_t)variant);
  for (int i = 0; i < l->target->sig.operand_count; i++)
    hash = hash_add(hash, c->tensors[i].traits);
  return &explained_counts[hash % COUNT_OF(explained_counts)];
}

/* Without a sanitizer, only a recheck tells a read of the gaps from a wrong value. So a glance does
 * not recognise it, and each would be rechecked in full and handed over. */
static bool is_known_gap_read(loop *l, test_case c, int variant, outcome rechecked) {
  return rechecked.verdict == VERDICT_STRAY_READ && !rechecked.cut_short && !l->judge->stopped &&
         filter_explains(l->judge, causes_seen(l), variant, RIGOUR_FULL, &c, &rechecked);
}

/* For a failure: passes over it if known causes account for it, and else hands it over. After eight
 * of a sort have been accounted for, only one in 16 is examined. Leaves `out` as the verdict to
 * count, and tells whether the judge must load the case again. */
static bool look_into(loop *l, const test_case *c, int variant, outcome *out) {
  uint16_t *explained = times_explained(l, c, variant, out);
  if (*explained >= 8 && ++*explained % 16) {
    *explained = (uint16_t)(16 + *explained % 16);
    return false;
  }
  if (l->run->needs_restart_after_cut && out->cut_short) {
    post(l, c, variant, out);
    return true;
  }
  test_case rest;
  case_copy(&l->target->sig, &rest, c);
  if (!out->target_bug &&
      filter_explains(l->judge, causes_seen(l), variant, RIGOUR_GLANCE, &rest, out)) {
    ++*explained;
    out->verdict = VERDICT_WRONG_VALUE; /* any failure: the case was judged */
    return true;
  }
  const bool looked_wrong = out->verdict == VERDICT_WRONG_VALUE;
  if (rests_on_values(out) || l->target->by_example) {
    judge_load(l->judge, &rest);
    judge_pass(l->judge, variant, out->pass, RIGOUR_FULL, out);
  }
  if (looked_wrong && is_known_gap_read(l, rest, variant, *out))
    ++*explained;
  else if (is_failure(out->verdict))
    post(l, &rest, variant, out);
  return true;
}

/* Gives the verdict to count, and tells whether the judge must load the case again. */
static bool run_variant(loop *l, const test_case *c, int variant, outcome *out) {
  /* A glance saves time only where there is a failure to recognise. */
  const rigour how = l->run->cause_count ? RIGOUR_GLANCE : RIGOUR_FULL;
  judge_pass(l->judge, variant, first_pass_of(c), how, out);
  if ((out->on_copy || out->target_bug) && is_too_slow_at_its_size(l, c, out)) {
    outcome_clear(out);
    outcome_raise(out, VERDICT_SKIPPED, NONE, 0, "%s", TOO_SLOW);
  }
  return is_failure(out->verdict) && look_into(l, c, variant, out);
}

static void note_ends(loop *l, const test_case *c) {
  /* A hook may rewrite the ends, which were tried all the same. */
  const value_set *inputs = l->target->shape_inputs ? NULL : &l->judge->inputs;
  for (int i = 0; i < l->ends.count; i++)
    if (!l->slot->tally.reached[i])
      l->slot->tally.reached[i] = case_reaches_end(&l->target->sig, c, inputs, l->ends.items[i]);
}

static bool has_only_empty_results(const signature *sig, const test_case *c) {
  for (int i = 0; next_operand(sig->outputs & ~c->bound.absent, &i); i++)
    if (!(c->tensors[i].traits & TRAIT_EMPTY)) return false;
  return sig->outputs != 0;
}

/* The variants before `first_uncounted_variant` were counted by a process that a refusal ended. */
static void judge_newest(loop *l, int first_uncounted_variant) {
  worker_slot *own = l->slot;
  tally *counts = &own->tally;
  const signature *sig = &l->target->sig;
  const test_case *c = newest(own);
  own->sandbox.refusals_end_process = l->run->needs_restart_after_cut;
  sandbox_begin_case();
  const bool is_empty = has_only_empty_results(sig, c);
  bool needs_load = true, any_failed = false;
  /* The verdict that the case is counted by: unstable for any variant, else judged for any. */
  outcome counted, out;
  outcome_clear(&counted);
  counted.verdict = VERDICT_SKIPPED;
  for (int v = 0; v < l->target->variant_count; v++) {
    if ((!sig->rules.crash_ends_process || own->repeat_deaths >= MOST_REPEAT_DEATHS) &&
        is_bound_to_be_costly(causes_seen(l), sig, c, v))
      continue;
    own->variant = v;
    own->running = true;
    if (needs_load) judge_load(l->judge, c);
    needs_load = run_variant(l, c, v, &out);
    any_failed |= is_failure(out.verdict);
    for (int i = 0; i < sig->operand_count && out.verdict == VERDICT_OK; i++)
      counts->tried.passed[v][i] |= c->tensors[i].traits;
    counts->judged_by_variant[v] +=
        v >= first_uncounted_variant &&
        (is_failure(out.verdict) || (out.verdict == VERDICT_OK && !is_empty));
    if (counted.verdict == VERDICT_SKIPPED || out.verdict == VERDICT_UNSTABLE) {
      counted.verdict = out.verdict;
      counted.plain = out.plain;
      if (out.verdict == VERDICT_SKIPPED || out.verdict == VERDICT_UNSTABLE)
        memcpy(counted.detail, out.detail, sizeof out.detail);
    }
    if (l->run->needs_restart_after_cut && own->sandbox.tainted) break;
  }
  own->running = false;
  note_style(&own->styles, c->style,
             counted.verdict != VERDICT_SKIPPED && counted.verdict != VERDICT_UNSTABLE);
  if (counted.verdict == VERDICT_SKIPPED) {
    tally_skip(counts, counted.detail[0]
                           ? counted.detail
                           : "not run, as it has the layout of a hang or a crash already found");
  } else if (counted.verdict == VERDICT_UNSTABLE) {
    tally_unstable(counts, counted.detail);
  } else {
    counts->empty += is_empty && !any_failed;
    count_traits(counts, sig, c, &counted.plain);
    note_ends(l, c);
  }
}

void loop_run(loop *l) {
  worker_slot *own = l->slot;
  tally *counts = &own->tally;
  const signature *sig = &l->target->sig;
  test_case *c = &own->history[own->history_count++ % HISTORY];
  if (l->target->by_example)
    c->style = STYLE_GRID;
  else if (!l->keeps_styles)
    c->style = worthwhile_style(&own->styles, c);
  if (l->target->by_example && l->target->configs > 1) /* each in turn; see config_of() */
    c->seed = c->seed % PASS_COUNT + PASS_COUNT * (counts->cases + l->stream);
  if (own->history_count == 1) own->first = *c;
  counts->cases++;
  counts->digest += case_hash(sig, c);
  if (own->sandbox.refusals.count) own->sandbox.refusals = (refusal_log){0};
  judge_newest(l, 0);
}
