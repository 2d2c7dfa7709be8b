#include "fuzz/campaign/campaign.h"

#include "fuzz/campaign/steps.h"
#include "fuzz/worker/fork_executor.h"

#include <stdlib.h>
#include <string.h>

bool campaign_choose_targets(campaign *job, error *err) {
  const settings *o = job->settings;
  const bool matched =
      selection_make(&job->chosen, job->executor.targets, job->executor.target_count, &o->globs,
                     job->collection.kind != NULL, err);
  job->cases = (case_list){&job->chosen,
                           o->globs.count && job->chosen.count == 1 ? job->chosen.items[0] : NULL,
                           job->program.built_in, .log = o->log, .executor = &job->executor};
  if (job->executor.target_count) return matched;
  const string_list *names = &o->source.names;
  return FAIL(err, "%s %s no targets; add a line such as\n    %s",
              names->count == 1 ? names->items[0] : "the sources",
              names->count == 1 ? "has" : "have", job->program.kind->target_example);
}

/* Loading all parts would take too long. So `fuzz` loads each when its turn comes, and `list`
 * without globs loads none. */
static bool open_collection(campaign *job, error *err) {
  const settings *o = job->settings;
  job->collection = job->executor;
  job->executor = (executor){0};
  const bool takes_all = !o->globs.count && (job->purpose == TO_FUZZ || job->purpose == TO_LIST);
  if (!choose_parts(job, takes_all, err)) return false;
  if (takes_all || job->purpose == TO_FUZZ) return true;
  fork_executor_open_parts(&job->collection, &job->parts, &job->executor);
  return fork_executor_greet(&job->executor, &job->greeting, err) &&
         campaign_choose_targets(job, err);
}

/* The worker looks there for the calls that were stored with their cases. */
static void tell_where_cases_are(program *p, const settings *o) {
  json_auto_t *places = list_to_json(&o->paths);
  if (!o->no_corpus && is_directory(corpus_folder(o)))
    json_array_append_new(places, text_to_json(corpus_folder(o)));
  AUTO_FREE char *text = must(json_dumps(places, 0));
  list_addf(&p->environment, "LAYOUTFUZZ_CASES=%s", text);
}

bool campaign_open(campaign *job, const settings *given, campaign_purpose purpose, error *err) {
  *job = (campaign){.settings = given, .purpose = purpose};
  source_request wanted = given->source;
  if (!choose_build(given, &wanted.build, err)) return false;
  if (purpose == TO_MEASURE) wanted.build = BUILD_COVERAGE;
  char refusal[MAX_REFUSAL] = "";
  for (int i = 0; i < given->refusals.count; i++)
    if (!add_refusal_pattern(refusal, given->refusals.items[i], "--refusal", err)) return false;
  if (!program_prepare(&job->program, &wanted, err)) return false;
  if (job->program.kind->keep_call) tell_where_cases_are(&job->program, given);
  if (refusal[0]) list_addf(&job->program.environment, REFUSAL_VARIABLE "=%s", refusal);
  if ((job->program.measured.count && !meter_open(&job->meter, &job->program, err)) ||
      !fork_executor_start(&job->executor, &job->program, given->timeout, &job->greeting, err))
    return false;
  if (job->executor.parts.count) return open_collection(job, err);
  return given->exclusions.count ? FAIL(err, "--exclude is for a harvest or torch:opinfo; use -t")
                                 : campaign_choose_targets(job, err);
}

void campaign_close(campaign *job) {
  case_list_free(&job->cases);
  selection_free(&job->chosen);
  executor_stop(&job->executor);
  executor_stop(&job->collection);
  meter_close(&job->meter);
  list_free(&job->parts);
  program_free(&job->program);
}

bool campaign_load(campaign *job, const char *name, error *err) {
  int passed_over = 0;
  if (!case_list_load(&job->cases, name, &passed_over, err)) return false;
  if (passed_over && job->purpose != TO_FUZZ)
    remark(job->settings->log, "%s: passed over %d case%s of other targets\n", name, passed_over,
           passed_over > 1 ? "s" : "");
  return true;
}

bool campaign_load_arguments(campaign *job, error *err) {
  const string_list *paths = &job->settings->paths;
  for (int i = 0; i < paths->count; i++)
    if (!campaign_load(job, paths->items[i], err)) return false;
  return job->cases.count > 0 ||
         FAIL(err, paths->count ? "no case given is of these targets" : "name a CASE file");
}

bool campaign_load_corpus(campaign *job, error *err) {
  const char *given = job->settings->corpus;
  /* Before the first `accept` there is no corpus, and a run needs none. */
  if (given && !is_directory(given) && job->purpose == TO_FUZZ) {
    remark(job->settings->log, "there is no corpus folder %s, so every finding is new\n", given);
    return true;
  }
  if (given)
    return is_directory(given) ? campaign_load(job, given, err)
                               : FAIL(err, "there is no corpus folder %s", given);
  AUTO_FREE char *local = is_directory("corpus") ? realpath("corpus", NULL) : NULL;
  if (local && !campaign_load(job, "corpus", err)) return false;
  if (!job->program.built_in) return true;
  AUTO_FREE char *shipped = realpath(installed_path("share/layoutfuzz/corpus").text, NULL);
  return !shipped || (local && !strcmp(local, shipped)) || campaign_load(job, shipped, err);
}

static bool check_variant(const campaign *job, const target *t, error *err) {
  name_hint hint = {.typed = job->settings->variant};
  if (!hint.typed || target_variant(t, hint.typed) != NONE) return true;
  for (int v = 0; v < t->variant_count; v++) hint_consider(&hint, t->variants[v].name);
  return FAIL(err, "'%s' has no variant '%s'; %s", t->name, hint.typed, hint_text(&hint).text);
}

bool campaign_wants_variant(const campaign *job, const target *t, int variant) {
  return !job->settings->variant || strcmp(job->settings->variant, t->variants[variant].name) == 0;
}

const named_case *campaign_only_case(campaign *job, error *err) {
  if (!campaign_load_arguments(job, err)) return NULL;
  if (job->cases.count == 1)
    return check_variant(job, job->cases.items->file.target, err) ? job->cases.items : NULL;
  error_set(err, "this command takes one case, not %d", job->cases.count);
  return NULL;
}

bool campaign_first_failure(campaign *job, const named_case *c, witness *found, error *err) {
  const target *t = c->file.target;
  *found = (witness){0};
  for (int v = 0; v < t->variant_count && !is_failure(found->outcome.verdict); v++) {
    if (!campaign_wants_variant(job, t, v)) continue;
    witness_free(found);
    witness_begin(&job->executor, &c->file, v, 0, 0, found);
  }
  return !found->outcome.target_bug || explain_target_bug(t, &found->outcome, c->name, err);
}
