/* The order of targets, their shares of the budget, and whole runs on scripted workers. */
#include "fuzz/campaign/steps.h"
#include "support/scratch_folder.h"
#include "tests/fuzz/scripted.h"

#define MATRIX "x: f32[M, N] -> y: f32[M, N]"

static const char *const NAMES[] = {"a", "b", "c", "d", NULL};

static void fails_if_permuted(const case_file *file, outcome *out) {
  if (has_traits(file, 0, TRAIT_PERMUTED)) give_wrong_value(file, out);
}

typedef struct {
  const double
      *takes; /* the seconds that each turn uses, or a negative number for all it is given */
  int interrupt_in, fail_in; /* the turn, counting from 1 */
  volatile sig_atomic_t interrupted;
  int count;
  phrase turns; /* "NAME:SECONDS/CASES ..." */
} turn_log;

static bool note_turn(void *context, const turn *next, double *used, error *err) {
  turn_log *d = context;
  APPEND(d->turns.text, "%s%s:%g/%d", d->count ? " " : "", next->target->name, next->seconds,
         (int)next->cases);
  *used = d->takes && d->takes[d->count] >= 0 ? d->takes[d->count] : next->seconds;
  d->interrupted = ++d->count == d->interrupt_in;
  return d->count != d->fail_in || FAIL(err, "a broken target");
}

/* The target with the index `known`, if that is not NONE, has a case in the corpus. */
static void assert_turns(schedule plan, turn_log d, int known, const char *expected) {
  executor *ex = &scripted_start(NAMES, MATRIX, fails_if_permuted)->executor;
  selection all;
  error err;
  assert_true(selection_make(&all, ex->targets, ex->target_count, &(string_list){0}, false, &err));
  static named_case stored;
  stored.file.target = known == NONE ? NULL : &ex->targets[known];
  plan.targets = &all;
  plan.known = &(case_list){.items = &stored, .count = 1};
  plan.interrupted = &d.interrupted;
  plan.take_turn = note_turn;
  plan.context = &d;
  string_list left = {0};
  assert_int_equal(schedule_run(&plan, &left, &err), d.fail_in == 0);
  for (int i = 0; i < left.count; i++) APPEND(d.turns.text, " -%s", left.items[i]);
  assert_string_equal(d.turns.text, expected);
  list_free(&left);
  selection_free(&all);
}

static const schedule FORTY_SECONDS = {.seconds = 40, .cases = 7};

static void time_is_shared_equally_in_the_order_of_declaration(void **state) {
  (void)state;
  assert_turns(FORTY_SECONDS, (turn_log){0}, 2, "a:10/7 b:10/7 c:10/7 d:10/7");
}

static void time_that_is_left_over_goes_to_later_targets(void **state) {
  (void)state;
  assert_turns(FORTY_SECONDS, (turn_log){.takes = (double[]){1, -1, 2, -1}}, NONE,
               "a:10/7 b:13/7 c:13/7 d:24/7");
}

static void an_overrun_leaves_the_others_half_their_share(void **state) {
  (void)state;
  assert_turns(FORTY_SECONDS, (turn_log){.takes = (double[]){100, -1, -1, -1}}, NONE,
               "a:10/7 b:5/7 c:5/7 d:5/7");
}

static void an_interruption_names_the_targets_not_reached(void **state) {
  (void)state;
  assert_turns(FORTY_SECONDS, (turn_log){.interrupt_in = 2}, NONE, "a:10/7 b:10/7 -c -d");
  assert_turns(FORTY_SECONDS, (turn_log){.interrupted = 1, .interrupt_in = 1}, NONE,
               "a:10/7 -b -c -d");
}

static void an_error_ends_the_run(void **state) {
  (void)state;
  assert_turns(FORTY_SECONDS, (turn_log){.fail_in = 2}, NONE, "a:10/7 b:10/7");
}

static void an_operators_samples_get_fixed_budgets_with_the_known_first(void **state) {
  (void)state;
  const schedule sweep = {.seconds_each = 2, .cases_an_operand = 100, .all_related = true};
  assert_turns(sweep, (turn_log){0}, 2, "c:2/200 a:2/200 b:2/200 d:2/200");
}

/* Three workers for each target, each of which reports the same failure. */
static json_t *whole_run(bool all_related) {
  scripted *s = scripted_start(NAMES, MATRIX, fails_if_permuted);
  s->worker_sees = "'tensors': {'x': {'shape': [3, 4], 'strides': [1, 3]}}";
  scratch_folder out;
  error err;
  assert_true(scratch_open(&out, NULL, &err));
  settings asked = default_settings("layoutfuzz", NULL);
  asked.out = out.folder.text;
  list_add(&asked.globs, "[bd]");
  campaign job = {.settings = &asked, .program.kind = &NATIVE_SOURCE, .executor = s->executor};
  assert_true(campaign_choose_targets(&job, &err));
  const fuzz_plan plan = {ENGINE_RANDOM, .jobs = 3, .shard_count = 1,
                          .interrupted = &asked.interrupted};
  const schedule budget = {.seconds = 1000, .cases = 100, .all_related = all_related};
  json_t *summary = json_pack("{s[]s[]}", "targets", "findings");
  if (!fuzz_targets(&job, &plan, budget, NULL, summary, &err)) fail_msg("%s", err.text);
  assert_int_equal(s->workers_started, 6);
  selection_free(&job.chosen);
  list_free(&asked.globs);
  scratch_close(&out);
  return summary;
}

static void workers_share_the_cases_and_their_sightings_make_one_finding(void **state) {
  (void)state;
  json_t *summary = whole_run(false);
  const json_t *targets = json_object_get(summary, "targets"),
               *found = json_object_get(summary, "findings");
  assert_int_equal(json_array_size(found), 2);
  for (size_t i = 0; i < 2; i++) {
    assert_int_equal(integer_at(json_array_get(targets, i), "cases"), 100);
    assert_string_equal(text_at(json_array_get(found, i), "target"), i ? "d" : "b");
    assert_string_equal(text_at(json_array_get(found, i), "cause"), "x permuted");
  }
  json_decref(summary);
}

static void related_targets_report_their_fault_once(void **state) {
  (void)state;
  json_t *summary = whole_run(true);
  assert_int_equal(json_array_size(json_object_get(summary, "targets")), 2);
  assert_int_equal(json_array_size(json_object_get(summary, "findings")), 1);
  json_decref(summary);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(time_is_shared_equally_in_the_order_of_declaration),
      cmocka_unit_test(time_that_is_left_over_goes_to_later_targets),
      cmocka_unit_test(an_overrun_leaves_the_others_half_their_share),
      cmocka_unit_test(an_interruption_names_the_targets_not_reached),
      cmocka_unit_test(an_error_ends_the_run),
      cmocka_unit_test(an_operators_samples_get_fixed_budgets_with_the_known_first),
      cmocka_unit_test(workers_share_the_cases_and_their_sightings_make_one_finding),
      cmocka_unit_test(related_targets_report_their_fault_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
