/* The command `accept`: adds cases to the corpus, as known. */
#include "fuzz/cli/commands.h"
#include "fuzz/report/groups.h"
#include "fuzz/report/run_file.h"

#include <string.h>
#include <unistd.h>

enum { GROUP_DIGITS = 16 };

static bool is_group(const char *word) {
  return strlen(word) == GROUP_DIGITS && strspn(word, "0123456789abcdef") == GROUP_DIGITS &&
         access(word, F_OK) != 0;
}

bool add_cases_of_groups(options *o, error *err) {
  AUTO_LIST given = o->run.paths;
  o->run.paths = (string_list){0};
  for (int i = 0; i < given.count; i++)
    list_add(is_group(given.items[i]) ? &o->groups : &o->run.paths, given.items[i]);
  if (!o->groups.count) return true;
  AUTO_LIST folders = {0};
  list_add(&folders, o->run.out);
  json_auto_t *run = merge_runs(&folders, err);
  for (int i = 0; run && i < o->groups.count; i++) {
    json_auto_t *cases = cases_of_group(run, o->groups.items[i]);
    if (!json_array_size(cases))
      return FAIL(err, "%s has no group '%.100s'; name the run's folder with --out", o->run.out,
                  o->groups.items[i]);
    EACH_ITEM(name, cases) list_add(&o->run.paths, json_string_value(name));
  }
  return run != NULL;
}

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
