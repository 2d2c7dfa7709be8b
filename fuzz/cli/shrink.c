#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/suggest.h"
#include "fuzz/explain/explain.h"
#include "fuzz/report/severity.h"

#include <stdlib.h>

static int64_t element_count(const case_file *file) {
  int64_t count = 0;
  for (int i = 0; i < file->target->sig.operand_count; i++)
    count += layout_count(&file->c.tensors[i].layout);
  return count;
}

static bool store_shrunk(campaign *w, const named_case *given, const witness *small, error *err) {
  const options *o = w->options;
  const target *t = given->file.target;
  const path name = o->output
                        ? path_of("%s", o->output)
                        : path_of("%s/shrunk/%s-%08x.json", o->out, safe_file_name(t->name).text,
                                  (unsigned)case_hash(&t->sig, &small->file.c));
  case_file noted = small->file;
  noted.note = given->file.note;
  json_t *stored = complete_case_json(&w->executor, &noted);
  const bool written = json_write_file(name.text, stored, err);
  if (written && o->json) {
    json_t *json = witness_json(small);
    note_severity(json);
    json_object_update_new(json, json_pack("{sisosO}", "layoutfuzz", 1, "case",
                                           text_to_json(name.text), "shrunk", stored));
    print_json(json);
  } else if (written) {
    json_t *explanation = explain_json(&w->executor, small, small);
    note_severity(explanation);
    print_explanation_briefly(stdout, explanation);
    print_field(stdout, "severity", "%s", text_at(explanation, "severity"));
    json_decref(explanation);
    print_command(stdout, "shrunk", "from %lld elements to %lld, in %s",
                  (long long)element_count(&given->file), (long long)element_count(&small->file),
                  name.text);
    char *next = next_command(w, "explain", WORDS(name.text));
    print_command(stdout, "next", "%s", next);
    free(next);
  }
  json_decref(stored);
  return written;
}

static int shrink_case(campaign *w, error *err) {
  const named_case *given = campaign_only_case(w, err);
  if (!given) return EXIT_BAD_INPUT;
  witness found;
  bool done = campaign_first_failure(w, given, &found, err);
  if (done && !is_failure(found.outcome.verdict))
    done = FAIL(err, "%s does not fail (%s), so there is nothing to shrink", given->name,
                VERDICT_NAMES[found.outcome.verdict]);
  if (done) witness_reduce(&w->executor, &found);
  if (done && !witness_shrink(&w->executor, &found, 0))
    done = FAIL(err, "%s fails only now and then, so it cannot be shrunk", given->name);
  done = done && store_shrunk(w, given, &found, err);
  witness_free(&found);
  return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}

int run_shrink(const options *o, error *err) {
  return with_campaign(o, BUILD_ANY, shrink_case, err);
}
