/* Stores cases in the corpus, each expecting what it does now. */
#include "fuzz/campaign/campaign.h"

#include "fuzz/triage/findings.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static json_t *without_remarks(const json_t *json) {
  json_t *bare = json_copy((json_t *)json);
  static const char *const remarks[] = {"note", "expect", "symptoms", "sanitized",
                                        "library_frames"};
  for (int i = 0; i < COUNT_OF(remarks); i++) json_object_del(bare, remarks[i]);
  return bare;
}

/* Whether the name is unused, or its file holds this same case. In that event `json` gets the
 * file's note, unless it has one of its own. */
static bool can_take(const char *name, json_t *json) {
  json_auto_t *old = json_load_file(name, 0, NULL);
  if (!old) return access(name, R_OK) != 0;
  json_auto_t *a = without_remarks(old), *b = without_remarks(json);
  if (!json_equal(a, b)) return false;
  if (!json_object_get(json, "note")) json_object_set(json, "note", json_object_get(old, "note"));
  return true;
}

/* A case that is in the corpus stays where it is. Another never replaces a different case. */
static path choose_name(const named_case *c, const char *corpus, json_t *json) {
  if (lies_in(c->name, corpus) && text_ends_with(c->name, ".json")) return path_of("%s", c->name);
  for (int n = 1;; n++) {
    const path name = name_in_corpus(corpus, c->file.target, c->name, n);
    if (!text_ends_with(name.text, "/" RUN_SUMMARY_NAME) && can_take(name.text, json)) return name;
  }
}

/* An output folder keeps the witnesses of earlier runs, whose faults may have been mended since. */
static bool is_stored_witness(const campaign *job, const named_case *c) {
  for (int i = 0; i < job->settings->paths.count; i++)
    if (strcmp(job->settings->paths.items[i], c->name) == 0) return false; /* asked for by name */
  AUTO_FREE char *whole = realpath(c->name, NULL);
  const bool stored = whole && fnmatch("*/findings/*/*/*-????????.json", whole, 0) == 0;
  return stored && !c->file.has_expect && !c->file.note;
}

/* Sets what the case expects, and `*wanted` if it is to be stored. */
static bool expect_as_it_does(campaign *job, named_case *c, bool *wanted, error *err) {
  case_file *file = &c->file;
  *wanted = !job->settings->fixed && !is_stored_witness(job, c);
  for (int v = 0; v < file->target->variant_count; v++) {
    if (job->settings->fixed && !is_failure(file->expect[v])) continue;
    outcome out;
    judge_in_full(&job->executor, file, (query){v, 0, RIGOUR_FULL, .fresh = true}, &out);
    if (out.target_bug) return explain_target_bug(file->target, &out, c->name, err);
    if (job->settings->fixed && !shows_it_is_fixed(file, v, &out)) continue;
    *wanted |= job->settings->fixed || is_failure(out.verdict);
    file->expect[v] = out.verdict;
    file->symptoms[v] = symptom_of(&out);
    if (is_failure(out.verdict)) file->sanitized = out.sanitized;
    file->library_frames |= out.verdict == VERDICT_CRASH;
  }
  return true;
}

static bool store_case(campaign *job, named_case *c, json_t *accepted, error *err) {
  const settings *o = job->settings;
  case_file *file = &c->file;
  file->has_expect = true;
  if (o->note) {
    free(file->note);
    file->note = must(strdup(o->note));
  }
  json_auto_t *json = complete_case_json(&job->executor, file);
  const path name = o->fixed ? path_of("%s", c->name) : choose_name(c, corpus_folder(o), json);
  const program *p = &job->program;
  const char *slash = strrchr(name.text, '/');
  const path folder = slash ? path_of("%.*s", (int)(slash - name.text), name.text) : path_of(".");
  if (p->kind->keep_call && !p->kind->keep_call(p, file->target->name, c->name, folder.text, err))
    return false;
  if (!json_write_file(name.text, json, err)) return false;
  json_array_append_new(accepted, json_pack("{sososO}", "case", text_to_json(name.text), "from",
                                            text_to_json(c->name), "expect",
                                            json_object_get(json, "expect")));
  return true;
}

bool campaign_accept(campaign *job, json_t *accepted, json_t *stale, error *err) {
  const settings *o = job->settings;
  bool done = o->fixed && !o->paths.count ? campaign_load_corpus(job, err)
                                          : campaign_load_arguments(job, err);
  for (named_case *c = job->cases.items; done && c < job->cases.items + job->cases.count; c++) {
    bool wanted;
    done =
        expect_as_it_does(job, c, &wanted, err) && (!wanted || store_case(job, c, accepted, err));
    if (!wanted && !o->fixed) json_array_append_new(stale, text_to_json(c->name));
  }
  return done;
}
