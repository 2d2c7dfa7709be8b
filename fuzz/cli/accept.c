#include "fuzz/campaign/campaign.h"
#include "fuzz/explain/explain.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static json_t *without_remarks(const json_t *json) {
  json_t *bare = json_copy((json_t *)json);
  json_object_del(bare, "note");
  json_object_del(bare, "expect");
  json_object_del(bare, "symptoms");
  json_object_del(bare, "sanitized");
  return bare;
}

/* Whether a file is free, or holds this very case, whose note is then kept unless there is a new
 * one. */
static bool can_take(const char *name, json_t *json) {
  json_t *old = json_load_file(name, 0, NULL);
  FILE *existing = old ? NULL : fopen(name, "re");
  if (existing) fclose(existing);
  if (!old) return !existing;
  json_t *a = without_remarks(old), *b = without_remarks(json);
  const bool same = json_equal(a, b);
  if (same && !json_object_get(json, "note") && json_object_get(old, "note"))
    json_object_set(json, "note", json_object_get(old, "note"));
  json_decref(a);
  json_decref(b);
  json_decref(old);
  return same;
}

/* A case that is in the corpus stays where it is. Another never replaces a different case. */
static path choose_name(const named_case *c, const char *corpus, json_t *json) {
  if (lies_in(c->name, corpus) && text_ends_with(c->name, ".json")) return path_of("%s", c->name);
  const char *base = strrchr(c->name, '/') ? strrchr(c->name, '/') + 1 : c->name;
  const int length = (int)strlen(base) - (text_ends_with(base, ".json") ? 5 : 0);
  const path stem = path_of("%s/%s/%s", corpus, safe_file_name(c->file.target->name).text,
                            safe_file_name(path_of("%.*s", length, base).text).text);
  path name = path_of("%s.json", stem.text);
  for (int n = 2; text_ends_with(name.text, "/" RUN_SUMMARY_NAME) || !can_take(name.text, json);
       n++)
    name = path_of("%s-%d.json", stem.text, n);
  return name;
}

/* An output folder keeps the witnesses of earlier runs, whose faults may have been mended since. */
static bool is_stored_witness(const campaign *w, const named_case *c) {
  for (int i = 0; i < w->options->paths.count; i++)
    if (strcmp(w->options->paths.items[i], c->name) == 0) return false; /* asked for by name */
  char *whole = realpath(c->name, NULL);
  const bool stored = whole && fnmatch("*/findings/*/*/*-????????.json", whole, 0) == 0;
  free(whole);
  return stored && !c->file.has_expect && !c->file.note;
}

/* Sets what the case expects, and `*wanted` if it is to be stored. */
static bool expect_as_it_does(campaign *w, named_case *c, bool *wanted, error *err) {
  case_file *file = &c->file;
  *wanted = !w->options->fixed && !is_stored_witness(w, c);
  for (int v = 0; v < file->target->variant_count; v++) {
    if (w->options->fixed && !is_failure(file->expect[v])) continue;
    outcome out;
    judge_in_full(&w->executor, file, (query){v, 0, RIGOUR_FULL, .fresh = true}, &out);
    if (out.target_bug) return explain_target_bug(file->target, &out, c->name, err);
    if (w->options->fixed && !shows_it_is_fixed(&out)) continue;
    *wanted |= w->options->fixed || is_failure(out.verdict);
    file->expect[v] = out.verdict;
    file->symptoms[v] = symptom_of(&out);
    if (is_failure(out.verdict)) file->sanitized = out.sanitized;
  }
  return true;
}

static bool store_case(campaign *w, named_case *c, json_t *accepted, error *err) {
  const options *o = w->options;
  case_file *file = &c->file;
  file->has_expect = true;
  if (o->note) {
    free(file->note);
    file->note = must(strdup(o->note));
  }
  json_t *json = complete_case_json(&w->executor, file);
  const path name =
      o->fixed ? path_of("%s", c->name) : choose_name(c, o->corpus ? o->corpus : "corpus", json);
  const bool written = json_write_file(name.text, json, err);
  if (written)
    json_array_append_new(accepted, json_pack("{sososO}", "case", text_to_json(name.text), "from",
                                              text_to_json(c->name), "expect",
                                              json_object_get(json, "expect")));
  if (written && !o->json) {
    printf("%s expects", name.text);
    for (int v = 0; v < file->target->variant_count; v++)
      printf("%s %s %s", v ? "," : "", file->target->variants[v].name,
             VERDICT_NAMES[file->expect[v]]);
    putchar('\n');
  }
  json_decref(json);
  return written;
}

static int accept_cases(campaign *w, error *err) {
  const options *o = w->options;
  json_t *accepted = json_array(), *stale = json_array();
  bool done =
      o->fixed && !o->paths.count ? campaign_load_corpus(w, err) : campaign_load_arguments(w, err);
  for (named_case *c = w->cases; done && c < w->cases + w->case_count; c++) {
    bool wanted;
    done = expect_as_it_does(w, c, &wanted, err) && (!wanted || store_case(w, c, accepted, err));
    if (!wanted && !o->fixed) json_array_append_new(stale, text_to_json(c->name));
  }
  if (done && json_array_size(stale))
    fprintf(stderr,
            "passed over %zu witness%s of earlier runs that no longer fail%s; name a file to keep "
            "it as a passing case\n",
            json_array_size(stale), json_array_size(stale) > 1 ? "es" : "",
            json_array_size(stale) > 1 ? "" : "s");
  if (done && o->fixed && !json_array_size(accepted))
    fputs("no expected failure is fixed\n", stderr);
  if (done && o->json)
    print_json(json_pack("{sisOsO}", "layoutfuzz", 1, "accepted", accepted, "stale", stale));
  json_decref(accepted);
  json_decref(stale);
  return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}

int run_accept(const options *o, error *err) {
  return with_campaign(o, BUILD_ANY, accept_cases, err);
}
