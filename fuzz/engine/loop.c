#include "fuzz/engine/loop.h"

#include "fuzz/triage/filter.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* In Python every crash ends the process. So many are borne before the traits of one are left out,
 * as other forms of those traits may have another fault. */
enum { MOST_REPEAT_DEATHS = 8 };

void loop_open(loop *l, int board_fd, int lane_index) {
  struct stat status;
  board *b = MAP_FAILED;
  if (fstat(board_fd, &status) == 0)
    b = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, board_fd, 0);
  if (b == MAP_FAILED) die("a worker is started by layoutfuzz only (%s)", strerror(errno));
  static target narrowed;
  narrowed = *registered_target(b->target);
  narrowed.sig = b->sig;
  const target *t = &narrowed;
  *l = (loop){.board = b,
              .lane = &b->lanes[lane_index],
              .target = t,
              .judge = judge_new(t, sandbox_invoke),
              .stream = (uint64_t)b->shard + (uint64_t)lane_index * (uint64_t)b->shard_count,
              .stream_count = (uint64_t)b->shard_count * (uint64_t)b->lane_count,
              .seed = hash_name(b->seed, t->name)};
}

static test_case *newest(lane *own) { return &own->history[(own->history_count - 1) % HISTORY]; }

static void post(loop *l, const test_case *c, int variant, const outcome *out) {
  lane *own = l->lane;
  own->running = false;
  if (own->ignore && !out->target_bug) {
    own->ignore--;
    return;
  }
  own->sighting.c = *c;
  own->sighting.variant = variant;
  own->sighting.outcome = *out;
  lane_post(l->board, own);
}

static cause_list causes_seen(const loop *l) {
  return (cause_list){l->board->causes, l->board->cause_count};
}

void loop_begin(loop *l) {
  lane *own = l->lane;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  own->pid = getpid();
  if (own->running && own->sandbox.excused) {
    own->running = false;
    own->tally.skipped++;
  } else if (own->running && l->target->sig.rules.in_python &&
             is_bound_to_be_costly(causes_seen(l), &l->target->sig, newest(own), own->variant)) {
    own->running = false;
    own->repeat_deaths += own->sandbox.last_words.verdict == VERDICT_HANG ? MOST_REPEAT_DEATHS : 1;
  } else if (own->running) {
    outcome death = own->sandbox.last_words;
    if (!death.fatal) death = (outcome){.verdict = VERDICT_CRASH, .operand = NONE, .fatal = true};
    death.pass = first_pass_of(newest(own));
    post(l, newest(own), own->variant, &death);
  }
  own->history_count = 0;
  own->must_restart = false;
  sandbox_start(&own->sandbox);
}

void loop_finish(loop *l) {
  l->lane->done = true;
  board_ring(l->board);
  /* AFL++ would start another, so wait for the supervisor to end this one. */
  for (;;) pause();
}

test_case *loop_next(loop *l) {
  lane *own = l->lane;
  if (own->must_restart || (l->board->fragile && own->sandbox.spoilt)) _exit(0);
  if (own->tally.cases >= own->quota) loop_finish(l);
  return &own->history[own->history_count % HISTORY];
}

/* How often failures that look like this one have been explained. */
static uint16_t *times_explained(const loop *l, const test_case *c, int variant,
                                 const outcome *out) {
  static uint16_t counts[1 << 14];
  uint64_t hash = hash_add(failure_kind(out), (uint64_t)variant);
  for (int i = 0; i < l->target->sig.operand_count; i++)
    hash = hash_add(hash, c->tensors[i].traits);
  return &counts[hash % COUNT_OF(counts)];
}

/* Leaves `out` as the verdict to count, and tells whether the judge must load the case again. */
static bool look_into(loop *l, const test_case *c, int variant, outcome *out) {
  uint16_t *explained = times_explained(l, c, variant, out);
  if (*explained >= 8 && ++*explained % 16) {
    *explained = (uint16_t)(16 + *explained % 16);
    return false;
  }
  if (l->board->fragile && out->cut_short) {
    post(l, c, variant, out);
    return true;
  }
  test_case rest;
  case_copy(&l->target->sig, &rest, c);
  if (!out->target_bug && filter_explains(l->judge, causes_seen(l), variant, &rest, out)) {
    ++*explained;
    out->verdict = VERDICT_WRONG_VALUE; /* any failure: the case was judged */
    return true;
  }
  if (out->verdict == VERDICT_WRONG_VALUE || l->target->by_example) {
    judge_load(l->judge, &rest);
    judge_pass(l->judge, variant, out->pass, RIGOUR_FULL, out);
  }
  if (is_failure(out->verdict)) post(l, &rest, variant, out);
  return true;
}

static void count_judged(tally *t, const signature *sig, const test_case *c) {
  for (int i = 0; i < sig->operand_count; i++)
    for (traits left = c->tensors[i].traits; left; left &= left - 1)
      t->tried.exercised[i][__builtin_ctz(left)]++;
}

void loop_run(loop *l) {
  lane *own = l->lane;
  const signature *sig = &l->target->sig;
  const test_case *c = &own->history[own->history_count++ % HISTORY];
  if (own->history_count == 1) own->first = *c;
  own->tally.cases++;
  own->tally.digest += case_hash(sig, c);

  bool needs_load = true, any_unstable = false, all_skipped = true;
  for (int v = 0; v < l->target->variant_count; v++) {
    if ((!sig->rules.in_python || own->repeat_deaths >= MOST_REPEAT_DEATHS) &&
        is_bound_to_be_costly(causes_seen(l), sig, c, v)) {
      all_skipped = false;
      continue;
    }
    own->variant = v;
    own->running = true;
    if (needs_load) judge_load(l->judge, c);
    outcome out;
    judge_pass(l->judge, v, first_pass_of(c), RIGOUR_GLANCE, &out);
    needs_load = is_failure(out.verdict) && look_into(l, c, v, &out);
    for (int i = 0; i < sig->operand_count && out.verdict == VERDICT_OK; i++)
      own->tally.tried.passed[v][i] |= c->tensors[i].traits;
    any_unstable |= out.verdict == VERDICT_UNSTABLE;
    all_skipped &= out.verdict == VERDICT_SKIPPED;
    if (l->board->fragile && own->sandbox.spoilt) break;
  }
  own->running = false;
  own->tally.skipped += all_skipped;
  own->tally.unstable += any_unstable;
  if (!all_skipped && !any_unstable) count_judged(&own->tally, sig, c);
}
