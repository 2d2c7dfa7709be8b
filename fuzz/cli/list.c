/* The command `list`. */
#include "fuzz/campaign/run_summary.h"
#include "fuzz/cli/commands.h"
#include "fuzz/explain/explain.h"

static int list_parts(const options *o, const campaign *job) {
  json_t *names = json_array();
  for (int i = 0; i < job->parts.count; i++) {
    json_array_append_new(names, json_pack("{so}", "name", text_to_json(job->parts.items[i])));
    if (!o->json) puts(job->parts.items[i]);
  }
  if (o->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "targets", names));
  json_decref(names);
  fputs("Each of these stands for several targets, which -t NAME lists.\n", stderr);
  return EXIT_NOTHING_NEW;
}

int run_list(const options *o, campaign *job, error *err) {
  (void)err;
  if (!job->executor.kind) return list_parts(o, job);
  json_t *targets = json_array();
  for (int i = 0; i < job->chosen.count; i++) {
    const target *t = job->chosen.items[i];
    json_t *json = target_json(t);
    json_array_append_new(targets, json);
    if (o->json) continue;
    printf("%s\n", t->name);
    print_field(stdout, "signature", "%s", text_at(json, "signature"));
    print_field(stdout, "variants", "%s, against %s",
                joined(json_object_get(json, "variants"), ", ").text,
                t->reference ? "a reference" : "a run on contiguous copies");
    if (t->file[0]) print_field(stdout, "defined at", "%s:%d", t->file, t->line);
  }
  if (o->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "targets", targets));
  json_decref(targets);
  return EXIT_NOTHING_NEW;
}
