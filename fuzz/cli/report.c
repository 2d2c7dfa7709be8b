/* `layoutfuzz report`: merges the runs in some folders, and writes them as asked. */
#include "fuzz/cli/commands.h"
#include "fuzz/report/formats.h"
#include "fuzz/report/merge.h"
#include "fuzz/report/shards.h"
#include "fuzz/report/strict.h"

typedef struct {
  const char *file;
  void (*write)(text_buffer *to, const json_t *report);
} report_file;

static bool save(const report_file *wanted, const json_t *report, error *err) {
  TEXT_BUFFER(text);
  wanted->write(&text, report);
  if (!write_file(wanted->file, text.chars, text.length, err)) return false;
  fprintf(stderr, "wrote %s\n", wanted->file);
  return true;
}

int run_report(const options *o, campaign *job, error *err) {
  (void)job;
  if (o->run.paths.count == 0) {
    error_set(err, "report needs the output folder of a run, such as %s", o->run.out);
    return EXIT_BAD_INPUT;
  }
  json_auto_t *report = merge_runs(&o->run.paths, err);
  if (!report) return EXIT_BAD_INPUT;
  TEXT_BUFFER(missing);
  if (count_missing_shards(report))
    fprintf(stderr, "warning: %s\n", put_missing_shards(&missing, report));
  json_auto_t *worded = worded_report(report);
  const report_file files[] = {{o->html, write_html},
                               {o->markdown, write_markdown},
                               {o->junit, write_junit},
                               {o->sarif, write_sarif}};
  bool any_file = false;
  for (int i = 0; i < COUNT_OF(files); i++) {
    if (files[i].file && !save(&files[i], worded, err)) return EXIT_BAD_INPUT;
    any_file |= files[i].file != NULL;
  }
  if (o->json) {
    print_json(json_incref(report));
  } else if (!any_file) {
    TEXT_BUFFER(text);
    write_markdown(&text, worded);
    fputs(text.chars, stdout);
  }
  /* Findings leave the status alone: in CI this step follows the one that has failed for them. */
  return o->strict ? strict_status(report, err) : EXIT_NOTHING_NEW;
}
