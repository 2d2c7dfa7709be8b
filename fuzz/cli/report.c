#include "fuzz/report/report.h"

#include "fuzz/campaign/campaign.h"
#include "fuzz/report/merge.h"
#include "fuzz/report/shards.h"
#include "fuzz/report/strict.h"

#include <stdlib.h>

typedef struct {
  const char *file;
  void (*write)(FILE *to, const json_t *report);
} report_file;

static bool save(const report_file *wanted, const json_t *report, error *err) {
  char *text = NULL;
  size_t size;
  FILE *to = must(open_memstream(&text, &size));
  wanted->write(to, report);
  fclose(to);
  const bool saved = write_file(wanted->file, must(text), size, err);
  free(text);
  if (saved) fprintf(stderr, "wrote %s\n", wanted->file);
  return saved;
}

int run_report(const options *o, error *err) {
  if (o->paths.count == 0) {
    error_set(err, "report needs the output folder of a run, such as %s", o->out);
    return EXIT_BAD_INPUT;
  }
  json_t *report = merge_runs(&o->paths, err);
  if (!report) return EXIT_BAD_INPUT;
  if (count_missing_shards(report))
    fprintf(stderr, "warning: %s\n", missing_shards_text(report).text);
  /* Lists are cut at their end, so no known finding may come before a new one. */
  json_t *shown = json_copy(report);
  json_object_set_new(shown, "findings", new_then_known(json_object_get(report, "findings")));
  const report_file files[] = {{o->html, write_html},
                               {o->markdown, write_markdown},
                               {o->junit, write_junit},
                               {o->sarif, write_sarif}};
  bool saved = true, any_file = false;
  for (const report_file *f = files; saved && f < files + COUNT_OF(files); f++) {
    if (!f->file) continue;
    any_file = true;
    saved = save(f, shown, err);
  }
  if (saved && o->json)
    print_json(json_incref(report));
  else if (!any_file)
    write_markdown(stdout, shown);
  json_decref(shown);
  /* Findings leave the status alone: in CI this step follows the one that has failed for them. */
  const int status = !saved      ? EXIT_BAD_INPUT
                     : o->strict ? strict_status(report, err)
                                 : EXIT_NOTHING_NEW;
  json_decref(report);
  return status;
}
