/* The command `report`: merges the runs in some folders, and writes them as asked. */
#include "fuzz/cli/commands.h"
#include "fuzz/report/formats.h"
#include "fuzz/report/run_file.h"
#include "fuzz/report/shards.h"
#include "fuzz/report/warnings.h"

/* Does nothing if `name` is NULL. */
static bool write_as(report_format format, const char *name, const json_t *report, error *err) {
  if (!name) return true;
  TEXT_BUFFER(text);
  format(&text, report);
  if (!write_file(name, text.chars, text.length, err)) return false;
  fprintf(stderr, "wrote %s\n", name);
  return true;
}

int run_report(const options *o, campaign *job, error *err) {
  (void)job;
  if (o->run.paths.count == 0)
    return BAD_INPUT(err, "report needs the output folder of a run, such as %s", o->run.out);
  if (o->sarif_new_only && !o->sarif) return BAD_INPUT(err, "--sarif-new-only needs --sarif FILE");
  json_auto_t *report = merge_runs(&o->run.paths, err);
  if (!report) return EXIT_BAD_INPUT;
  TEXT_BUFFER(missing);
  if (count_missing_shards(report))
    fprintf(stderr, "warning: %s\n", put_missing_shards(&missing, report));
  json_auto_t *worded = worded_report(report);
  if (!write_as(write_html, o->html, worded, err) ||
      !write_as(write_markdown, o->markdown, worded, err) ||
      !write_as(write_junit, o->junit, worded, err) ||
      !write_as(o->sarif_new_only ? write_new_as_sarif : write_sarif, o->sarif, worded, err))
    return EXIT_BAD_INPUT;
  if (o->json) {
    print_json(json_incref(report));
  } else if (!o->html && !o->markdown && !o->junit && !o->sarif) {
    TEXT_BUFFER(text);
    write_markdown(&text, worded);
    fputs(text.chars, stdout);
  }
  /* Findings leave the status alone: in CI this step follows the one that has failed for them. */
  return o->strict ? strict_status(report, err) : EXIT_NOTHING_NEW;
}
