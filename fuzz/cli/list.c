/* The command `list`: shows the targets and their signatures. */
#include "fuzz/campaign/run_summary.h"
#include "fuzz/cli/commands.h"

static void list_parts(const options *o, const campaign *job, json_t *listed) {
  for (int i = 0; i < job->parts.count; i++) {
    json_array_append_new(listed, json_pack("{so}", "name", text_to_json(job->parts.items[i])));
    if (!o->json) puts(job->parts.items[i]);
  }
  fputs("Each of these stands for several targets, which -t NAME lists.\n", stderr);
}

int run_list(const options *o, campaign *job, error *err) {
  (void)err;
  json_auto_t *targets = json_array();
  if (!job->executor.kind) list_parts(o, job, targets);
  for (int i = 0; i < job->chosen.count; i++) {
    const target *t = job->chosen.items[i];
    json_t *json = target_json(t);
    json_array_append_new(targets, json);
    if (o->json) continue;
    TEXT_BUFFER(variants);
    printf("%s\n", t->name);
    print_field(stdout, "signature", "%s", text_at(json, "signature"));
    print_field(stdout, "variants", "%s, against %s%s",
                add_joined(&variants, json_object_get(json, "variants"), ", "),
                t->reference ? "a reference" : "a run on ",
                t->reference ? "" : plain_copies_text(&t->sig));
    if (t->file[0]) print_field(stdout, "defined at", "%s:%d", t->file, t->line);
  }
  if (o->json) print_json(json_pack("{sisO}", "layoutfuzz", 1, "targets", targets));
  return EXIT_NOTHING_NEW;
}
