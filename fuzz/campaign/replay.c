/* Runs stored cases, and compares what they do with what they expect. */
#include "fuzz/campaign/campaign.h"

static json_t *values_by_name(const case_file *file, const value_set *values, operand_set which) {
  const signature *sig = &file->target->sig;
  json_t *json = json_object();
  for (int i = 0; next_operand(which, &i); i++) {
    const case_tensor *t = &file->c.tensors[i];
    json_object_set_new(json, sig->operands[i].name,
                        values_to_json(t->type, values->of[i], layout_count(&t->layout)));
  }
  return json;
}

static void add_values(campaign *job, const case_file *file, int variant, const case_values *values,
                       json_t *result) {
  const signature *sig = &file->target->sig;
  if (!json_object_get(result, "inputs")) {
    /* A query of their own, since a kernel that ends its process sends no values back. */
    case_values before = {0};
    outcome ignored;
    executor_judge(&job->executor, file, (query){.variant = NONE, .values = &before}, &ignored);
    json_object_set_new(result, "inputs",
                        before.has_inputs ? values_by_name(file, &before.inputs, sig->inputs)
                                          : json_object());
    json_object_set_new(result, "outputs", json_object());
    case_values_free(&before);
  }
  json_object_set_new(json_object_get(result, "outputs"), file->target->variants[variant].name,
                      values->has_actual ? values_by_name(file, &values->actual, sig->outputs)
                                         : json_object());
}

static json_t *replay_case(campaign *job, const named_case *c, error *err) {
  const target *t = c->file.target;
  json_t *verdicts = json_object(), *details = json_object(), *unexpected = json_array(),
         *fixed = json_array(), *unjudged = json_array();
  json_auto_t *result = json_pack("{sososososososo}", "case", text_to_json(c->name), "target",
                                  text_to_json(t->name), "verdicts", verdicts, "details", details,
                                  "unexpected", unexpected, "fixed", fixed, "unjudged", unjudged);
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name;
    case_values values = {0};
    outcome out;
    judge_in_full(
        &job->executor, &c->file,
        (query){v, 0, RIGOUR_FULL, .fresh = true, .values = job->settings->values ? &values : NULL},
        &out);
    if (job->settings->values) add_values(job, &c->file, v, &values, result);
    case_values_free(&values);
    if (out.target_bug) {
      explain_target_bug(t, &out, c->name, err);
      return NULL;
    }
    json_object_set_new(verdicts, name, json_string(VERDICT_NAMES[out.verdict]));
    if (out.detail[0]) json_object_set_new(details, name, text_to_json(out.detail));
    const bool should_fail = is_failure(c->file.expect[v]);
    json_t *list = is_failure(out.verdict)
                       ? (is_expected_failure(&c->file, v, &out) ? NULL : unexpected)
                   : !should_fail                         ? NULL
                   : shows_it_is_fixed(&c->file, v, &out) ? fixed
                                                          : unjudged;
    if (list) json_array_append_new(list, text_to_json(name));
  }
  return json_incref(result);
}

json_t *campaign_replay(campaign *job, void (*on_result)(const named_case *c, const json_t *result),
                        error *err) {
  const settings *o = job->settings;
  if (!(o->paths.count ? campaign_load_arguments(job, err) : campaign_load_corpus(job, err)))
    return NULL;
  if (job->cases.count == 0) {
    error_set(err, "the corpus (%s) has no case of these targets; `accept` adds what `fuzz` finds",
              o->corpus ? o->corpus : "./corpus");
    return NULL;
  }
  job->executor.echo_output = o->log != NULL;
  json_auto_t *results = json_array();
  for (const named_case *c = job->cases.items; c < job->cases.items + job->cases.count; c++) {
    json_t *result = replay_case(job, c, err);
    if (!result) return NULL;
    json_array_append_new(results, result);
    if (on_result) on_result(c, result);
  }
  return json_pack("{sisO}", "layoutfuzz", 1, "results", results);
}
