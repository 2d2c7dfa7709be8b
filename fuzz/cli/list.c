#include "fuzz/campaign/run_summary.h"
#include "fuzz/explain/explain.h"

static int list_parts(const campaign *w) {
  json_t *names = json_array();
  for (int i = 0; i < w->parts.count; i++) {
    json_array_append_new(names, json_pack("{so}", "name", text_to_json(w->parts.items[i])));
    if (!w->options->json) puts(w->parts.items[i]);
  }
  if (w->options->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "targets", names));
  json_decref(names);
  fputs("Each of these stands for several targets, which -t NAME lists.\n", stderr);
  return EXIT_NOTHING_NEW;
}

static int list_targets(campaign *w, error *err) {
  (void)err;
  if (!w->executor.program) return list_parts(w);
  json_t *targets = json_array();
  for (int i = 0; i < w->executor.target_count; i++) {
    const target *t = &w->executor.targets[i];
    if (!w->selected[i]) continue;
    json_t *json = target_json(t);
    json_array_append_new(targets, json);
    if (w->options->json) continue;
    printf("%s\n", t->name);
    print_field(stdout, "signature", "%s", text_at(json, "signature"));
    print_field(stdout, "variants", "%s, against %s",
                joined(json_object_get(json, "variants"), ", ").text,
                t->reference ? "a reference" : "a run on contiguous copies");
    if (t->file[0]) print_field(stdout, "defined at", "%s:%d", t->file, t->line);
  }
  if (w->options->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "targets", targets));
  json_decref(targets);
  return EXIT_NOTHING_NEW;
}

int run_list(const options *o, error *err) {
  return with_campaign(o, BUILD_ANY, list_targets, err);
}
