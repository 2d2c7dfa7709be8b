/* Witnesses of one fault make one finding, and different faults never share one. */
#include "tests/fuzz/scripted.h"

#define TWO_INPUTS "a: f32[M, N], b: f32[M, N] -> y: f32[M, N]"
#define TRANSPOSED(name) "'tensors': {'" name "': {'shape': [3, 4], 'strides': [1, 3]}}"
#define GAPPED(name) "'tensors': {'" name "': {'shape': [3, 4], 'strides': [8, 2]}}"

/* The causes of each finding's witnesses, as "first | second, next finding's first". */
static phrase grouped(const findings *f) {
  phrase out = {""};
  int count;
  finding *groups = findings_group(f, &count);
  for (int g = 0; g < count; g++)
    for (int i = 0; i < groups[g].count; i++)
      APPEND(out.text, "%s%s",
             i   ? " | "
             : g ? ", "
                 : "",
             cause_text(&f->target->sig, &groups[g].witnesses[i]->witness.cause).text);
  free(groups);
  return out;
}

static void assert_groups(script verdicts, const char *first, const char *second,
                          const char *expected) {
  scripted *s = scripted_target(TWO_INPUTS, verdicts);
  findings *f = findings_new(&s->executor, s->executor.targets, NULL);
  report_case(s, f, first);
  report_case(s, f, second);
  assert_string_equal(grouped(f).text, expected);
  findings_free(f);
}

static void ignores_strides(const case_file *file, outcome *out) {
  if ((file->c.tensors[0].traits | file->c.tensors[1].traits) & (TRAIT_PERMUTED | TRAIT_GAPPED))
    give_wrong_value(file, out);
}

static void traits_of_one_operand_share_a_finding_with_the_commonest_first(void **state) {
  (void)state;
  assert_groups(ignores_strides, GAPPED("a"), TRANSPOSED("a"), "a permuted | a gapped");
}

static void different_operands_are_different_findings(void **state) {
  (void)state;
  assert_groups(ignores_strides, TRANSPOSED("a"), GAPPED("b"), "a permuted, b gapped");
}

static void refuses_with_numbers(const case_file *file, outcome *out) {
  if (file->c.tensors[0].traits & (TRAIT_PERMUTED | TRAIT_GAPPED))
    outcome_raise(out, VERDICT_REFUSED, NONE, 0, "bad stride %d",
                  (int)file->c.tensors[0].layout.strides[1]);
}

static void refuses_in_two_ways(const case_file *file, outcome *out) {
  if (has_traits(file, 0, TRAIT_GAPPED))
    outcome_raise(out, VERDICT_REFUSED, NONE, 0, "it has gaps");
  else
    refuses_with_numbers(file, out);
}

static void refusals_are_told_apart_by_their_words_and_not_their_numbers(void **state) {
  (void)state;
  assert_groups(refuses_with_numbers, TRANSPOSED("a"), GAPPED("a"), "a permuted | a gapped");
  assert_groups(refuses_in_two_ways, TRANSPOSED("a"), GAPPED("a"), "a permuted, a gapped");
}

static void asserts_or_faults(const case_file *file, outcome *out) {
  if (!(file->c.tensors[0].traits & (TRAIT_PERMUTED | TRAIT_GAPPED))) return;
  outcome_raise(out, VERDICT_CRASH, NONE, 0, "a crash");
  PRINT_TO(out->function, "kernel");
  out->aborted = has_traits(file, 0, TRAIT_PERMUTED);
}

static void an_assertion_and_a_segfault_in_one_function_are_two_findings(void **state) {
  (void)state;
  assert_groups(asserts_or_faults, TRANSPOSED("a"), GAPPED("a"), "a permuted, a gapped");
}

static void a_fault_of_related_targets_is_reported_for_the_first_only(void **state) {
  (void)state;
  scripted *s = scripted_start((const char *[]){"t", "u", NULL}, TWO_INPUTS, ignores_strides);
  const char *const expected[] = {"a permuted", "b gapped"};
  related_causes related = {0};
  for (int i = 0; i < 2; i++) {
    findings *f = findings_new(&s->executor, &s->executor.targets[i], NULL);
    related_causes_apply(&related, f);
    report_case(s, f, TRANSPOSED("a"));
    if (i == 1) report_case(s, f, GAPPED("b"));
    related_causes_record(&related, f);
    assert_string_equal(grouped(f).text, expected[i]);
    findings_free(f);
  }
  free(related.items);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(traits_of_one_operand_share_a_finding_with_the_commonest_first),
      cmocka_unit_test(different_operands_are_different_findings),
      cmocka_unit_test(refusals_are_told_apart_by_their_words_and_not_their_numbers),
      cmocka_unit_test(an_assertion_and_a_segfault_in_one_function_are_two_findings),
      cmocka_unit_test(a_fault_of_related_targets_is_reported_for_the_first_only),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
