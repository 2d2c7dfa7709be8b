#include "fuzz/campaign/suggest.h"

#include <stdlib.h>
#include <string.h>

/* A word after a space and `prefix`, which needs no quotes. */
static void put_word(FILE *to, const char *prefix, const char *word) {
  fprintf(to, " %s", prefix);
  put_shell_word(to, word);
}

static void put_words(FILE *to, const char *prefix, const string_list *words) {
  for (int i = 0; i < words->count; i++) put_word(to, prefix, words->items[i]);
}

char *next_command(const campaign *job, const char *name, const char *const *arguments) {
  const settings *o = job->settings;
  char *line = NULL;
  size_t size;
  FILE *to = must(open_memstream(&line, &size));
  put_shell_word(to, o->program_name);
  put_word(to, "", name);
  put_words(to, "", &o->source.names);
  for (const char *const *word = arguments; *word; word++) put_word(to, "", *word);
  if (!strcmp(name, "accept") && o->corpus) put_word(to, "--corpus ", o->corpus);
  if (o->no_sanitizers) fputs(" --no-sanitizers", to);
  /* An engine's raw input does not name its target. */
  const bool is_of_one_case =
      !strcmp(name, "explain") || !strcmp(name, "shrink") || !strcmp(name, "repro");
  if (is_of_one_case && arguments[0] && !strstr(arguments[0], ".json"))
    put_words(to, "-t ", &o->globs);
  if (o->timeout != DEFAULT_TIMEOUT) fprintf(to, " --timeout %g", o->timeout);
  if (o->source.compiler_flags.count) fputs(" --", to);
  put_words(to, "", &o->source.compiler_flags);
  fclose(to);
  return must(line);
}

json_t *next_command_json(const campaign *job, const char *name, const char *const *arguments) {
  char *line = next_command(job, name, arguments);
  json_t *json = text_to_json(line);
  free(line);
  return json;
}

char *build_command(const campaign *job, const char *file_name, verdict failure, bool with_cmocka) {
  const settings *o = job->settings;
  /* As the failure was found: only a sanitizer sees some strays and crashes. */
  const bool with_clang = job->program.build != BUILD_PLAIN && !job->program.built_in;
  const bool may_need_asan =
      !o->no_sanitizers && failure >= VERDICT_CRASH && failure <= VERDICT_STRAY_WRITE;
  char *line = NULL;
  size_t size;
  FILE *to = must(open_memstream(&line, &size));
  fprintf(to, "%s -g -O1", compiler_for(with_clang ? job->program.build : BUILD_PLAIN, false));
  if (with_clang || may_need_asan)
    fputs(" -fsanitize=address,undefined -fno-sanitize-recover=all", to);
  if (with_clang) fputs(" -fno-sanitize=vptr,function,pointer-overflow -fno-finite-loops", to);
  put_word(to, "-I", installed_path("include").text);
  put_word(to, "", file_name);
  bool any_cpp = false;
  for (int i = 0; i < o->source.names.count; i++) {
    const char *source = o->source.names.items[i];
    const bool is_library = !text_ends_with(source, ".c") && !is_cpp_name(source);
    any_cpp |= is_cpp_name(source);
    if (is_library) fputs(" -Wl,--no-as-needed", to);
    put_word(to, is_library && !strchr(source, '/') ? "./" : "", source);
  }
  if (job->program.built_in)
    put_word(to, "-Wl,--no-as-needed ", installed_path("lib/layoutfuzz/builtin-plain.so").text);
  put_words(to, "", &o->source.compiler_flags);
  if (with_clang) put_word(to, "", clang_builtins());
  fprintf(to, "%s%s -lm -o repro && ./repro", any_cpp ? " -lstdc++" : "",
          with_cmocka ? " -lcmocka" : "");
  fclose(to);
  return must(line);
}
