/* The command `shrink`: makes a failing case as small as it goes, and stores it. */
#include "fuzz/campaign/suggest.h"
#include "fuzz/cli/commands.h"
#include "fuzz/report/severity.h"

static bool store_shrunk(const options *o, campaign *job, const named_case *given,
                         const witness *small, error *err) {
  const target *t = given->file.target;
  const path name =
      o->output ? path_of("%s", o->output)
                : path_of("%s/shrunk/%s-%08x.json", o->run.out, safe_file_name(t->name).text,
                          (unsigned)case_hash(&t->sig, &small->file.c));
  case_file noted = small->file;
  noted.note = given->file.note;
  json_auto_t *stored = complete_case_json(&job->executor, &noted);
  if (!json_write_file(name.text, stored, err)) return false;
  json_auto_t *json = o->json ? witness_json(small) : explain_json(&job->executor, small, small);
  note_severity(json);
  if (o->json) {
    json_object_update_new(json, json_pack("{sisosO}", "layoutfuzz", 1, "case",
                                           text_to_json(name.text), "shrunk", stored));
    print_json(json_incref(json));
    return true;
  }
  print_explanation_briefly(stdout, json);
  print_field(stdout, "severity", "%s", text_at(json, "severity"));
  print_command(stdout, "shrunk", "from %lld elements to %lld, in %s",
                (long long)total_elements(&t->sig, &given->file.c),
                (long long)total_elements(&t->sig, &small->file.c), name.text);
  AUTO_FREE char *next = next_command(job, "explain", WORDS(name.text));
  print_command(stdout, "next", "%s", next);
  return true;
}

int run_shrink(const options *o, campaign *job, error *err) {
  const named_case *given = campaign_only_case(job, err);
  if (!given) return EXIT_BAD_INPUT;
  AUTO_WITNESS found;
  if (!campaign_first_failure(job, given, &found, err)) return EXIT_BAD_INPUT;
  if (!is_failure(found.outcome.verdict))
    return BAD_INPUT(err, "%s does not fail (%s), so there is nothing to shrink", given->name,
                     VERDICT_NAMES[found.outcome.verdict]);
  witness_reduce(&job->executor, &found);
  if (!witness_shrink(&job->executor, &found, 0))
    return BAD_INPUT(err, "%s fails only now and then, so it cannot be shrunk", given->name);
  return store_shrunk(o, job, given, &found, err) ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
