/* From a sighting to a finding: confirming, blaming, and telling the new from the known. */
#include "tests/fuzz/scripted.h"

#define TWO_INPUTS "a: f32[M, N], b: f32[M, N] -> y: f32[M, N]"
#define A_TRANSPOSED "'tensors': {'a': {'shape': [3, 4], 'strides': [1, 3]}}"
#define A_GAPPED "'tensors': {'a': {'shape': [3, 4], 'strides': [8, 2]}}"
#define ALL_ODD                                                                                    \
  "'tensors': {'a': {'shape': [3, 4], 'strides': [2, 7], 'offset': 5}, 'b': {'strides': [1, 3]}, " \
  "'y': {'strides': [9, 2]}}"

static void fails_if_a_is_permuted(const case_file *file, outcome *out) {
  if (has_traits(file, 0, TRAIT_PERMUTED)) give_wrong_value(file, out);
}

static void fails_if_both_are_permuted(const case_file *file, outcome *out) {
  if (has_traits(file, 1, TRAIT_PERMUTED)) fails_if_a_is_permuted(file, out);
}

static void fails_after_a_gapped_call(const case_file *file, outcome *out) {
  for (int i = 0; i < file->before_count; i++)
    if (file->before[i].tensors[0].traits & TRAIT_GAPPED) give_wrong_value(file, out);
}

static void never_fails(const case_file *file, outcome *out) { (void)file, (void)out; }

static findings *findings_on(scripted *s) {
  return findings_new(&s->executor, s->executor.targets, NULL);
}

static void assert_cause(const findings *f, int entry, const char *expected) {
  assert_true(entry < f->entry_count);
  assert_string_equal(cause_text(&f->target->sig, &f->entries[entry].witness.cause).text, expected);
}

static void only_the_traits_at_fault_are_blamed(void **state) {
  (void)state;
  scripted *s = scripted_target(TWO_INPUTS, fails_if_a_is_permuted);
  findings *f = findings_on(s);
  assert_int_equal(report_case(s, f, ALL_ODD), SIGHTING_FIRST);
  assert_cause(f, 0, "a permuted");
  assert_false(f->entries[0].known);
  findings_free(f);
}

static void a_fault_of_two_operands_blames_both(void **state) {
  (void)state;
  scripted *s = scripted_target(TWO_INPUTS, fails_if_both_are_permuted);
  findings *f = findings_on(s);
  assert_int_equal(report_case(s, f, ALL_ODD), SIGHTING_FIRST);
  assert_cause(f, 0, "a permuted; b permuted");
  findings_free(f);
}

static void a_second_sighting_of_a_cause_adds_nothing(void **state) {
  (void)state;
  scripted *s = scripted_target(TWO_INPUTS, fails_if_a_is_permuted);
  findings *f = findings_on(s);
  report_case(s, f, A_TRANSPOSED);
  assert_int_equal(report_case(s, f, ALL_ODD), SIGHTING_REPEAT);
  assert_int_equal(f->entry_count, 1);
  findings_free(f);
}

static void what_no_fresh_process_repeats_is_counted_and_not_reported(void **state) {
  (void)state;
  scripted *s = scripted_target(TWO_INPUTS, never_fails);
  findings *f = findings_on(s);
  assert_int_equal(report_case(s, f, A_TRANSPOSED), SIGHTING_UNCONFIRMED);
  assert_int_equal(f->entry_count, 0);
  assert_int_equal(f->unconfirmed, 1);
  assert_int_equal(s->judged_fresh, s->judged);
  findings_free(f);
}

static void a_fault_that_needs_an_earlier_call_keeps_just_that_call(void **state) {
  (void)state;
  scripted *s = scripted_target(TWO_INPUTS, fails_after_a_gapped_call);
  findings *f = findings_on(s);
  static test_case history[5];
  for (int i = 0; i < COUNT_OF(history); i++)
    history[i] = case_of(f->target, i == 1 ? A_GAPPED : A_TRANSPOSED).c;
  sighting seen = sighting_of(s, f->target, A_TRANSPOSED);
  seen.history = history;
  seen.history_count = COUNT_OF(history);
  bool tainted = false;
  error err;
  assert_int_equal(findings_investigate(f, &seen, &tainted, &err), SIGHTING_FIRST);
  assert_true(tainted);
  assert_cause(f, 0, "a gapped");
  assert_int_equal(f->entries[0].witness.file.before_count, 1);
  findings_free(f);
}

static void fails_if_a_is_permuted_or_gapped(const case_file *file, outcome *out) {
  if (file->c.tensors[0].traits & (TRAIT_PERMUTED | TRAIT_GAPPED)) give_wrong_value(file, out);
}

static void learn(findings *f, const char *members) {
  const case_file file = case_of(f->target, members);
  error err;
  assert_true(findings_learn(f, &file, "known.json", &err));
}

static void a_known_case_covers_its_own_trait_and_no_other(void **state) {
  (void)state;
  scripted *s = scripted_target(TWO_INPUTS, fails_if_a_is_permuted_or_gapped);
  findings *f = findings_on(s);
  learn(f, A_TRANSPOSED ", 'expect': {'kernel': 'wrong-value'}");
  report_case(s, f, A_TRANSPOSED);
  assert_true(f->entries[f->entry_count - 1].known);
  report_case(s, f, A_GAPPED);
  assert_cause(f, f->entry_count - 1, "a gapped");
  assert_false(f->entries[f->entry_count - 1].known);
  findings_free(f);
}

static void a_known_case_that_passes_counts_as_fixed(void **state) {
  (void)state;
  findings *f = findings_on(scripted_target(TWO_INPUTS, never_fails));
  learn(f, A_TRANSPOSED ", 'expect': {'kernel': 'wrong-value'}");
  assert_int_equal(f->fixed, 1);
  assert_int_equal(f->entry_count, 0);
  findings_free(f);
}

static int fresh_processes_to_reduce(bool fresh_is_slow) {
  scripted *s = scripted_target(TWO_INPUTS, fails_if_a_is_permuted);
  s->executor.fresh_is_slow = fresh_is_slow;
  const case_file file = case_of(s->executor.targets, ALL_ODD);
  witness w;
  assert_true(witness_begin(&s->executor, &file, 0, 0, 0, &w));
  witness_reduce(&s->executor, &w);
  assert_string_equal(cause_text(&file.target->sig, &w.cause).text, "a permuted");
  witness_free(&w);
  return s->judged_fresh;
}

static void slow_processes_are_started_only_to_confirm(void **state) {
  (void)state;
  assert_int_equal(fresh_processes_to_reduce(true), 2);
  assert_true(fresh_processes_to_reduce(false) > 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_the_traits_at_fault_are_blamed),
      cmocka_unit_test(a_fault_of_two_operands_blames_both),
      cmocka_unit_test(a_second_sighting_of_a_cause_adds_nothing),
      cmocka_unit_test(what_no_fresh_process_repeats_is_counted_and_not_reported),
      cmocka_unit_test(a_fault_that_needs_an_earlier_call_keeps_just_that_call),
      cmocka_unit_test(a_known_case_covers_its_own_trait_and_no_other),
      cmocka_unit_test(a_known_case_that_passes_counts_as_fixed),
      cmocka_unit_test(slow_processes_are_started_only_to_confirm),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
