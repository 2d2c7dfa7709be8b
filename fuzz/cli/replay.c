#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/suggest.h"
#include "fuzz/explain/explain.h"

typedef struct {
  int unexpected, fixed, unjudged;
  const char *first_unexpected, *first_fixed;
} replay_totals;

static json_t *values_by_name(const case_file *file, const value_set *values, bool written) {
  const signature *sig = &file->target->sig;
  json_t *json = json_object();
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &file->c.tensors[i];
    if (written ? is_written(&sig->operands[i]) : is_read(&sig->operands[i]))
      json_object_set_new(json, sig->operands[i].name,
                          values_to_json(t->type, values->of[i], layout_count(&t->layout)));
  }
  return json;
}

static void add_values(campaign *w, const case_file *file, int variant, const case_values *values,
                       json_t *result) {
  if (!json_object_get(result, "inputs")) {
    /* Asked for apart, since a kernel that ends its process leaves none. */
    case_values before = {0};
    outcome ignored;
    executor_judge(&w->executor, file, (query){.variant = NONE, .values = &before}, &ignored);
    json_object_set_new(result, "inputs",
                        before.has_inputs ? values_by_name(file, &before.inputs, false)
                                          : json_object());
    json_object_set_new(result, "outputs", json_object());
    case_values_free(&before);
  }
  json_object_set_new(json_object_get(result, "outputs"), file->target->variants[variant].name,
                      values->has_actual ? values_by_name(file, &values->actual, true)
                                         : json_object());
}

static json_t *replay_case(campaign *w, const named_case *c, replay_totals *totals, error *err) {
  const target *t = c->file.target;
  json_t *verdicts = json_object(), *details = json_object(), *unexpected = json_array(),
         *fixed = json_array(), *unjudged = json_array();
  json_t *result = json_pack("{sososososososo}", "case", text_to_json(c->name), "target",
                             text_to_json(t->name), "verdicts", verdicts, "details", details,
                             "unexpected", unexpected, "fixed", fixed, "unjudged", unjudged);
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name;
    case_values values = {0};
    outcome out;
    judge_in_full(
        &w->executor, &c->file,
        (query){v, 0, RIGOUR_FULL, .fresh = true, .values = w->options->values ? &values : NULL},
        &out);
    if (w->options->values) add_values(w, &c->file, v, &values, result);
    case_values_free(&values);
    if (out.target_bug) {
      explain_target_bug(t, &out, c->name, err);
      json_decref(result);
      return NULL;
    }
    json_object_set_new(verdicts, name, json_string(VERDICT_NAMES[out.verdict]));
    if (out.detail[0]) json_object_set_new(details, name, text_to_json(out.detail));
    const bool should_fail = is_failure(c->file.expect[v]);
    if (is_failure(out.verdict) && !is_expected_failure(&c->file, v, &out)) {
      json_array_append_new(unexpected, text_to_json(name));
      if (!totals->unexpected++) totals->first_unexpected = c->name;
    } else if (should_fail && shows_it_is_fixed(&out)) {
      json_array_append_new(fixed, text_to_json(name));
      if (!totals->fixed++) totals->first_fixed = c->name;
    } else if (should_fail && !is_failure(out.verdict)) {
      json_array_append_new(unjudged, text_to_json(name));
      totals->unjudged++;
    }
  }
  return result;
}

static void print_values(const char *label, json_t *tensors) {
  const char *name;
  json_t *values;
  json_object_foreach(tensors, name, values) {
    printf("  %-10s %s = ", label, name);
    json_dumpf(values, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
  }
}

static phrase expectation_text(const case_file *file, int variant) {
  phrase out;
  PRINT_TO(out.text, "%s", VERDICT_NAMES[file->expect[variant]]);
  if (is_failure(file->expect[variant]) && file->symptoms[variant] != SYMPTOM_UNKNOWN)
    APPEND(out.text, ", with the symptom %s", SYMPTOM_NAMES[file->symptoms[variant]]);
  return out;
}

static void print_result(const named_case *c, const json_t *result) {
  const target *t = c->file.target;
  printf("%s:", c->name);
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name;
    printf("%s %s %s", v ? "," : "", name, text_at(json_object_get(result, "verdicts"), name));
    if (lists(json_object_get(result, "unexpected"), name))
      printf(" (FAILS; expected %s)", expectation_text(&c->file, v).text);
    else if (lists(json_object_get(result, "unjudged"), name))
      printf(" (not judged, so not known to be fixed; expected %s)",
             VERDICT_NAMES[c->file.expect[v]]);
    else if (lists(json_object_get(result, "fixed"), name))
      printf(" (fixed; expected %s)", VERDICT_NAMES[c->file.expect[v]]);
    else if (is_failure(c->file.expect[v]))
      printf(" (known)");
  }
  putchar('\n');
  for (int v = 0; v < t->variant_count; v++) {
    const char *name = t->variants[v].name,
               *detail = text_at(json_object_get(result, "details"), name);
    if (*detail &&
        (!is_failure(c->file.expect[v]) || lists(json_object_get(result, "unexpected"), name) ||
         lists(json_object_get(result, "unjudged"), name)))
      print_field(stdout, name, "%s", detail);
  }
  print_values("input", json_object_get(result, "inputs"));
  for (int v = 0; v < t->variant_count; v++)
    print_values(t->variants[v].name,
                 json_object_get(json_object_get(result, "outputs"), t->variants[v].name));
}

static void print_totals(const campaign *w, const replay_totals *totals) {
  printf("%d case%s: %d unexpected failure%s, %d fixed", w->case_count,
         w->case_count > 1 ? "s" : "", totals->unexpected, totals->unexpected == 1 ? "" : "s",
         totals->fixed);
  if (totals->unjudged) printf(", %d not judged", totals->unjudged);
  putchar('\n');
  if (totals->unexpected) print_next_command("Next", w, "explain", WORDS(totals->first_unexpected));
  if (!totals->fixed) return;
  /* Of the cases that were named, only the first: they need not be the corpus's. */
  print_next_command("To expect a fixed case to pass", w, "accept",
                     WORDS(w->options->paths.count ? totals->first_fixed : "--fixed"));
}

static int replay_cases(campaign *w, error *err) {
  const options *o = w->options;
  if (!(o->paths.count ? campaign_load_arguments(w, err) : campaign_load_corpus(w, err)))
    return EXIT_BAD_INPUT;
  if (w->case_count == 0) {
    error_set(err, "the corpus (%s) has no case of these targets; `accept` adds what `fuzz` finds",
              o->corpus ? o->corpus : "./corpus");
    return EXIT_BAD_INPUT;
  }
  w->executor.echo_output = true;
  replay_totals totals = {0};
  json_t *results = json_array(), *all = json_pack("{siso}", "layoutfuzz", 1, "results", results);
  for (const named_case *c = w->cases; c < w->cases + w->case_count; c++) {
    json_t *result = replay_case(w, c, &totals, err);
    if (!result) {
      json_decref(all);
      return EXIT_BAD_INPUT;
    }
    json_array_append_new(results, result);
    if (!o->json) print_result(c, result);
    fflush(stdout);
  }
  if (o->json) print_json(json_incref(all));
  if (!o->json) print_totals(w, &totals);
  json_decref(all);
  return totals.unexpected || (o->strict && totals.fixed) ? EXIT_FINDING : EXIT_NOTHING_NEW;
}

int run_replay(const options *o, error *err) {
  return with_campaign(o, BUILD_ANY, replay_cases, err);
}
