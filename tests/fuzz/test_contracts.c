/* Every case that is drawn, enumerated, tried by triage or read back meets its signature. */
#include "fuzz/generate/exhaustive.h"
#include "fuzz/generate/opening.h"
#include "tests/fuzz/contracts.h"
#include "tests/fuzz/scripted.h"

static const contract_example *current;

static void fail_on(const target *t, const test_case *c, const char *what) {
  case_file file = {.target = t};
  case_copy(&t->sig, &file.c, c);
  fail_msg("%s: %s\n%s", t->sig.text, what, json_dumps(case_to_json(&file, NULL), 0));
}

static void assert_meets(const target *t, const test_case *c) {
  const signature *sig = &t->sig;
  error err;
  test_case again;
  case_copy(sig, &again, c);
  if (!binding_check(sig, &c->bound, true, &err)) fail_on(t, c, err.text);
  for (int i = 0; i < sig->operand_count; i++) {
    if (!case_finish(sig, &again, i, &err)) fail_on(t, c, err.text);
    if (again.tensors[i].traits != c->tensors[i].traits ||
        again.tensors[i].forced != c->tensors[i].forced)
      fail_on(t, c, "its traits are stale");
  }
  if (!current->holds(sig, c)) fail_on(t, c, "it breaks the contract");
}

static void assert_reads_back(const target *t, const test_case *c) {
  case_file file = {.target = t}, read;
  error err;
  case_copy(&t->sig, &file.c, c);
  json_t *json = case_to_json(&file, NULL);
  if (!case_from_json(json, t, &read, &err)) fail_on(t, c, err.text);
  if (case_hash(&t->sig, &read.c) != case_hash(&t->sig, c))
    fail_on(t, c, "it reads back as another");
  assert_meets(t, &read.c);
  json_decref(json);
  case_file_free(&read);
}

static void assert_plain_has_no_traits(const target *t, const test_case *c) {
  test_case plain;
  case_copy(&t->sig, &plain, c);
  case_make_plain(&t->sig, &plain);
  assert_meets(t, &plain);
  for (int i = 0; i < t->sig.operand_count; i++)
    if (plain.tensors[i].traits & ~(traits)TRAIT_EMPTY) fail_on(t, &plain, "it is not plain");
}

static void drawn_cases_meet_their_signature_and_vary(void **state) {
  (void)state;
  enum { CASES = 2000 };
  for (current = CONTRACTS; current < CONTRACTS + CONTRACT_COUNT; current++) {
    const target *t = target_of(current->signature, does_nothing);
    const signature *sig = &t->sig;
    rng r = {7};
    traits seen = 0;
    int smallest = 0, odd = 0;
    for (int n = 0; n < CASES; n++) {
      test_case c;
      random_case(sig, &r, &c);
      assert_meets(t, &c);
      assert_plain_has_no_traits(t, &c);
      if (n % 4 == 0) assert_reads_back(t, &c);
      seen |= c.tensors[0].traits;
      layout least;
      operand_shape(sig, sig->operands, &sig->simplest, &least);
      smallest += layout_same_shape(&least, &c.tensors[0].layout);
      traits any = 0;
      for (int i = 0; i < sig->operand_count; i++) any |= c.tensors[i].traits;
      odd += (any & ~(traits)TRAIT_EMPTY) != 0;
    }
    if (current->wanted & ~seen || smallest > CASES / 2 || odd < CASES / 2)
      fail_msg("%s: never %s; %d of the smallest shape; %d not plain", sig->text,
               traits_text(current->wanted & ~seen, ", ").text, smallest, odd);
  }
}

static void draw_goal(const opening_goal *goal, void *context) {
  static rng r = {3};
  test_case c;
  const target *t = context;
  if (opening_draw(&t->sig, goal, &r, &c)) assert_meets(t, &c);
}

static void check_enumerated(const test_case *c, void *context) { assert_meets(context, c); }

static void so_do_the_opening_pass_and_the_exhaustive_engine(void **state) {
  (void)state;
  for (current = CONTRACTS; current < CONTRACTS + CONTRACT_COUNT; current++) {
    target *t = target_of(current->signature, does_nothing);
    range_end_list ends;
    list_range_ends(&t->sig, &ends);
    opening_visit(&(opening_pass){&t->sig, &ends, true, draw_goal, .context = t});
    const int64_t count =
        enumerate_cases(&t->sig, (bounds){2, 2, 2, 1}, 2000000, check_enumerated, t);
    if (count < 20) fail_msg("%s: %d cases are enumerated", t->sig.text, (int)count);
  }
}

static int at_fault;
static traits fault_needs;

static void checks_and_fails(const case_file *file, outcome *out) {
  assert_meets(file->target, &file->c);
  if (has_traits(file, at_fault, fault_needs)) give_wrong_value(file, out);
}

static int64_t elements_of(const signature *sig, const test_case *c) {
  int64_t total = 0;
  for (int i = 0; i < sig->operand_count; i++) total += layout_count(&c->tensors[i].layout);
  return total;
}

/* Plants a fault on a drawn case, and has triage reduce and shrink it. The caller frees the result.
 */
static witness shrink_a_drawn_case(executor *ex, rng *r) {
  const signature *sig = &ex->targets->sig;
  case_file file = {.target = ex->targets};
  random_case(sig, r, &file.c);
  at_fault = (int)rng_below(r, sig->operand_count);
  const traits has = file.c.tensors[at_fault].traits & ~(traits)TRAIT_EMPTY;
  fault_needs = has & -has;
  witness w;
  assert_true(witness_begin(ex, &file, 0, 0, 0, &w));
  witness_reduce(ex, &w);
  assert_true(witness_shrink(ex, &w, 0));
  assert_meets(ex->targets, &w.file.c);
  return w;
}

static void so_does_every_case_that_triage_tries(void **state) {
  (void)state;
  for (current = CONTRACTS; current < CONTRACTS + CONTRACT_COUNT; current++) {
    executor *ex = &scripted_target(current->signature, checks_and_fails)->executor;
    const signature *sig = &ex->targets->sig;
    test_case least = {.bound = sig->simplest};
    case_make_plain(sig, &least);
    rng r = {11};
    for (int n = 0; n < 25; n++) {
      witness w = shrink_a_drawn_case(ex, &r);
      if (elements_of(sig, &w.file.c) > 8 * elements_of(sig, &least) + 48)
        fail_on(ex->targets, &w.file.c, "it stays large");
      witness_free(&w);
    }
  }
}

enum { COMBINED = 4 };
static const contract_example *combined[COMBINED];

static bool all_hold(const signature *sig, const test_case *c) {
  for (int n = 0; n < COMBINED; n++)
    if (!combined[n]->holds(sig, c)) return false;
  return true;
}

/* COMBINATIONS raises their number. */
static void so_do_those_of_clauses_that_are_combined_at_random(void **state) {
  (void)state;
  const char *asked = getenv("COMBINATIONS");
  const long rounds = asked ? strtol(asked, NULL, 10) : 120;
  static signature sig;
  static phrase text;
  static const contract_example whole = {text.text, all_hold, 0};
  current = &whole;
  rng r = {13};
  long accepted = 0;
  for (long round = 0; round < rounds; round++) {
    error err;
    PRINT_TO(text.text, "%s where ", RNG_PICK(&r, DECLARATIONS));
    for (int n = 0; n < COMBINED; n++) {
      combined[n] = &CLAUSES[rng_below(&r, CLAUSE_COUNT)];
      APPEND(text.text, "%s%s", n ? ", " : "", combined[n]->signature);
    }
    if (!signature_parse(&sig, text.text, &err)) {
      assert_contains(err.text, "contradict each other");
      continue;
    }
    accepted++;
    executor *ex = &scripted_target(text.text, checks_and_fails)->executor;
    for (int n = 0; n < 100; n++) {
      test_case c;
      random_case(&sig, &r, &c);
      assert_meets(ex->targets, &c);
      assert_plain_has_no_traits(ex->targets, &c);
      if (n % 8 == 0) assert_reads_back(ex->targets, &c);
    }
    for (int n = 0; n < 3; n++) {
      witness w = shrink_a_drawn_case(ex, &r);
      witness_free(&w);
    }
  }
  assert_in_range(accepted, rounds / 2, rounds - 1);
}

static int64_t drawn_count(const char *text, bool (*counts)(const signature *, const test_case *)) {
  const signature *sig = &target_of(text, does_nothing)->sig;
  rng r = {5};
  int64_t count = 0;
  for (int n = 0; n < 1000; n++) {
    test_case c;
    random_case(sig, &r, &c);
    count += counts(sig, &c);
  }
  return count;
}

#define WHEN(name, test)                                                                           \
  static bool name(__attribute__((unused)) const signature *sig, const test_case *c) {             \
    const layout *x = &c->tensors[0].layout;                                                       \
    return (void)x, (test);                                                                        \
  }

WHEN(widest_head, x->shape[1] == 128 && x->shape[0] > 1)
WHEN(several_vectors, x->shape[0] > 32)
WHEN(lacks_bias, is_absent(&c->bound, 1))
WHEN(lacks_dims, x->rank < c->tensors[2].layout.rank)
WHEN(shares_place, c->tensors[1].alias == 0)
WHEN(has_wider_pitch, x->shape[0] > 1 && x->strides[0] / 4 > round_up(x->shape[1], 8))
WHEN(is_half_aligned, x->offset % 64 == 32)
WHEN(has_inner_axis, c->bound.groups[0].count > 0 && c->bound.groups[1].count > 0)

static void each_freedom_that_a_clause_leaves_is_used(void **state) {
  (void)state;
  assert_in_range(drawn_count("inout x: f32[M, N] where N in {32, 80, 128}", widest_head), 150,
                  400);
  assert_in_range(drawn_count("inout x: f32[N] where N % 32 == 0", several_vectors), 400, 900);
  assert_in_range(drawn_count("inout x: f32[N], bias?: f32[N]", lacks_bias), 250, 450);
  assert_in_range(drawn_count("a: f32[*#S], b: f32[*#S] -> y: f32[*S]", lacks_dims), 80, 500);
  assert_in_range(drawn_count("x: f32[M, N] -> y: f32[M, N] where y may be x", shares_place), 100,
                  500);
  assert_in_range(drawn_count("inout x: f32[M, N] where stride(x, 0) % 8 == 0", has_wider_pitch),
                  100, 900);
  assert_in_range(drawn_count("inout x: f32[N] where x is aligned(32)", is_half_aligned), 50, 900);
  assert_in_range(drawn_count("inout x: f32[*A, N, *B], k: axis(x, N)", has_inner_axis), 300, 900);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(drawn_cases_meet_their_signature_and_vary),
      cmocka_unit_test(so_do_the_opening_pass_and_the_exhaustive_engine),
      cmocka_unit_test(so_does_every_case_that_triage_tries),
      cmocka_unit_test(so_do_those_of_clauses_that_are_combined_at_random),
      cmocka_unit_test(each_freedom_that_a_clause_leaves_is_used),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
