/* The command `explain`: shows why a case fails. */
#include "fuzz/campaign/suggest.h"
#include "fuzz/cli/commands.h"
#include "fuzz/report/formats.h"
#include "fuzz/report/severity.h"

enum { SMALL_ENOUGH = 64 };

static json_t *what_next(const campaign *job, const named_case *given, int variant) {
  const target *t = given->file.target;
  bool is_large = false;
  for (int i = 0; i < t->sig.operand_count; i++)
    is_large |= layout_count(&given->file.c.tensors[i].layout) > SMALL_ENOUGH;
  /* A case that stores its values was written by `fuzz` or `shrink`, so it is already shrunk. */
  for (int i = 0; i < t->sig.operand_count; i++) is_large &= !given->file.c.tensors[i].values;
  const char *words[8] = {given->name}, **end = words + 1;
  if (variant > 0) {
    *end++ = "--variant";
    *end++ = t->variants[variant].name;
  }
  if (!is_large) {
    *end++ = "--lang";
    *end++ = t->framework[0] ? t->framework : "c";
    *end++ = "-o";
    *end = t->framework[0] ? "repro.py" : "repro.c";
  }
  return next_command_json(job, is_large ? "shrink" : "repro", words);
}

int run_explain(const options *o, campaign *job, error *err) {
  const named_case *given = campaign_only_case(job, err);
  if (!given) return EXIT_BAD_INPUT;
  const target *t = given->file.target;
  json_t *verdicts = json_object(), *explanations = json_array();
  json_auto_t *all = json_pack("{sisososo}", "layoutfuzz", 1, "case", text_to_json(given->name),
                               "verdicts", verdicts, "explanations", explanations);
  for (int v = 0; v < t->variant_count; v++) {
    if (!campaign_wants_variant(job, t, v)) continue;
    AUTO_WITNESS shown;
    const bool fails = witness_begin(&job->executor, &given->file, v, 0, 0, &shown);
    const outcome *out = &shown.outcome;
    json_object_set_new(verdicts, t->variants[v].name, json_string(VERDICT_NAMES[out->verdict]));
    if (out->target_bug && !explain_target_bug(t, out, given->name, err)) return EXIT_BAD_INPUT;
    if (fails) {
      AUTO_WITNESS reduced = witness_copy(&shown);
      witness_reduce(&job->executor, &reduced);
      json_t *json = explain_json(&job->executor, &shown, &reduced);
      note_severity(json);
      json_object_set_new(json, "next", what_next(job, given, v));
      json_array_append_new(explanations, json);
    } else if (!o->json) {
      printf("%s, variant %s: %s\n", t->name, t->variants[v].name, VERDICT_NAMES[out->verdict]);
      if (out->detail[0]) print_field(stdout, "why", "%s", out->detail);
    }
  }
  EACH_ITEM(explanation, o->json ? NULL : explanations) {
    print_explanation(stdout, explanation);
    print_finding_end(stdout, explanation, NULL);
  }
  if (o->json) print_json(json_incref(all));
  return EXIT_NOTHING_NEW;
}
