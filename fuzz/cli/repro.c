/* The command `repro`: writes a program that fails until the bug is fixed. */
#include "fuzz/explain/repro.h"

#include "fuzz/campaign/suggest.h"
#include "fuzz/cli/commands.h"
#include "fuzz/source/elf.h"

#include <string.h>

static bool calls(const campaign *job, const char *function) {
  bool found = false;
  for (int i = 0; i < job->program.modules.count && !found; i++) {
    elf_file module = {0};
    found = elf_open(&module, job->program.modules.items[i], &(error){""}) &&
            elf_imports(&module, function);
    elf_close(&module);
  }
  return found;
}

int run_repro(const options *o, campaign *job, error *err) {
  const bool suits_c_target =
      !o->lang || !strcmp(o->lang, "c") || !strcmp(o->lang, "numpy") || !strcmp(o->lang, "torch");
  if (!suits_c_target && job->chosen.count && !job->chosen.items[0]->framework[0])
    return BAD_INPUT(err, "--lang is c, numpy or torch, not '%s'", o->lang);
  const named_case *given = campaign_only_case(job, err);
  if (!given) return EXIT_BAD_INPUT;
  const target *t = given->file.target;
  const char *language = t->framework[0] ? t->framework : o->lang ? o->lang : "c";
  if (o->lang && strcmp(o->lang, language) != 0)
    return BAD_INPUT(err, "'%s' takes %s tensors, so its reproducer is --lang %s", t->name,
                     language, language);
  const bool is_c = strcmp(language, "c") == 0;
  AUTO_WITNESS found;
  if (!campaign_first_failure(job, given, &found, err)) return EXIT_BAD_INPUT;
  if (!is_failure(found.outcome.verdict))
    fprintf(stderr, "%s does not fail (%s), so this program should pass\n", given->name,
            VERDICT_NAMES[found.outcome.verdict]);
  if (job->program.on_gpu)
    fputs("A reproducer runs on the emulator. To repeat a case on the GPU, use replay.\n", stderr);
  const char *file_name = o->output ? o->output : is_c ? "repro.c" : "repro.py";
  AUTO_FREE char *how_to_run =
      is_c ? build_command(job, file_name, found.outcome.verdict, !o->plain)
           : must(strdup(path_of("python3 %s", shell_quoted(file_name).text).text));
  const repro_build build = {how_to_run, is_c && calls(job, "lf_byte_strides"),
                             is_c && calls(job, "lf_span")};
  executor *ex = &job->executor;
  AUTO_FREE char *text =
      is_c ? (o->plain ? repro_in_plain_c : repro_in_c)(ex, &found, &build, err)
           : repro_in_python(ex, &found, t->framework[0] ? NULL : language, o->plain, err);
  if (!text || (o->output && !write_file(o->output, text, strlen(text), err)))
    return EXIT_BAD_INPUT;
  if (o->json)
    print_json(json_pack("{sisssoso}", "layoutfuzz", 1, "lang", language, "run",
                         text_to_json(how_to_run), "program", text_to_json(text)));
  else if (o->output)
    printf("Wrote %s\nNext: %s\n", o->output, how_to_run);
  else
    fputs(text, stdout);
  return EXIT_NOTHING_NEW;
}
