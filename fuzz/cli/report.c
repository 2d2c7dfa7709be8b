/* `layoutfuzz report`: merges the runs in some folders, and writes them as asked. */
#include "fuzz/cli/commands.h"
#include "fuzz/report/formats.h"
#include "fuzz/report/merge.h"
#include "fuzz/report/shards.h"
#include "fuzz/report/strict.h"

int run_report(const options *o, campaign *job, error *err) {
  (void)job;
  if (o->run.paths.count == 0)
    return BAD_INPUT(err, "report needs the output folder of a run, such as %s", o->run.out);
  json_auto_t *report = merge_runs(&o->run.paths, err);
  if (!report) return EXIT_BAD_INPUT;
  TEXT_BUFFER(missing);
  if (count_missing_shards(report))
    fprintf(stderr, "warning: %s\n", put_missing_shards(&missing, report));
  json_auto_t *worded = worded_report(report);
  const struct {
    const char *name;
    void (*write)(text_buffer *to, const json_t *report);
  } files[] = {{o->html, write_html},
               {o->markdown, write_markdown},
               {o->junit, write_junit},
               {o->sarif, write_sarif}};
  bool any_file = false;
  for (int i = 0; i < COUNT_OF(files); i++) {
    if (!files[i].name) continue;
    TEXT_BUFFER(text);
    files[i].write(&text, worded);
    if (!write_file(files[i].name, text.chars, text.length, err)) return EXIT_BAD_INPUT;
    fprintf(stderr, "wrote %s\n", files[i].name);
    any_file = true;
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
