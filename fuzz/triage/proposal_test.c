#include "fuzz/triage/proposal_test.h"

#include "fuzz/generate/range_ends.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HANGS = 64, FEWEST_CASES = 8 };

/* Where all shapes are large, a test has fewer cases: so many elements count as one. */
enum { ELEMENTS_A_CASE = 1024 };

void tester_free(proposal_tester *t) {
  free(t->examples);
  free(t->past);
}

void tester_add_example(proposal_tester *t, const test_case *c) {
  *LIST_PUSH(t->examples, t->example_count) = *c;
}

bool tester_narrow(proposal_tester *t, const proposal *p) {
  t->executor->narrowed = true;
  if (narrow_signature(t->declared, proposal_text(p, t->declared).text, &t->target->sig))
    return true;
  t->target->sig = *t->declared;
  return false;
}

static bool has_budget(proposal_tester *t) {
  t->ran_out |=
      t->cases_left <= 0 || t->hangs > MOST_HANGS || *t->interrupted || seconds_now() > t->deadline;
  return !t->ran_out;
}

static bool is_rejected(test_result r) { return r == TEST_DECLINED || r == TEST_FAILED; }

static bool has_trait(const signature *sig, const test_case *c, traits trait) {
  for (int i = 0; i < sig->operand_count; i++)
    if (c->tensors[i].traits & trait) return true;
  return false;
}

static test_result run_case(proposal_tester *t, const test_case *c, bool all_passes) {
  if (!has_budget(t)) return TEST_NOT_RUN;
  t->cases_left--;
  const query q = {t->variant,       first_pass_of(c),
                   RIGOUR_FULL,      .timeout = 4 * HANG_PROBE_SECONDS,
                   .is_probe = true, .one_pass = !all_passes};
  outcome out;
  executor_judge(t->executor, &(case_file){.target = t->target, .c = *c}, q, &out);
  t->hangs += out.verdict == VERDICT_HANG;
  if (out.verdict == VERDICT_OK) return TEST_PASSED;
  if (out.verdict == VERDICT_UNSTABLE || out.excused || out.unmapped) return TEST_NOT_RUN;
  return out.verdict == VERDICT_SKIPPED || out.verdict == VERDICT_REFUSED || out.aborted
             ? TEST_DECLINED
             : TEST_FAILED;
}

static traits draw_trait(rng *r, traits among) {
  if (!among) return 0;
  for (int64_t skip = rng_below(r, __builtin_popcount(among)); skip > 0; skip--) among &= among - 1;
  return among & -among;
}

/* Only with default values, since a kernel may skip others whatever its contract. */
static void draw_case(proposal_tester *t, int focus, test_case *c) {
  const signature *sig = &t->target->sig;
  uint8_t bytes[MAX_INPUT_BYTES];
  random_bytes(&t->random, bytes, decode_size(sig));
  steering steer = {focus, 0};
  if (focus != NONE && rng_one_in(&t->random, 2)) {
    /* A huge layout is slow, and most signatures have no empty case. */
    const traits rare = rng_one_in(&t->random, 4) ? 0 : TRAIT_HUGE | TRAIT_EMPTY;
    for (int64_t n = rng_below(&t->random, 2); n >= 0; n--)
      steer.wanted |= draw_trait(&t->random, sig->operands[focus].allowed & ~rare);
  }
  decode_case(sig, bytes, decode_size(sig), steer.wanted ? &steer : NULL, c);
  c->style = STYLE_GRID;
}

test_result test_drawn_cases(proposal_tester *t, int64_t count, int focus) {
  test_result all = TEST_NOT_RUN;
  test_case c = {0};
  int64_t elements = 0;
  for (int64_t n = 0; n < count && !t->ran_out; n++) {
    if (n >= FEWEST_CASES && elements > count * ELEMENTS_A_CASE) break;
    draw_case(t, focus, &c);
    elements += case_elements(&t->target->sig, &c);
    const test_result one = run_case(t, &c, false);
    if (one == TEST_PASSED) all = one;
    if (!is_rejected(one)) continue;
    tester_add_example(t, &c);
    return one;
  }
  return t->ran_out ? TEST_NOT_RUN : all;
}

test_result test_shape(proposal_tester *t, const binding *b) {
  test_case c = {0};
  draw_case(t, NONE, &c);
  c.bound = *b;
  case_make_plain(&t->target->sig, &c);
  return run_case(t, &c, true);
}

/* The example as a case of another signature. False if that does not allow it. */
static bool carry_example(const signature *sig, const test_case *example, test_case *c) {
  if (!binding_check(sig, &example->bound, true, NULL)) return false;
  *c = *example;
  case_make_plain(sig, c);
  for (int i = 0; i < sig->operand_count; i++) {
    case_tensor *to = &c->tensors[i];
    const case_tensor *from = &example->tensors[i];
    to->layout = from->layout;
    to->alias = from->alias;
    copy_flags(to, from, 0);
  }
  for (int i = 0; i < sig->operand_count; i++)
    if (!case_finish(sig, c, i, NULL)) return false;
  return true;
}

bool proposal_covers(proposal_tester *t, const proposal *wide, const proposal *narrow) {
  enum { DRAWS = 1000 };
  AUTO_FREE signature *other = must(malloc(sizeof *other));
  if (!narrow_signature(t->declared, proposal_text(wide, t->declared).text, other) ||
      !tester_narrow(t, narrow))
    return false;
  int lost = 0;
  test_case drawn = {0}, carried;
  for (int n = 0; n < DRAWS; n++) {
    draw_case(t, NONE, &drawn);
    lost += !has_trait(other, &drawn, TRAIT_UNIT) && !carry_example(other, &drawn, &carried);
  }
  return lost <= DRAWS / 20;
}

static test_result test_examples(proposal_tester *t, int first) {
  for (int n = t->example_count - 1; n >= first; n--) {
    test_case c;
    if (!carry_example(&t->target->sig, &t->examples[n], &c)) continue;
    const test_result one = run_case(t, &c, true);
    if (is_rejected(one) || t->ran_out) return one;
  }
  return TEST_PASSED;
}

test_result test_briefly(proposal_tester *t, const proposal *p) {
  if (!tester_narrow(t, p)) return TEST_NOT_RUN;
  const test_result known = test_examples(t, 0);
  return known == TEST_PASSED ? test_drawn_cases(t, FEWEST_CASES, NONE) : known;
}

/* A new entry is for a proposal that has passed nothing yet, which `*is_new` tells. */
static struct past_test *past_test_of(proposal_tester *t, const proposal *p, bool *is_new) {
  const uint64_t clauses = hash_name(0, proposal_text(p, t->declared).text);
  *is_new = false;
  for (int n = 0; n < t->past_count; n++)
    if (t->past[n].clauses == clauses) return &t->past[n];
  *is_new = true;
  t->past = must(realloc(t->past, (size_t)(t->past_count + 1) * sizeof *t->past));
  t->past[t->past_count] = (struct past_test){clauses, TEST_PASSED, 0};
  return &t->past[t->past_count++];
}

test_result test_proposal(proposal_tester *t, const proposal *p, int focus) {
  if (!has_budget(t)) return TEST_NOT_RUN;
  bool is_new;
  struct past_test *past = past_test_of(t, p, &is_new);
  if (past->result != TEST_PASSED || (!is_new && past->example_count == t->example_count))
    return past->result;
  past->result = tester_narrow(t, p) ? test_examples(t, past->example_count) : TEST_NOT_RUN;
  if (is_new && past->result == TEST_PASSED)
    past->result = test_drawn_cases(t, t->cases_a_test, focus);
  past->example_count = t->example_count;
  return past->result;
}
