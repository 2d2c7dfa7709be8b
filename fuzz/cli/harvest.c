/* The command `harvest`. It checks the options, and python/layoutfuzz/_harvest/command.py does the
 * rest. */
#include "fuzz/cli/commands.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int run_harvest(const options *o, campaign *job, error *err) {
  (void)job;
  if (!o->run.paths.count) return BAD_INPUT(err, "name a MODULE, such as scipy.ndimage");
  if (!o->output) return BAD_INPUT(err, "name the folder for the harvest, with -o DIR");
  if (!o->doctests && !o->recorded_command.count)
    return BAD_INPUT(err, "give --doctests, or the command to record, as in: -- pytest tests");
  __attribute__((cleanup(program_free))) program python = {0};
  if (!choose_python(&python, &o->run.source, "", err)) return EXIT_BAD_INPUT;
  const path hooks = installed_path("lib/layoutfuzz/call-hooks.so");
  json_auto_t *asked = json_pack(
      "{sosososbsbsbsbsIsIsf}", "modules", list_to_json(&o->run.paths), "pythons",
      list_to_json(&python.interpreters), "program", text_to_json(o->run.program_name), "doctests",
      o->doctests, "private", o->with_private, "append", o->append, "json", o->json, "megabytes",
      (json_int_t)o->most_megabytes, "jobs", (json_int_t)o->run.jobs, "timeout", o->run.timeout);
  /* JSON cannot hold every path, so those and the command go as arguments of their own. */
  AUTO_FREE char *text = must(json_dumps(asked, 0));
  AUTO_LIST argv = {0};
  const char *const words[] = {
      python.interpreters.items[0], python.worker.text, "harvest", text, hooks.text, o->output};
  for (int i = 0; i < COUNT_OF(words); i++) list_add(&argv, words[i]);
  list_extend(&argv, &o->recorded_command);
  execvp(argv.items[0], argv.items);
  return BAD_INPUT(err, "cannot run %s: %s", argv.items[0], strerror(errno));
}
