/* The command `fuzz`: runs the search, and prints what it found. */
#include "fuzz/campaign/suggest.h"
#include "fuzz/cli/commands.h"
#include "fuzz/report/formats.h"
#include "fuzz/report/warnings.h"

static bool every_target_ran(const json_t *summary, error *err) {
  if (flag_at(summary, "interrupted") || json_object_get(summary, "sweep")) return true;
  EACH_AT(entry, summary, "targets") {
    const char *why = text_at(entry, "unjudged_because");
    if (no_case_ran(entry) && is_unsupported(why))
      return FAIL(err, "no case of target '%s' ran, as it is %s", text_at(entry, "name"), why);
    if (no_case_ran(entry))
      return FAIL(err,
                  "no case of target '%s' ran: all %lld were skipped. Narrow its signature to the "
                  "cases that it takes",
                  text_at(entry, "name"), integer_at(entry, "cases"));
  }
  return true;
}

static void print_summary(const campaign *job, const json_t *summary) {
  const path stored = path_of("%s/findings", job->settings->out);
  const bool can_accept = count_findings(summary, NULL, false) && !job->settings->no_corpus &&
                          is_directory(stored.text);
  AUTO_FREE char *accept = can_accept ? next_command(job, "accept", WORDS(stored.text)) : NULL;
  print_run(summary, accept);
}

int run_fuzz(const options *o, campaign *job, error *err) {
  json_auto_t *summary = NULL;
  const bool ran = campaign_fuzz(job, &summary, err);
  if (summary && o->json) print_json(json_incref(summary));
  if (summary && !o->json) print_summary(job, summary);
  if (!ran || !every_target_ran(summary, err)) return EXIT_BAD_INPUT;
  if (count_findings(summary, NULL, false)) return EXIT_FINDING;
  return o->strict ? strict_status(summary, err) : EXIT_NOTHING_NEW;
}
