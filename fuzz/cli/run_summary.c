#include "fuzz/cli/run_summary.h"

#include "fuzz/case/decode.h"
#include "fuzz/cli/sweep.h"
#include "fuzz/report/report.h"
#include "fuzz/triage/explain.h"
#include "fuzz/triage/repro.h"
#include "fuzz/triage/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

json_t *target_json(const target *t) {
  json_t *variants = json_array();
  for (int v = 0; v < t->variant_count; v++)
    json_array_append_new(variants, text_to_json(t->variants[v].name));
  return json_pack("{sosososbsosi}", "name", text_to_json(t->name), "signature",
                   text_to_json(t->sig.text), "variants", variants, "reference",
                   t->reference != NULL, "file", text_to_json(t->file), "line", t->line);
}

/* What layoutfuzz.check() shows. Its worker is gone by the time that anyone could ask. */
static void add_python_texts(json_t *json, client *c, const witness *shown) {
  char *screen = NULL;
  size_t size;
  FILE *to = must(open_memstream(&screen, &size));
  print_explanation(to, json_object_get(json, "explanation"));
  fclose(to);
  error err;
  char *script = repro_of_python_target(c, shown, &err);
  json_object_set_new(json, "screen", text_to_json(screen));
  json_object_set_new(json, "reproducer", text_to_json(script ? script : err.text));
  free(screen);
  free(script);
}

static json_t *finding_json(workbench *w, const finding *group) {
  const finding_entry *first = group->witnesses[0];
  const witness *shown = &first->witness;
  json_t *json = witness_json(shown), *witnesses = json_array();
  for (int i = 0; i < group->count; i++) {
    const finding_entry *e = group->witnesses[i];
    json_t *one = witness_json(&e->witness);
    json_object_del(one, "target");
    json_object_del(one, "variant");
    json_object_set_new(one, "known", json_boolean(e->known));
    json_object_set_new(one, "case", text_to_json(e->case_path));
    json_array_append_new(witnesses, one);
  }
  const uint64_t key =
      hash_add(hash_add(shown->cause.kind, cause_operands(&shown->cause)), (uint64_t)group->label);
  const uint64_t id = hash_name(hash_name(key, text_at(json, "target")), text_at(json, "variant"));
  const path next = next_command(w, "explain", shell_quoted(first->case_path).text);
  json_object_update_new(json, json_pack("{sbsIsosososo}", "known", first->known, "found_after",
                                         (json_int_t)group->found_after, "case",
                                         text_to_json(first->case_path), "id",
                                         json_sprintf("%016" PRIx64, id), "next",
                                         text_to_json(next.text), "witnesses", witnesses));
  return json;
}

static void add_counts(json_t *json, const tally *counts, double seconds) {
  json_object_update_new(json, json_pack("{sIsIsIsf}", "cases", (json_int_t)counts->cases,
                                         "skipped", (json_int_t)counts->skipped, "unstable",
                                         (json_int_t)counts->unstable, "seconds",
                                         round(seconds * 64) / 64));
}

static void add_findings(json_t *summary, workbench *w, const findings *f, bool explained) {
  int count;
  finding *groups = findings_group(f, &count);
  for (int i = 0; i < count; i++) {
    json_t *json = finding_json(w, &groups[i]);
    const witness *shown = &groups[i].witnesses[0]->witness;
    if (explained) json_object_set_new(json, "explanation", explain_json(&w->client, shown, shown));
    if (explained && w->program.in_python) add_python_texts(json, &w->client, shown);
    json_array_append_new(json_object_get(summary, "findings"), json);
  }
  free(groups);
}

json_t *summary_so_far(const json_t *summary, workbench *w, const findings *f,
                       const tally *counts) {
  json_t *copy = json_deep_copy(summary), *json = target_json(f->target);
  add_counts(json, counts, 0);
  json_array_append_new(json_object_get(copy, "targets"), json);
  add_findings(copy, w, f, false);
  return copy;
}

/* What the simplest case says for itself. */
static json_t *why_unjudged(client *c, const target *t) {
  case_file simplest = {.target = t};
  outcome out;
  decode_case(&t->sig, NULL, 0, NULL, &simplest.c);
  client_judge(c, &simplest, (query){.how = RIGOUR_FULL}, &out);
  return text_to_json(out.detail[0] ? out.detail : "its cases were skipped or unstable");
}

void summary_add(json_t *summary, workbench *w, const campaign *plan, const campaign_result *result,
                 const findings *f, int64_t total) {
  const target *t = f->target;
  const tally *counts = &result->tally;
  json_t *json = target_json(t), *survey = json_object();
  for (int v = 0; v < t->variant_count; v++)
    json_object_set_new(survey, t->variants[v].name, survey_json(f, v, &counts->tried));
  add_counts(json, counts, result->seconds);
  json_object_update_new(json,
                         json_pack("{sisisososo}", "unconfirmed", f->unconfirmed, "fixed", f->fixed,
                                   "digest", json_sprintf("%016" PRIx64, counts->digest), "traits",
                                   exercised_json(&t->sig, &counts->tried), "survey", survey));
  if (counts->cases == counts->skipped + counts->unstable)
    json_object_set_new(json, "unjudged_because", why_unjudged(&w->client, t));
  if (is_guided(plan->engine))
    json_object_set_new(
        json, "started_from",
        json_pack("{sisi}", "inputs", result->seeded, "cases", plan->seeds.case_count));
  if (plan->engine == ENGINE_EXHAUSTIVE)
    json_object_set_new(json, "exhaustive",
                        json_pack("{sisIsIsIsIsb}", "max_rank", plan->bounds.rank, "max_extent",
                                  (json_int_t)plan->bounds.extent, "max_stride",
                                  (json_int_t)plan->bounds.stride, "max_offset",
                                  (json_int_t)plan->bounds.offset, "total", (json_int_t)total,
                                  "complete", (int64_t)counts->cases == total));
  json_array_append_new(json_object_get(summary, "targets"), json);
  add_findings(summary, w, f, true);
}

void summary_add_fixed(json_t *summary, const workbench *w, json_t *fixed_cases) {
  const json_t *targets = json_object_get(summary, "targets");
  json_object_set(json_array_get(targets, json_array_size(targets) - 1), "fixed_cases",
                  fixed_cases);
  if (json_array_size(fixed_cases))
    json_object_set_new(summary, "accept_fixed", text_to_json(accept_command(w, "--fixed").text));
}

static bool is_known(const json_t *json) { return flag_at(json, "known"); }

int summary_count(const json_t *summary, bool known) {
  const json_t *list = json_object_get(summary, "findings");
  int count = 0;
  for (size_t i = 0; i < json_array_size(list); i++)
    count += is_known(json_array_get(list, i)) == known;
  return count;
}

static phrase trait_list(json_t *counts) {
  phrase out = {""};
  for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
    APPEND(out.text, "%s%s", out.text[0] ? " " : "", json_object_iter_key(at));
  return out.text[0] ? out : (phrase){"contiguous only"};
}

/* Operands that had the same traits share a line. */
static void print_exercised(json_t *operands) {
  json_t *lines = json_object(), *value;
  const char *key, *label = "tried";
  json_object_foreach(operands, key, value) {
    const phrase tried = trait_list(value);
    if (!json_object_get(lines, tried.text)) json_object_set_new(lines, tried.text, json_array());
    json_array_append_new(json_object_get(lines, tried.text), json_string(key));
  }
  json_object_foreach(lines, key, value) {
    print_field(stdout, label, path_of("%s: %s", joined(value, ", ").text, key).text);
    label = "";
  }
  json_decref(lines);
}

static void print_bounds(const json_t *b, json_int_t cases, const char *shard) {
  path text = flag_at(b, "complete") ? path_of("all %lld", cases)
              : integer_at(b, "total") < 0
                  ? path_of("INCOMPLETE: %lld of very many", cases)
                  : path_of("INCOMPLETE: %lld of %lld", cases, integer_at(b, "total"));
  APPEND(text.text,
         " cases with one operand at a time laid out in every allowed way: rank up to %lld"
         " (or the signature's least), the first %lld"
         " values of each dim and integer scalar, "
         "strides from -%lld to %lld, offsets up to %lld",
         integer_at(b, "max_rank"), integer_at(b, "max_extent"), integer_at(b, "max_stride"),
         integer_at(b, "max_stride"), integer_at(b, "max_offset"));
  if (*shard) APPEND(text.text, "; shard %s only", shard);
  print_field(stdout, "exhaustive", text.text);
}

static void print_target(const json_t *t, const char *shard) {
  const json_int_t cases = integer_at(t, "cases"), skipped = integer_at(t, "skipped");
  const json_int_t unstable = integer_at(t, "unstable"), judged = cases - skipped - unstable;
  printf("%s: %lld cases in %.1f s, %.1f%% judged", text_at(t, "name"), cases,
         json_number_value(json_object_get(t, "seconds")),
         floor(1000.0 * (double)judged / (double)max64(cases, 1)) / 10);
  if (judged < cases) printf(" (%lld skipped, %lld unstable)", skipped, unstable);
  putchar('\n');
  const json_t *start = json_object_get(t, "started_from");
  if (integer_at(start, "inputs"))
    print_field(stdout, "resumed",
                path_of("from %lld inputs of earlier runs", integer_at(start, "inputs")).text);
  print_exercised(json_object_get(t, "traits"));
  if (json_object_get(t, "exhaustive"))
    print_bounds(json_object_get(t, "exhaustive"), cases, shard);
  if (2 * skipped > cases)
    print_field(stdout, "warning",
                "most cases were skipped; a where clause would spend them on layouts that the "
                "kernel takes");
  if (*text_at(t, "unjudged_because"))
    print_field(stdout, "warning",
                path_of("no values could be judged: %s", text_at(t, "unjudged_because")).text);
  else if (2 * unstable > cases)
    print_field(stdout, "warning",
                "most results could not be judged: the kernel is random, ill-conditioned on these "
                "values, or reads an output before writing it (declare that one inout)");
  if (integer_at(t, "unconfirmed"))
    print_field(stdout, "warning",
                path_of("%lld failures did not recur in a fresh process, so they are not "
                        "reported; the kernel may have a race, or keep state",
                        integer_at(t, "unconfirmed"))
                    .text);
  const json_t *name;
  size_t i;
  json_array_foreach(json_object_get(t, "fixed_cases"), i, name)
      print_command(stdout, "fixed", json_string_value(name));
}

static void print_finding(const json_t *json) {
  printf("\n%s ", is_known(json) ? "known:" : "NEW:");
  print_explanation_briefly(stdout, json_object_get(json, "explanation"));
  const json_t *witnesses = json_object_get(json, "witnesses");
  path others = {""};
  for (size_t i = 1; i < json_array_size(witnesses); i++) {
    const json_t *other = json_array_get(witnesses, i);
    APPEND(others.text, "%s%s%s", i > 1 ? " | " : "", text_at(other, "cause"),
           is_known(other) && !is_known(json) ? " (known)" : "");
  }
  if (others.text[0]) print_field(stdout, "also with", others.text);
  print_command(stdout, "next", text_at(json, "next"));
}

static phrase shard_text(const json_t *shard) {
  phrase out = {""};
  if (shard)
    PRINT_TO(out.text, "%lld/%lld", json_integer_value(json_array_get(shard, 0)),
             json_integer_value(json_array_get(shard, 1)));
  return out;
}

void print_run(const json_t *summary, const workbench *w) {
  const json_t *item;
  size_t i;
  const phrase shard = shard_text(json_object_get(summary, "shard"));
  if (json_object_get(summary, "sweep"))
    print_sweep(summary);
  else
    json_array_foreach(json_object_get(summary, "targets"), i, item) print_target(item, shard.text);
  if (json_object_get(summary, "not_reached"))
    printf("Not reached: %s\n", joined(json_object_get(summary, "not_reached"), ", ").text);
  /* New findings last, where the eye lands. */
  for (int known = 1; known >= 0; known--)
    json_array_foreach(json_object_get(summary, "findings"), i, item) {
      if (is_known(item) == known) print_finding(item);
    }
  const int fresh = summary_count(summary, false);
  printf("\n%d new finding%s, %d known (engine %s, seed %lld)%s\n", fresh, fresh == 1 ? "" : "s",
         summary_count(summary, true), text_at(summary, "engine"), integer_at(summary, "seed"),
         flag_at(summary, "interrupted") ? "; interrupted" : "");
  const options *o = w->options;
  const path stored = path_of("%s/findings", o->out);
  if (*text_at(summary, "accept_fixed"))
    printf("Known failures are fixed. To expect them to pass: %s\n",
           text_at(summary, "accept_fixed"));
  if (fresh && !o->no_corpus && is_directory(stored.text))
    printf("To keep them all as known: %s\n",
           accept_command(w, shell_quoted(stored.text).text).text);
}
