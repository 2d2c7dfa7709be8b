/* The command `accept`: adds cases to the corpus, as known. */
#include "fuzz/cli/commands.h"

static void print_accepted(const json_t *entry) {
  TEXT_BUFFER(expected);
  EACH_MEMBER(variant, verdict_name, json_object_get(entry, "expect")) {
    text_join(&expected, ", ", "%s %s", variant, json_string_value(verdict_name));
  }
  printf("%s expects %s\n", text_at(entry, "case"), text_of(&expected));
}

int run_accept(const options *o, campaign *job, error *err) {
  json_auto_t *accepted = json_array(), *stale = json_array();
  const bool done = campaign_accept(job, accepted, stale, err);
  EACH_ITEM(entry, accepted) if (!o->json) print_accepted(entry);
  if (!done) return EXIT_BAD_INPUT;
  const size_t passed_over = json_array_size(stale);
  if (passed_over)
    fprintf(stderr,
            "passed over %zu witness%s of earlier runs that no longer fail%s; name a file to keep "
            "it as a passing case\n",
            passed_over, passed_over > 1 ? "es" : "", passed_over > 1 ? "" : "s");
  if (o->run.fixed && !json_array_size(accepted)) fputs("no expected failure is fixed\n", stderr);
  if (o->json)
    print_json(json_pack("{sisOsO}", "layoutfuzz", 1, "accepted", accepted, "stale", stale));
  return EXIT_NOTHING_NEW;
}
