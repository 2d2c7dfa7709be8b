/* The command `accept`. */
#include "fuzz/campaign/accept.h"

#include "fuzz/cli/commands.h"

static void print_accepted(const json_t *entry) {
  const char *variant, *separator = "";
  json_t *expected;
  printf("%s expects", text_at(entry, "case"));
  json_object_foreach(json_object_get(entry, "expect"), variant, expected) {
    printf("%s %s %s", separator, variant, json_string_value(expected));
    separator = ",";
  }
  putchar('\n');
}

int run_accept(const options *o, campaign *job, error *err) {
  json_t *accepted = json_array(), *stale = json_array();
  const bool done = campaign_accept(job, accepted, stale, err);
  for (size_t i = 0; !o->json && i < json_array_size(accepted); i++)
    print_accepted(json_array_get(accepted, i));
  if (done && json_array_size(stale))
    fprintf(stderr,
            "passed over %zu witness%s of earlier runs that no longer fail%s; name a file to keep "
            "it as a passing case\n",
            json_array_size(stale), json_array_size(stale) > 1 ? "es" : "",
            json_array_size(stale) > 1 ? "" : "s");
  if (done && o->run.fixed && !json_array_size(accepted))
    fputs("no expected failure is fixed\n", stderr);
  if (done && o->json)
    print_json(json_pack("{sisOsO}", "layoutfuzz", 1, "accepted", accepted, "stale", stale));
  json_decref(accepted);
  json_decref(stale);
  return done ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
